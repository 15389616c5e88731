analyzer_sources = files(
  'arguments.c',
  'destination.c',
  'input.c',
  'lockstep.c',
  'profile.c',
  'readers/lines.c',
  'readers/recording.c',
  'readers/replay.c',
  'rows.c',
  'rows_data.c',
  'rows_text.c',
  'series.c',
  'series_pick.c',
  'terminal.c',
)

command_sources = files(
  'commands/gcs.c',
  'commands/show.c',
)

# All but `main`, so that tests and fuzzers can link it too.
analyzer_dependencies = [jansson, math, threads, zlib]
analyzer = static_library(
  'analyzer',
  analyzer_sources,
  command_sources,
  include_directories: includes,
  link_with: common,
  dependencies: analyzer_dependencies,
)

gcprof = executable(
  'gcprof',
  'main.c',
  include_directories: includes,
  link_with: analyzer,
  dependencies: analyzer_dependencies,
  install: true,
)
