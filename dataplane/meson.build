dataplane_needs = [io, dependency('libxxhash'), dependency('libtiff-4', version: '>=4.5')]

dataplane = declare_dependency(
  dependencies: dataplane_needs,
  link_with: static_library(
    'dataplane',
    'band/checksum.cc',
    'band/layout.cc',
    'drain/drain.cc',
    'drain/pacer.cc',
    'transport/intake.cc',
    'ring/ring.cc',
    'ring/sizing.cc',
    'ring/waiting.cc',
    'sink/file_sink.cc',
    'sink/hash_sink.cc',
    'sink/tiff_plane.cc',
    'transport/outbox.cc',
    'transport/shm.cc',
    'transport/tcp_receiver.cc',
    'transport/tcp_sender.cc',
    'transport/transport.cc',
    dependencies: dataplane_needs,
  ),
)
