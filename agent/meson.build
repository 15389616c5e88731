add_languages('java', native: false)
jni = dependency('jni', version: '>=11').as_system().partial_dependency(compile_args: true, includes: true)

agent_sources = files(
)
subdir('hotspot')
subdir('jvmti')
