# fuzz_NAME.c, and the sources outside common/ and analyzer/ that it needs.
fuzz_targets = {
  'hprof': [],
  'options': files('../../agent/options.c', '../../agent/files.c'),
  'series': [],
}

foreach name, sources : cc.get_id() == 'clang' ? fuzz_targets : {}
  executable(
    'fuzz_' + name,
    'fuzz_' + name + '.c',
    sources,
    include_directories: includes,
    link_with: [analyzer, common],
    link_args: '-fsanitize=fuzzer',
    dependencies: analyzer_dependencies,
    build_by_default: false,
  )
endforeach
