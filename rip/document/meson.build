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
