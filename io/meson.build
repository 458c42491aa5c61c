io_needs = [fmt, threads, dependency('liburing'), dependency('numa')]

io = declare_dependency(
  include_directories: top,
  dependencies: io_needs,
  link_with: static_library(
    'io',
    'file/descriptor.cc',
    'file/input_file.cc',
    'file/output_file.cc',
    'file/staging_folder.cc',
    'memory/memory.cc',
    'net/local_socket.cc',
    'net/socket.cc',
    'net/stream.cc',
    'net/uring_stream.cc',
    'numa/placement.cc',
    'numa/topology.cc',
    'process/child.cc',
    'process/interrupts.cc',
    'thread/futex.cc',
    'thread/threads.cc',
    'uring/uring.cc',
    include_directories: top,
    dependencies: io_needs,
  ),
)
