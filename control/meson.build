messages = custom_target(
  input: 'protocol/messages.proto',
  output: ['messages.pb.cc', 'messages.pb.h'],
  command: [
    find_program('protoc'),
    '--proto_path=' + meson.current_source_dir() / 'protocol',
    '--cpp_out=@OUTDIR@',
    meson.current_source_dir() / 'protocol/messages.proto',
  ],
)

control_needs = [
  rip,
  dataplane,
  dependency('protobuf-lite'),
  dependency('cppzmq'),
  dependency('CLI11'),
  dependency('nlohmann_json'),
]

control = declare_dependency(
  sources: messages[1],
  dependencies: control_needs,
  link_with: static_library(
    'control',
    messages,
    'cli/command_line.cc',
    'cli/commands.cc',
    'cli/doctor.cc',
    'cli/job_plan.cc',
    'cli/options.cc',
    'cli/progress.cc',
    'cli/report.cc',
    'cli/rotate_command.cc',
    'cli/subcommands.cc',
    'cli/terminal.cc',
    'cli/units.cc',
    'node/consumer.cc',
    'node/embedded_cluster.cc',
    'node/image_job.cc',
    'node/job_sinks.cc',
    'node/pattern_job.cc',
    'node/producer.cc',
    'node/scheduler_node.cc',
    'protocol/job.cc',
    'protocol/key_file.cc',
    'protocol/link.cc',
    'scheduler/band_ledger.cc',
    'scheduler/crew.cc',
    'scheduler/scheduler.cc',
    cpp_args: '-DPRESSFEED_VERSION="@0@"'.format(meson.project_version()),
    dependencies: control_needs,
  ),
)
