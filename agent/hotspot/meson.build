agent_sources += files(
  'methods.c',
  'vm.c',
)
