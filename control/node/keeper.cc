#include "control/node/keeper.h"

#include "io/error.h"

namespace pressfeed::control {

Keeper::Keeper(Link& link, const std::string& host, CacheOptions options)
    : link_(link),
      cache_(std::move(options)),
      server_(host, [this](const std::string& id, std::uint64_t number) {
          const std::shared_ptr<CachedInput> input = cache_.find(id);
          if (!input) io::fail("there is no such input");
          return input->block(number);
      }) {}

Keeper::~Keeper() {
    for (const auto& [job, holding] : held_) holding->client.abandon();
}

void Keeper::obey(std::uint64_t job, const wire::Keep& order) {
    std::shared_ptr<Holding> before;  // Its inputs stay open until the new one has them.
    if (auto known = held_.extract(job)) (before = known.mapped())->client.abandon();
    if (order.release()) return;
    const std::shared_ptr<Holding> holding = held_[job] = std::make_shared<Holding>(order.source());
    fetching_.start([this, job, order, holding, before] { fetch(job, order, *holding); });
}

void Keeper::fetch(std::uint64_t job, const wire::Keep& order, Holding& holding) {
    wire::Message reply = message_for(job);
    reply.mutable_kept();
    try {
        for (const wire::Input& input : order.inputs()) {
            CachedInput& cached = *holding.inputs.emplace_back(cache_.open(input));
            cached.fetch(0, input.size(), holding.client);
            cached.sync();
        }
    } catch (const std::exception& error) {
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
