document_messages = custom_target(
  input: 'document.proto',
  output: ['document.pb.cc', 'document.pb.h'],
  command: [
    protoc,
    '--proto_path=' + meson.project_source_root(),
    '--cpp_out=' + meson.project_build_root(),
    meson.current_source_dir() / 'document.proto',
  ],
)

# All that the interpreter shares with the rest.
interpreter_protocol = declare_dependency(
  sources: document_messages[1],
  dependencies: [io, protobuf],
  link_with: static_library(
    'interpreter_protocol',
    document_messages,
    'channel.cc',
    'strip.cc',
    dependencies: [io, protobuf],
  ),
)
