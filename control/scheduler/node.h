#pragma once
#include <chrono>
#include <cmath>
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

/// A limit of 0 is none.
inline double or_endless(double limit) { return limit > 0 ? limit : HUGE_VAL; }

/// Of a producer's processors. Sending and checking take the rest, and bad luck.
constexpr double kRenderingShare = 0.7;

/// What a producer can be booked for, by its reference job.
double capacity_of(const wire::Register& facts);

/// Bytes a second, over the last second or so.
struct RateMeter {
    void tick(Time passed) {
        rate += (std::exchange(bytes, 0) / seconds_of(passed) - rate) * std::min(1.0, 2 * seconds_of(passed));
    }

    double bytes = 0;
    double rate = 0;
};

/// A producer or a consumer, as the scheduler knows it. Rates are in bytes a second, and capacity and
/// what is booked of it in those of the reference job.
struct Node {
    /// What a job's cost is to it. A capacity that was given is in bytes of any job.
    [[nodiscard]] double cost_of(double cost) const { return facts.capacity_is_given() ? 1 : cost; }
    /// What it can still promise to this consumer, of a job that has this cost, once another has freed its
    /// share.
    [[nodiscard]] double room_for(const Node& consumer, double cost, double freed = 0,
                                  double freed_cost = 1) const;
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
    /// False if this consumer has come back as another printer than the job was made for.
    [[nodiscard]] bool suits(const wire::Job& job) const {
        const auto kind = job.printer_kinds().find(name);
        return kind == job.printer_kinds().end() || kind->second == facts.printer_kind();
    }
    [[nodiscard]] bool available() const { return !facts.consumer() && !silent && !draining; }
    /// Corrects the capacity by a band that was worth so many of those bytes.
    void note_band(double bytes, double processor_seconds);
    /// An idle producer has no bands to correct it, so it drifts back to what it measured.
    void recover(Time passed);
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
    double link_booked = 0;  // What leaves its host.
    std::size_t crews = 0;
    RateMeter meter;
};

using Nodes = std::map<std::string, Node>;

}  // namespace pressfeed::control
