#include "control/node/keeper.h"

#include "io/checksum.h"
#include "io/error.h"

namespace pressfeed::control {

Keeper::Keeper(Link& link, const std::string& host, CacheOptions options, const std::string& name)
    : link_(link),
      pins_(options.folder /
            fmt::format("kept-{:016x}",
                        io::checksum({reinterpret_cast<const std::uint8_t*>(name.data()), name.size()}))),
      cache_(std::move(options)),
      server_(host, [this](const std::string& id, std::uint64_t number) {
          const std::shared_ptr<CachedInput> input = cache_.find(id);
          if (!input) io::fail("there is no such input");
          return input->block(number);
      }) {
    std::filesystem::create_directories(pins_);
    // The scheduler asks again for those that it still needs, and releases the rest.
    for (const auto& entry : std::filesystem::directory_iterator(pins_))
        held_[std::strtoull(entry.path().filename().c_str(), nullptr, 10)] = std::make_shared<Holding>("");
}

Keeper::~Keeper() {
    for (const auto& [job, holding] : held_) holding->client.abandon();
}

void Keeper::obey(std::uint64_t job, const wire::Keep& order) {
    std::shared_ptr<Holding> before;  // Its inputs stay open until the new one has them.
    if (auto known = held_.extract(job)) (before = known.mapped())->client.abandon();
    if (order.release()) {
        if (before) before->released = true;
        return fetching_.start([this, job, ended = std::move(before)] { unpin(job); });
    }
    held_[job] = std::make_shared<Holding>(order.source());
    fetching_.start([this, job, order, holding = held_[job], earlier = std::move(before)] {
        fetch(job, order, *holding);
    });
}

void Keeper::unpin(std::uint64_t job) const {
    std::error_code ignored;
    std::filesystem::remove_all(pins_of(job), ignored);
}

void Keeper::fetch(std::uint64_t job, const wire::Keep& order, Holding& holding) {
    wire::Message reply = message_for(job);
    reply.mutable_kept();
    try {
        for (const wire::Input& input : order.inputs()) {
            CachedInput& cached = *holding.inputs.emplace_back(cache_.open(input));
            cached.fetch(0, input.size(), holding.client);
            cached.sync();
            // Where the file system has no hard links, it is safe only while we run.
            std::error_code ignored;
            std::filesystem::create_directory(pins_of(job), ignored);
            std::filesystem::create_hard_link(cached.path(), pins_of(job) / cached.path().filename(),
                                              ignored);
        }
        if (holding.released) unpin(job);
    } catch (const std::exception& error) {
        if (holding.released) unpin(job);
        if (holding.client.abandoned()) return;
        reply.mutable_kept()->set_error(
            order.source().empty() ? "its input is no longer in the consumer's cache"
                                   : fmt::format("the consumer cannot keep its input: {}", error.what()));
    }
    holding.client.abandon();
    link_.send(std::move(reply));
}

void Keeper::list_jobs(wire::Register& facts) const {
    for (const auto& [job, holding] : held_) facts.add_kept(job);
}

}  // namespace pressfeed::control
