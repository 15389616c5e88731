to_prefix = ''
foreach folder : get_option('bindir').split('/')
  to_prefix = to_prefix / '..'
endforeach

paths = configuration_data()
paths.set_quoted('LIBDIR', get_option('prefix') / get_option('libdir'))
paths.set_quoted('LIBDIR_FROM_BINDIR', to_prefix / get_option('libdir'))
configure_file(output: 'paths.h', configuration: paths)

analyzer_sources += files(
  'client.c',
  'library.c',
  'load.c',
  'process.c',
)
