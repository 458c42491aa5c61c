executable(
  'microbenchmarks',
  'dataplane/ring.cc',
  'io/turn.cc',
  'main.cc',
  'rip/kernels.cc',
  dependencies: [rip, dataplane, dependency('benchmark')],
  build_by_default: false,
)
