executable(
  'microbenchmarks',
  '../tests/support/model_cluster.cc',
  'control/scheduler.cc',
  'dataplane/ring.cc',
  'io/turn.cc',
  'main.cc',
  'rip/kernels.cc',
  dependencies: [control, dependency('benchmark')],
  build_by_default: false,
)
