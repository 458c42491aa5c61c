#pragma once
#include <chrono>
#include <map>
#include <string>
#include <vector>

#include "control/messages.pb.h"

namespace pressfeed::control {

using Time = std::chrono::microseconds;

inline double seconds_of(Time time) { return std::chrono::duration<double>(time).count(); }
inline Time time_of(double seconds) {
    return std::chrono::duration_cast<Time>(std::chrono::duration<double>(seconds));
}

/// Of a producer's processors. Decoding, sending and checking take the rest.
constexpr double kRenderingShare = 0.7;

/// Bytes a second, over the last second or so.
struct RateMeter {
    void tick(Time passed) {
        rate += (std::exchange(bytes, 0) / seconds_of(passed) - rate) * std::min(1.0, 2 * seconds_of(passed));
    }

    double bytes = 0;
    double rate = 0;
};

/// A producer or a consumer, as the scheduler knows it. Rates are in bytes a second.
struct Node {
    /// What it can still promise to this consumer.
    [[nodiscard]] double room_for(const Node& consumer) const;
    [[nodiscard]] bool shares_memory_with(const Node& consumer) const {
        return facts.has_machine() && consumer.facts.has_machine() &&
               facts.machine() == consumer.facts.machine() && distance_to(consumer) == 0;
    }
    [[nodiscard]] bool can_reach(const Node& consumer) const {
        return shares_memory_with(consumer) ||
               (!facts.protocol().empty() && facts.protocol() == consumer.facts.protocol());
    }
    /// 0 on one host, 1 in one rack, and otherwise 2.
    [[nodiscard]] int distance_to(const Node& other) const {
        return host == other.host ? 0 : rack == other.rack ? 1 : 2;
    }
    [[nodiscard]] bool available() const { return !facts.consumer() && !silent && !draining; }
    /// Corrects the capacity by a band that took this much of one thread.
    void note_band(double bytes, double processor_seconds);
    /// And by what else its host is doing.
    void note_load();

    std::string name;
    std::string address;  // Of its link.
    wire::Register facts;
    Time heard{};
    std::size_t host = 0;  // Hashes of their names, since placement compares them often.
    std::size_t rack = 0;
    bool silent = false;
    bool draining = false;
    double best_capacity = 0;  // With its host to itself.
    double capacity = 0;
    double booked = 0;
    double link_booked = 0;  // The part of that which leaves its host.
    std::size_t crews = 0;
    RateMeter meter;
};

using Nodes = std::map<std::string, Node>;

}  // namespace pressfeed::control
