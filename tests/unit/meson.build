cmocka = dependency('cmocka', required: false, disabler: true)

# test_NAME.c, and the sources outside common/ and analyzer/ that it needs.
unit_tests = {
  'book': files('../../agent/book.c', '../../agent/cohorts.c'),
  'class_name': [],
  'cohorts': files('../../agent/cohorts.c'),
  'dominators': [],
  'hprof': [],
  'files': files('../../agent/files.c'),
  'format': [],
  'governor': files('../../agent/governor.c'),
  'headroom': files('../../agent/headroom.c'),
  'map': [],
  'recording': files('random_census.c'),
  'text_table': files('random_census.c'),
  'outlet': [],
  'root_table': files('../../agent/root_table.c'),
  'text_dump': [],
  'trend': [],
  'verdict': [],
  'options': files('../../agent/options.c', '../../agent/files.c'),
}

foreach name, sources : unit_tests
  program = executable(
    'test_' + name,
    'test_' + name + '.c',
    sources,
    include_directories: includes,
    link_with: [analyzer, common],
    dependencies: [cmocka, jansson, jni, math, threads, zlib],
    build_by_default: false,
  )
  test(name, program)
endforeach
