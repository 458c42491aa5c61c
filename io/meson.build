# The kernels need 128-bit blocks, so Highway's emulated vectors replace its one-lane target, and Arm
# uses NEON rather than the length-agnostic SVE.
highway = declare_dependency(
  dependencies: dependency('libhwy'),
  compile_args: ['-DHWY_BROKEN_EMU128=0', '-DHWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)'],
)
libtiff = dependency('libtiff-4', version: '>=4.5')
io_needs = [fmt, threads, highway, libtiff, dependency('libxxhash'), dependency('liburing'), dependency('numa'), dependency('libseccomp')]

io = declare_dependency(
  include_directories: top,
  dependencies: io_needs,
  link_with: static_library(
    'io',
    'checksum.cc',
    'disk/device.cc',
    'disk/disk.cc',
    'file/descriptor.cc',
    'file/input_file.cc',
    'file/output_file.cc',
    'file/staging_folder.cc',
    'file/tiff_writer.cc',
    'memory/memory.cc',
    'net/interfaces.cc',
    'net/local_socket.cc',
    'net/socket.cc',
    'net/stream.cc',
    'net/uring_stream.cc',
    'numa/placement.cc',
    'numa/topology.cc',
    'process/child.cc',
    'process/interrupts.cc',
    'process/sandbox.cc',
    'rotate/areas.cc',
    'rotate/by_rows.cc',
    'rotate/by_tiles.cc',
    'rotate/cell_pool.cc',
    'rotate/engine.cc',
    'rotate/in_memory.cc',
    'rotate/reverse.cc',
    'rotate/rotated_file.cc',
    'rotate/tiling.cc',
    'rotate/transpose.cc',
    'text.cc',
    'thread/account.cc',
    'thread/futex.cc',
    'thread/spare_processors.cc',
    'thread/threads.cc',
    'uring/uring.cc',
    cpp_args: '-DPRESSFEED_MODULES_FROM_BINDIR="../@0@"'.format(module_dir),
    include_directories: top,
    dependencies: io_needs,
  ),
)
