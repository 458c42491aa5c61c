dataplane_needs = [io, dependency('liblz4')]

dataplane_library = static_library(
  'dataplane',
  'band/layout.cc',
  'band/packing.cc',
  'band/row_format.cc',
  'drain/drain.cc',
  'drain/pacer.cc',
  'driver/door.cc',
  'driver/library.cc',
  'driver/simulator.cc',
  'ring/growth.cc',
  'ring/ring.cc',
  'ring/sizing.cc',
  'ring/waiting.cc',
  'sink/file_sink.cc',
  'sink/hash_sink.cc',
  'sink/plain_rows.cc',
  'sink/tally_sink.cc',
  'sink/tiff_plane.cc',
  'transport/datagram/framing.cc',
  'transport/datagram/messages.cc',
  'transport/datagram/puller.cc',
  'transport/datagram/responder.cc',
  'transport/dpdk/endpoint.cc',
  'transport/dpdk/loader.cc',
  'transport/dpdk/receiver.cc',
  'transport/dpdk/sender.cc',
  'transport/intake.cc',
  'transport/outbox.cc',
  'transport/shm.cc',
  'transport/tcp/receiver.cc',
  'transport/tcp/sender.cc',
  'transport/transport.cc',
  dependencies: dataplane_needs,
)
dataplane = declare_dependency(dependencies: dataplane_needs, link_with: dataplane_library)

dpdk_module = shared_module(
  'pressfeed-dpdk',
  'transport/dpdk/eal.cc',
  'transport/dpdk/ethdev_port.cc',
  'transport/dpdk/lent_buffers.cc',
  name_prefix: '',
  cpp_args: '-DALLOW_EXPERIMENTAL_API',
  gnu_symbol_visibility: 'hidden',
  dependencies: [io, dependency('libdpdk', version: '>=22.11', include_type: 'system')],
  install: true,
  install_dir: module_dir,
)

# Drivers see the C functions and nothing else, whatever C++ library they use themselves.
driver_symbols = meson.current_source_dir() / 'driver/symbols.map'
driver_library = shared_library(
  'pressfeed-driver',
  objects: dataplane_library.extract_objects('driver/library.cc'),
  dependencies: dataplane,
  link_args: '-Wl,--version-script=' + driver_symbols,
  link_depends: driver_symbols,
  version: '1.0.0',
  install: true,
)
install_headers('driver/pressfeed_driver.h')
install_data('driver/example.c', install_dir: get_option('datadir') / 'doc/pressfeed', rename: 'example-driver.c')
import('pkgconfig').generate(
  name: 'pressfeed-driver',
  description: 'Reads printer rows from a pressfeed ring',
  libraries: ['-L${libdir}', '-lpressfeed-driver'],
)
example_driver = executable(
  'example-driver',
  'driver/example.c',
  include_directories: 'driver',
  link_with: driver_library,
)
