agent_sources += files(
  'vm.c',
)
