analyzer_sources = files(
  'arguments.c',
  'census_sum.c',
  'changes.c',
  'changes_table.c',
  'destination.c',
  'follow.c',
  'input.c',
  'leaks/culprit_sites.c',
  'leaks/growth.c',
  'leaks/growth_limits.c',
  'leaks/history.c',
  'leaks/inquiry.c',
  'leaks/investigate.c',
  'leaks/print.c',
  'leaks/timeline.c',
  'leaks/trend.c',
  'leaks/verdict.c',
  'leaks/wording.c',
  'lockstep.c',
  'profile.c',
  'readers/histograms.c',
  'readers/hprof.c',
  'readers/hprof_classes.c',
  'readers/hprof_layout.c',
  'readers/hprof_loaders.c',
  'readers/hprof_scan.c',
  'readers/hprof_series.c',
  'readers/hprof_threads.c',
  'readers/hprof_visit.c',
  'readers/id_set.c',
  'readers/lines.c',
  'readers/recording.c',
  'readers/replay.c',
  'readers/text_scan.c',
  'readers/text_tables.c',
  'report/data.c',
  'report/data_tables.c',
  'report/data_trees.c',
  'rows.c',
  'rows_data.c',
  'rows_text.c',
  'series.c',
  'series_pick.c',
  'site_place.c',
  'site_profile.c',
  'site_sums.c',
  'terminal.c',
  'trace_events.c',
)
subdir('graph')

subdir('jvm')

command_sources = files(
  'commands/attach.c',
  'commands/check.c',
  'commands/ctl.c',
  'commands/diff.c',
  'commands/export.c',
  'commands/gcs.c',
  'commands/leaks.c',
  'commands/merge.c',
  'commands/refs.c',
  'commands/report.c',
  'commands/retained.c',
  'commands/run.c',
  'commands/show.c',
  'commands/sites.c',
  'commands/why.c',
)

subdir('report')

# All but `main`, so that tests and fuzzers can link it too.
analyzer_dependencies = [jansson, math, threads, zlib]
analyzer = static_library(
  'analyzer',
  analyzer_sources,
  command_sources,
  report_page,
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
