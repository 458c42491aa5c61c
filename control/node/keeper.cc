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
    std::vector<std::shared_ptr<CachedInput>> before;  // They stay open meanwhile.
    if (auto known = held_.extract(job)) {
        known.mapped()->client.abandon();
        known.mapped()->fetching.wait();
        before = known.mapped()->inputs;
    }
    if (order.release()) return;
    Holding& holding = *(held_[job] = std::make_unique<Holding>(order.source()));
    holding.fetching = std::async(std::launch::async, [this, job, order, &holding, before] {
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
        link_.send(std::move(reply));
    });
}

}  // namespace pressfeed::control
