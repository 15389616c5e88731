agent_sources += files(
  'fields.c',
  'sampler.c',
)
