#include "control/node/embedded_cluster.h"

#include <fmt/core.h>

#include "io/thread/threads.h"

namespace pressfeed::control {
namespace {

constexpr const char* kConsumerName = "consumer";

}  // namespace

// Children reach the scheduler through an abstract socket, which leaves no file, with a key made for them.
EmbeddedCluster::EmbeddedCluster(const ClusterOptions& options)
    : options_(options),
      key_(options.processes ? Network::new_key() : ""),
      endpoint_(options.processes ? fmt::format("ipc://@pressfeed-{:016x}", random_number()) : ""),
      network_(key_),
      scheduler_(network_, endpoint_),
      client_(network_, kInProcess, "client"),
      consumer_(network_, {kConsumerName, kInProcess, options.transport}) {
    const std::uint32_t threads =
        options.threads > 0 ? options.threads : io::divide_up(io::allowed_cpus().size(), options.producers);
    for (std::uint32_t i = 1; i <= options.producers; ++i) {
        const std::string name = fmt::format("producer {}", i);
        if (!options.processes) {
            producers_.emplace_back(network_, ProducerOptions{name, kInProcess, threads, options.transport});
            continue;
        }
        const std::vector<std::string> arguments{
            "producer",    "--scheduler",         endpoint_,
            "--key",       "/dev/stdin",          "--name",
            name,          "--threads",           std::to_string(threads),
            "--transport", options.transport.name};
        children_.try_emplace(name, arguments, key_);
    }
}

wire::Finished EmbeddedCluster::run(wire::Job job, const io::Interrupts& interrupts,
                                    const std::function<void(std::uint64_t)>& progress) {
    const std::uint64_t id = random_number();
    job.set_consumer(kConsumerName);
    job.set_producers(options_.producers);
    wire::Message submit = message_for(id);
    *submit.mutable_submit()->mutable_job() = std::move(job);
    client_.send(std::move(submit));

    wire::Batch batch;
    while (true) {
        if (!client_.receive(batch, interrupts.fd())) {
            if (interrupts.stop_requested()) {
                wire::Message cancel = message_for(id);
                cancel.mutable_cancel();
                client_.send(std::move(cancel));
            }
            report_ended_children();
        }
        for (const wire::Message& message : batch.messages()) {
            if (message.has_finished()) return message.finished();
            progress(message.released().bytes());
        }
    }
}

void EmbeddedCluster::report_ended_children() {
    for (auto child = children_.begin(); child != children_.end();) {
        if (!child->second.ended()) {
            ++child;
            continue;
        }
        wire::Message news;
        news.mutable_gone()->set_producer(child->first);
        client_.send(std::move(news));
        child = children_.erase(child);
    }
}

}  // namespace pressfeed::control
