project(
  'gcprof',
  'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=1.0.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DGCPROF_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow',
  '-Wformat=2',
  '-Wstrict-prototypes',
  language: 'c',
)

# Includes are written from the project's root: "common/census.h".
includes = include_directories('.', 'include')
math = cc.find_library('m')
threads = dependency('threads')
jansson = dependency('jansson')
zlib = dependency('zlib')

subdir('common')
subdir('agent')
subdir('analyzer')
subdir('packaging')
subdir('tests/unit')
subdir('tests/fuzz')
subdir('tests/bench')
