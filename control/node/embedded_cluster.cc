#include "control/node/embedded_cluster.h"

#include <fmt/core.h>

#include "control/protocol/key_file.h"
#include "io/net/interfaces.h"
#include "io/random.h"
#include "io/thread/threads.h"

namespace pressfeed::control {
namespace {

constexpr const char* kConsumerName = "consumer";

// Children reach the scheduler through an abstract socket, which leaves no file, with a key made for them.
std::string endpoint_for(const ClusterOptions& options) {
    if (!options.listen.empty() || !options.processes) return options.listen;
    return fmt::format("ipc://@pressfeed-{:016x}", io::random_number());
}

/// Returns the processors for child producers. If they have few threads, each side gets half of the home
/// node to itself, and this thread is pinned to ours: waking a thread on another processor costs several
/// times as much as on its own, and a band's messages wake many.
std::vector<int> share_processors(const ClusterOptions& options) {
    const std::vector<int> near = io::place_near(std::nullopt).near();
    const auto half = std::ssize(near) / 2;
    if (!options.processes || !options.listen.empty() || options.threads == 0 ||
        std::int64_t{options.threads} * std::max(options.producers, 1U) > half)
        return io::allowed_cpus();
    io::pin_thread({near.begin(), near.end() - half});
    return {near.end() - half, near.end()};
}

std::string key_for(const ClusterOptions& options) {
    if (!options.listen.empty()) return load_cluster_key(options.key_file);
    return options.processes ? Network::new_key() : "";
}

/// Its message, without the prefix and the line end, to go into ours.
std::string last_words(const io::Child& child) {
    constexpr std::string_view kPrefix = "pressfeed: ";
    std::string words = child.messages();
    if (words.starts_with(kPrefix)) words.erase(0, kPrefix.size());
    if (words.ends_with('\n')) words.pop_back();
    return words;
}

std::vector<std::string> arguments_for(const ProducerOptions& producer) {
    const dataplane::TransportOptions& transport = producer.transport;
    std::vector<std::string> words{"producer",
                                   "--scheduler=" + producer.scheduler,
                                   "--key=/dev/stdin",
                                   "--open-paths",
                                   "--name=" + producer.name,
                                   fmt::format("--threads={}", producer.threads),
                                   fmt::format("--first-thread={}", producer.first_thread),
                                   "--transport=" + transport.name};
    for (const std::string& address : transport.interfaces) words.push_back("--interface=" + address);
    if (transport.mtu > 0) words.push_back(fmt::format("--mtu={}", transport.mtu));
    if (transport.loss > 0) words.push_back(fmt::format("--loss={}", transport.loss * 100));
    return words;
}

NodeOptions node_called(const std::string& name, const std::string& scheduler,
                        const ClusterOptions& options) {
    return {name, scheduler, options.transport, options.transport.name == "shm", "", io::host_name()};
}

}  // namespace

// Children start before the consumer, so that both ends of a DPDK link load it at the same time.
EmbeddedCluster::EmbeddedCluster(const ClusterOptions& options)
    : options_(options),
      producer_cpus_(share_processors(options)),
      endpoint_(endpoint_for(options)),
      key_(key_for(options)),
      network_(key_),
      scheduler_(network_, endpoint_),
      client_(network_, kInProcess) {
    options_.producers = std::max(options.producers, 1U);
    const std::uint32_t threads =
        options.threads > 0 ? options.threads : io::divide_up(io::allowed_cpus().size(), options_.producers);
    for (std::uint32_t i = 0; options.listen.empty() && i < options_.producers; ++i) {
        const ProducerOptions producer{node_called(fmt::format("producer {}", i + 1),
                                                   options.processes ? endpoint_ : kInProcess, options),
                                       threads, i * threads};
        if (options.processes) {
            children_.try_emplace(producer.name, arguments_for(producer), key_file_text(key_),
                                  producer_cpus_);
        } else {
            producers_.emplace_back(network_, producer);
        }
    }
    consumer_.emplace(network_, ConsumerOptions{node_called(kConsumerName, kInProcess, options)});
}

wire::Finished EmbeddedCluster::run(Client::Followed followed, const io::Interrupts& interrupts) {
    wire::Job& job = *followed.submission.mutable_submit()->mutable_job();
    job.add_legs()->set_consumer(kConsumerName);
    job.set_producers(options_.producers);
    job.set_connections(options_.transport.protocol() == "tcp" ? options_.transport.connections : 1);
    const bool has_files = !job.setups().empty() || job.copies() > 1;
    wire::Finished result = client_.run(std::move(followed), interrupts, [this] { report_ended_children(); });
    // Killing them is quicker, but would leave their scratch folders.
    for (auto child = children_.begin(); has_files && child != children_.end(); ++child) child->second.stop();
    return result;
}

void EmbeddedCluster::report_ended_children() {
    for (auto child = children_.begin(); child != children_.end();) {
        if (!child->second.ended()) {
            ++child;
            continue;
        }
        wire::Message news;
        news.mutable_gone()->set_node(child->first);
        news.mutable_gone()->set_dead(true);
        news.mutable_gone()->set_last_words(last_words(child->second));
        client_.tell(std::move(news));
        child = children_.erase(child);
    }
}

}  // namespace pressfeed::control
