// How long the scheduler takes to decide, and a task to go to a producer and back.
#include <benchmark/benchmark.h>

#include "control/node/producer.h"
#include "io/net/socket.h"
#include "tests/support/model_cluster.h"

namespace pressfeed::bench {
namespace {

using Clock = std::chrono::steady_clock;

void report(benchmark::State& state, std::vector<Clock::duration>& times, const std::string& prefix = "") {
    std::ranges::sort(times);
    const auto microseconds = [](Clock::duration time) {
        return std::chrono::duration<double, std::micro>(time).count();
    };
    state.counters[prefix + "p50_us"] = microseconds(times[times.size() / 2]);
    state.counters[prefix + "p99_us"] = microseconds(times[times.size() * 99 / 100]);
}

void decisions(benchmark::State& state) {
    const auto nodes = static_cast<int>(state.range(0));
    std::map<std::string, std::vector<Clock::duration>> times;
    int readings = 0;
    const auto timed = [&](const wire::Message& event, Clock::duration time) {
        const char* kind = event.has_submit()          ? "admit_"
                           : event.has_finished()      ? "next_job_"
                           : event.has_register_node() ? "beat_"
                           : event.job() == 0          ? "tick_"
                                                       : "band_";
        // Only some readings of the clock bring a tick.
        if (event.body_case() != wire::Message::BODY_NOT_SET || ++readings % 5 == 0)
            times[kind].push_back(time);
        if (!event.has_register_node() && event.job() != 0) times[""].push_back(time);
    };
    for ([[maybe_unused]] const auto turn : state) {
        test::ModelCluster({.producers = nodes - nodes / 3,
                            .consumers = nodes / 3,
                            .jobs = static_cast<std::size_t>(state.range(1)),
                            .bands = 64,
                            .misfortunes = false,
                            .timed = timed})
            .run();
    }
    for (auto& [kind, samples] : times) report(state, samples, kind);
}
BENCHMARK(decisions)->Name("scheduler/decisions")->Args({30, 500})->Args({1000, 5000})->Iterations(1);

template <typename RoundTrip>
void time_round_trips(benchmark::State& state, RoundTrip round_trip) {
    std::vector<Clock::duration> times;
    times.reserve(state.max_iterations);
    for ([[maybe_unused]] const auto turn : state) {
        const Clock::time_point start = Clock::now();
        round_trip();
        times.push_back(Clock::now() - start);
    }
    report(state, times);
}

/// Compute to Computed for a tiny band, over TCP with CURVE, through a real producer's threads.
void task(benchmark::State& state) {
    const std::string key = control::Network::new_key();
    const std::string endpoint = "tcp://" + io::local_address(io::listen_tcp("127.0.0.1"));
    control::Hub hub(control::Network(key), endpoint);
    const control::Producer producer(control::Network(key), {{"producer", endpoint, {"socket"}}, 1});
    const io::Doorbell never;
    std::string from;
    const auto await = [&](wire::Message::BodyCase body) {
        for (wire::Batch batch; batch.messages().empty() || batch.messages(0).body_case() != body;) {
            while (!hub.receive(from, batch)) hub.wait(never.fd(), io::kForever);
        }
    };
    await(wire::Message::kRegisterNode);

    wire::Batch batch;
    wire::Preload& preload = *batch.add_messages()->mutable_preload();
    preload.set_depth(1);
    preload.mutable_job()->set_pattern(true);
    preload.mutable_job()->mutable_printer()->add_inks()->set_bits(8);
    preload.mutable_job()->add_pages()->set_width(64);
    preload.mutable_job()->mutable_pages(0)->set_height(1);
    hub.send(from, batch);
    await(wire::Message::kPreloaded);

    batch.mutable_messages(0)->mutable_cleanup()->set_ticket(1);
    batch.add_messages()->mutable_compute()->set_ticket(1);
    time_round_trips(state, [&] {
        hub.send(from, batch);
        await(wire::Message::kComputed);
    });
}
BENCHMARK(task)->Name("round-trip/task")->Iterations(20'000);

void bare_socket(benchmark::State& state) {
    const io::Descriptor listener = io::listen_tcp("127.0.0.1");
    const io::Descriptor near = io::tcp_socket_for(io::local_address(listener));
    io::connect_tcp(near, io::local_address(listener));
    const std::jthread echo([far = io::accept_tcp(listener)] {
        for (std::array<char, 64> bytes{}; read(far.get(), bytes.data(), bytes.size()) > 0;)
            benchmark::DoNotOptimize(write(far.get(), bytes.data(), bytes.size()));
    });
    std::array<char, 64> bytes{};
    time_round_trips(state, [&] {
        benchmark::DoNotOptimize(write(near.get(), bytes.data(), bytes.size()));
        benchmark::DoNotOptimize(read(near.get(), bytes.data(), bytes.size()));
    });
    io::hang_up(near);
}
BENCHMARK(bare_socket)->Name("round-trip/socket")->Iterations(20'000);

}  // namespace
}  // namespace pressfeed::bench
