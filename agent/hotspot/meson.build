agent_sources += files(
)
