project(
  'pressfeed', 'cpp', 'c',
  version: '0.1.0',
  meson_version: '>=1.0',
  default_options: [
    'buildtype=release', 'cpp_std=c++20', 'c_std=c11', 'warning_level=2', 'werror=true', 'b_pch=false',
  ],
)

cpp = meson.get_compiler('cpp')
add_project_arguments(
  '-Wshadow',
  '-Wno-missing-field-initializers',
  # A fused multiply-add rounds differently, and a band's bytes must not depend on the machine.
  '-ffp-contract=off',
  '-ffunction-sections',
  language: 'cpp',
)
add_project_link_arguments('-Wl,--gc-sections', language: 'cpp')

top = include_directories('.')
threads = dependency('threads')
fmt = dependency('fmt')
protobuf = dependency('protobuf-lite')
protoc = find_program('protoc')
module_dir = get_option('libdir') / 'pressfeed'

subdir('io')
subdir('rip')
subdir('dataplane')
subdir('control')

pressfeed = executable('pressfeed', 'control/cli/main.cc', dependencies: control, install: true)

subdir('tests')
subdir('bench')
