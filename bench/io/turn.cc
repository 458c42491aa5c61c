// Turning in memory beside memcpy, on one thread and on all, with matrices far larger than the caches.
#include <benchmark/benchmark.h>

#include <cstring>

#include "io/memory/memory.h"
#include "io/rotate/kernels.h"

namespace pressfeed {
namespace {

constexpr std::size_t kBytes = std::size_t{1} << 30;

struct Buffers {
    Buffers() {
        std::memset(in.data(), 1, kBytes);
        out.touch(kBytes);
    }
    static const Buffers& shared() {
        static const Buffers buffers;
        return buffers;
    }
    io::Memory in{kBytes + io::kTurnSlackBytes};
    io::Memory out{kBytes};
};

/// This thread's part of both buffers.
struct Part {
    explicit Part(const benchmark::State& state)
        : bytes(kBytes / state.threads()),
          in(Buffers::shared().in.data() + bytes * state.thread_index()),
          out(Buffers::shared().out.data() + bytes * state.thread_index()) {}
    std::size_t bytes;
    const std::uint8_t* in;
    std::uint8_t* out;
};

void plain_copy(benchmark::State& state) {
    const Part part(state);
    for ([[maybe_unused]] auto round : state) {
        std::memcpy(part.out, part.in, part.bytes);
        benchmark::ClobberMemory();
    }
    state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(part.bytes));
}
BENCHMARK(plain_copy)->Name("turn/memcpy")->Threads(1)->ThreadPerCpu()->UseRealTime();

void turn(benchmark::State& state) {
    const Part part(state);
    const io::Turn turn = io::Turn::clockwise(static_cast<int>(state.range(0)));
    const auto bits = static_cast<std::size_t>(state.range(1));
    const auto height = static_cast<std::size_t>(state.range(2));
    const io::Shape shape{part.bytes * 8 / bits / io::round_up(height, 8) / 8 * 8 - height % 2, height, bits};
    for ([[maybe_unused]] auto round : state) {
        io::turn_in_memory(shape, turn, {part.in, static_cast<std::ptrdiff_t>(shape.row_bytes())},
                           {part.out, static_cast<std::ptrdiff_t>(shape.turned(turn).row_bytes())});
    }
    state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(shape.bytes()));
}
BENCHMARK(turn)
    ->ArgNames({"angle", "bits", "height"})
    ->ArgsProduct({{90, 180}, {1, 2, 4, 8, 16, 24, 32, 48, 64}, {25'013}})
    ->Args({90, 8, 32'768})
    ->Args({90, 32, 16'384})
    ->Threads(1)
    ->ThreadPerCpu()
    ->UseRealTime();

}  // namespace
}  // namespace pressfeed
