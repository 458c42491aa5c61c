#include "control/scheduler/placement.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace pressfeed::control {
namespace {

using Shares = std::map<Node*, double>;

// Sums of shares are not exact.
constexpr double kSlack = 1;

std::string mib(double rate) { return fmt::format("{:.0f} MiB/s", rate / (1 << 20)); }

/// What a producer has left, as admission shares it out.
struct Supply {
    void give(Demand& demand, bool on_link) {
        if (!producer->can_reach(*demand.consumer)) return;
        const double cost = producer->cost_of(demand.cost);
        const double share = std::min({demand.rate, processors / cost, on_link ? link : HUGE_VAL});
        demand.rate -= share;
        processors -= share * cost;
        if (on_link) link -= share;
    }

    const Node* producer;
    double processors;
    double link;
};

double own_share(const Stream& stream, const Node& node) {
    const auto found = stream.crew.workers.find(node.name);
    return found == stream.crew.workers.end() ? 0 : found->second.share;
}

/// The nearest first, then those that have the stream loaded, then those with the most room.
std::vector<Node*> candidates(const Stream& stream, Nodes& nodes, const Stream* before = nullptr) {
    std::vector<std::pair<std::tuple<bool, int, bool, double, std::size_t>, Node*>> ranked;
    for (auto& [name, node] : nodes) {
        if (!node.available() || !node.can_reach(stream.consumer) || stream.barred.contains(name)) continue;
        ranked.push_back(
            {{before == nullptr || own_share(*before, node) == 0, node.distance_to(stream.consumer),
              !stream.crew.workers.contains(name), -node.room_for(stream.consumer, stream.cost), node.crews},
             &node});
    }
    std::ranges::stable_sort(ranked, {}, &decltype(ranked)::value_type::first);
    std::vector<Node*> order(ranked.size());
    std::ranges::transform(ranked, order.begin(), &decltype(ranked)::value_type::second);
    return order;
}

/// How much of the rate is missing, and how far its bytes travel.
std::pair<double, double> cost_of(const Shares& shares, const Stream& stream) {
    std::pair<double, double> cost{stream.spec.rate(), 0};
    for (const auto& [node, share] : shares) {
        cost.first -= share;
        cost.second += share * node->distance_to(stream.consumer);
    }
    return cost;
}

Shares best_shares(const Stream& stream, const std::vector<Node*>& order) {
    Shares shares;
    double left = stream.spec.rate();
    for (auto first = order.begin(); first != order.end() && left > kSlack;) {
        const auto room = [&](const Node* node) {
            return node->room_for(stream.consumer, stream.cost) + own_share(stream, *node);
        };
        // Of those equally near, one that holds all the rest is better than several.
        const auto end = std::find_if(first, order.end(), [&](const Node* node) {
            return node->distance_to(stream.consumer) > (*first)->distance_to(stream.consumer);
        });
        const auto whole = std::find_if(first, end, [&](const Node* node) { return room(node) >= left; });
        Node* node = whole == end ? *first : *whole;
        if (room(node) > kSlack) left -= shares[node] = std::min(room(node), left);
        ++first;
    }
    return shares;
}

/// Starts to move one of the others off a producer that the stream would rather have. True if it did.
bool make_room(const Stream& stream, const std::vector<Node*>& order, int worst,
               const std::vector<Stream*>& others) {
    for (Stream* other : others) {
        for (auto& [name, worker] : other->crew.workers) {
            if (other == &stream || worker.share == 0 || !worker.stays() ||
                worker.node->distance_to(stream.consumer) >= worst)
                continue;
            const auto target = std::ranges::find_if(order, [&, &from = worker](const Node* node) {
                return node->distance_to(stream.consumer) >= worst &&
                       node->distance_to(other->consumer) <= from.node->distance_to(other->consumer) &&
                       node->can_reach(other->consumer) &&
                       node->room_for(other->consumer, other->cost) >= from.share &&
                       !other->crew.workers.contains(node->name) && !other->barred.contains(node->name);
            });
            if (target == order.end()) continue;
            worker.leaving = true;
            other->book(other->hire(**target), worker.share);
            return true;
        }
    }
    return false;
}

}  // namespace

std::string refusal_of(std::vector<Demand> demands, const Nodes& nodes) {
    std::vector<Supply> supplies;
    supplies.reserve(nodes.size());
    for (const auto& [name, node] : nodes) {
        if (node.available())
            supplies.push_back({&node, or_endless(node.capacity), or_endless(node.facts.bandwidth())});
    }
    // Every consumer first takes what its own host has, which costs no link.
    const auto host_of = [](const Supply& supply) { return supply.producer->host; };
    std::ranges::sort(supplies, {}, host_of);
    double asked = 0;
    for (Demand& demand : demands) {
        asked += demand.rate;
        for (auto supply = std::ranges::lower_bound(supplies, demand.consumer->host, {}, host_of);
             supply != supplies.end() && host_of(*supply) == demand.consumer->host; ++supply)
            supply->give(demand, false);
    }
    double missing = 0;
    auto unspent = supplies.begin();
    for (Demand& demand : demands) {
        const double link = or_endless(demand.consumer->facts.bandwidth());
        if (demand.rate > link)
            return fmt::format("{} would take {} through its link, which carries {}", demand.consumer->name,
                               mib(demand.rate), mib(link));
        while (unspent != supplies.end() && std::min(unspent->processors, unspent->link) <= 1e-3) ++unspent;
        for (auto supply = unspent; supply != supplies.end() && demand.rate > 0; ++supply)
            supply->give(demand, true);
        missing += demand.rate;
    }
    if (missing <= kSlack) return {};
    return fmt::format("with it, paced jobs would need {}, and the producers and their links give {}",
                       mib(asked), mib(asked - missing));
}

bool has_room(const Node& consumer, double rate, double cost, const Nodes& nodes, const Stream* before) {
    for (const auto& [name, node] : nodes) {
        if (!node.available() || !node.can_reach(consumer)) continue;
        const double share = before == nullptr ? 0 : own_share(*before, node);
        rate -= std::max(0.0, node.room_for(consumer, cost, share, share == 0 ? 1 : before->cost));
        if (rate <= kSlack) return true;
    }
    return false;
}

bool place_paced(Stream& stream, Nodes& nodes, const std::vector<Stream*>& others) {
    Shares now;
    for (auto& [name, worker] : stream.crew.workers) {
        // Real bands may have shown that it has less than it promised.
        const double overbooked = std::max(0.0, -worker.node->room_for(stream.consumer, stream.cost));
        if (worker.stays() && worker.share > overbooked) now[worker.node] = worker.share - overbooked;
    }
    const auto [missing, distance] = cost_of(now, stream);
    if (missing <= kSlack && distance == 0) return true;
    const std::vector<Node*> order = candidates(stream, nodes);
    const Shares best = best_shares(stream, order);
    int worst = 0;
    for (const auto& [node, share] : best) worst = std::max(worst, node->distance_to(stream.consumer));
    if (stream.stage == Stream::Stage::staffing && make_room(stream, order, worst, others)) return false;

    const auto [best_missing, best_distance] = cost_of(best, stream);
    if (best_missing > missing - kSlack && best_distance > distance - stream.spec.rate() / 10)
        return missing <= kSlack;
    for (auto& [name, worker] : stream.crew.workers)
        worker.leaving = !worker.spare && !best.contains(worker.node);
    for (const auto& [node, share] : best) {
        Crew::Worker& worker = stream.hire(*node);
        worker.spare = false;
        stream.book(worker, share);
    }
    return best_missing <= kSlack;
}

std::uint32_t producers_for_unpaced(std::uint64_t bytes, std::uint32_t asked) {
    // A producer with less of a job than this spends as long on loading it.
    constexpr std::uint64_t kLeastBytesEach = 32 << 20;
    constexpr std::uint64_t kMostProducers = 32;
    return asked > 0 ? asked : std::clamp<std::uint64_t>(bytes / kLeastBytesEach, 1, kMostProducers);
}

void staff_unbooked(Stream& stream, Nodes& nodes, const Stream* before) {
    std::uint64_t wanted = producers_for_unpaced(stream.total_bytes, stream.most_producers);
    if (stream.spec.rate() > 0 && stream.spec.queued())
        wanted = before == nullptr ? 1 : std::max<std::size_t>(before->spec.producers(), 1);
    const auto staying = [&] {
        return static_cast<std::uint64_t>(std::ranges::count_if(stream.crew.workers, [](const auto& entry) {
            return entry.second.stays() && !entry.second.spare;
        }));
    };
    if (staying() >= wanted) return;
    for (Node* node : candidates(stream, nodes, before)) {
        Crew::Worker& worker = stream.hire(*node);
        worker.spare = worker.leaving = false;
        if (staying() >= wanted) return;
    }
}

void hire_spares(Stream& stream, Nodes& nodes) {
    std::uint32_t spares = std::ranges::count_if(
        stream.crew.workers, [](const auto& entry) { return entry.second.spare && entry.second.stays(); });
    if (spares >= stream.spec.spares()) return;
    for (Node* node : candidates(stream, nodes)) {
        if (spares < stream.spec.spares() && !stream.crew.workers.contains(node->name))
            stream.hire(*node).spare = true, ++spares;
    }
}

}  // namespace pressfeed::control
