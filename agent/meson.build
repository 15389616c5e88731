add_languages('java', native: false)
jni = dependency('jni', version: '>=11').as_system().partial_dependency(compile_args: true, includes: true)

agent_sources = files(
  'agent.c',
  'book.c',
  'class_table.c',
  'cohorts.c',
  'dump.c',
  'entry.c',
  'explicit_gc.c',
  'files.c',
  'governor.c',
  'headroom.c',
  'host.c',
  'host_facts.c',
  'loader_label.c',
  'reporter.c',
  'calls.c',
  'control.c',
  'destination.c',
  'natives.c',
  'options.c',
  'output.c',
  'parts.c',
  'spool.c',
  'root_table.c',
  'stacks.c',
  'update.c',
)
subdir('hotspot')
subdir('jvmti')

# The agent is copied into containers that have neither jansson nor libffi, so it takes them in where the system has
# archives fit for a shared object. Of Debian's libjansson.a only the writing half is: the agent must not parse JSON.
ffi = dependency('libffi')
agent_libraries = []
foreach archive, library : {'jansson': jansson, 'ffi_pic': ffi}
  static = cc.find_library(archive, static: true, required: false)
  agent_libraries += static.found() ? [static, library.partial_dependency(compile_args: true)] : [library]
endforeach

agent = shared_library(
  'gcprof',
  agent_sources,
  include_directories: includes,
  link_with: common,
  dependencies: [agent_libraries, jni, math, threads, zlib, cc.find_library('dl')],
  gnu_symbol_visibility: 'hidden',
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
    # The JVM unloads a library whose attach has failed, though its threads may be running.
    '-Wl,-z,nodelete',
    # A forked child must not enter the dynamic linker, whose lock another thread may have held.
    '-Wl,-z,now',
  ],
  link_depends: 'exports.map',
  install: true,
)
