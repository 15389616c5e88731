executable(
  'long_recording',
  'long_recording.c',
  include_directories: includes,
  link_with: common,
  dependencies: [jansson, math],
  build_by_default: false,
)
