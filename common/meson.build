common_sources = files(
  'census.c',
  'channel.c',
  'clock.c',
  'error.c',
  'disclosure.c',
  'graph.c',
  'graph_tee.c',
  'hprof_head.c',
  'hprof_writer.c',
  'outlet.c',
  'text_dump.c',
  'text_head.c',
  'text_values.c',
  'map.c',
  'nearest.c',
  'vec.c',
)

# The agent links these libraries statically and the analyzer dynamically, so only their headers are named here.
common = static_library(
  'common',
  common_sources,
  include_directories: includes,
  dependencies: [jansson.partial_dependency(compile_args: true), zlib.partial_dependency(compile_args: true)],
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
