#include <fcntl.h>
#include <gtest/gtest.h>

#include <cstring>
#include <mutex>
#include <random>

#include "io/error.h"
#include "io/file/input_file.h"
#include "io/rotate/kernels.h"
#include "io/rotate/rotated_file.h"
#include "tests/support/render.h"
#include "tests/support/turns.h"

namespace pressfeed::test {
namespace {

constexpr std::array<std::size_t, 11> kElementBits{1, 2, 4, 8, 16, 24, 32, 48, 64, 40, 96};
constexpr std::array<std::uint64_t, 14> kSides{1, 2, 3, 7, 16, 31, 64, 65, 127, 256, 509, 513, 1021, 1543};

std::string describe(io::Shape shape, io::Turn turn) {
    return fmt::format("{} x {} of {} bits, turn {}", shape.width, shape.height, shape.bits, turn.number());
}

/// One arm for all the files on a disk. A request that does not start where the last one ended pays a seek.
struct Spindle {
    io::Device device;
    std::mutex mutex;
    const void* file = nullptr;
    std::uint64_t position = 0;
    double seconds = 0;
    std::uint64_t read = 0;
    std::uint64_t written = 0;
    std::uint64_t failing_from = ~0ULL;
};

/// A file in memory that holds transfers to the rules of direct I/O, and does each as late as it may.
class ModelDisk final : public io::Disk {
public:
    ModelDisk(Spindle& spindle, ByteVector content) : bytes(std::move(content)), spindle_(spindle) {
        device = spindle.device;
        sector = 512;
    }

    std::unique_ptr<io::DiskQueue> open_queue(io::Direction direction) override {
        return std::make_unique<Queue>(*this, direction == io::Direction::read);
    }

    ByteVector bytes;

private:
    struct Queue final : io::DiskQueue {
        Queue(ModelDisk& owner, bool reads) : disk(owner), reading(reads) {}
        void add(std::uint64_t offset, io::Bytes memory) override { transfers.emplace_back(offset, memory); }
        void finish(std::uint64_t count) override {
            for (; done < count; ++done) disk.move(reading, transfers[done].first, transfers[done].second);
        }

        ModelDisk& disk;
        bool reading;
        std::vector<std::pair<std::uint64_t, io::Bytes>> transfers;
        std::uint64_t done = 0;
    };

    void move(bool reading, std::uint64_t offset, io::Bytes memory) {
        const std::lock_guard lock(spindle_.mutex);
        const std::size_t unit = reading ? sector : io::kPageBytes;
        if ((offset | memory.size() | reinterpret_cast<std::uintptr_t>(memory.data())) % unit != 0)
            io::fail("misaligned");
        if (offset + memory.size() > io::round_up(bytes.size(), unit)) io::fail("past the planned end");
        if (spindle_.read + spindle_.written >= spindle_.failing_from) io::fail("the disk broke");
        const std::size_t count = std::min(memory.size(), bytes.size() - offset);
        std::memcpy(reading ? memory.data() : &bytes[offset], reading ? &bytes[offset] : memory.data(),
                    count);
        (reading ? spindle_.read : spindle_.written) += memory.size();

        const bool seeks =
            spindle_.file != this || offset > spindle_.position || offset + sector < spindle_.position;
        const auto size = static_cast<double>(memory.size());
        spindle_.seconds +=
            seeks ? device.seconds(size, size) : size / device.bytes_per_second / device.disks;
        spindle_.file = this;
        spindle_.position = offset + memory.size();
    }

    Spindle& spindle_;
};

struct Trial {
    Trial(io::Shape shape, io::Turn turn, std::size_t memory, io::Device device)
        : disk{device}, input(disk, random_bytes(kHeader + shape.bytes(), shape.width)), output(disk, {}) {
        rotation = {shape, turn, &input, kHeader, nullptr, &output, io::kPageBytes, nullptr, memory};
    }

    /// With the least memory that will do, if it was given less.
    void plan() {
        try {
            tiling = io::plan_tiling(rotation);
        } catch (const io::TooLittleMemory& shortage) {
            rotation.memory = shortage.enough;
            tiling = io::plan_tiling(rotation);
        }
    }

    void run(const io::Progress& progress = [](double) {}) {
        output.bytes.assign(tiling.output_bytes, 0xaa);
        stage.bytes.assign(tiling.stage_bytes, 0xbb);
        io::rotate(rotation, tiling, progress);
    }

    [[nodiscard]] bool right() const {
        const ByteVector expected = turn_plainly(rotation.shape, rotation.turn, &input.bytes[kHeader]);
        return std::memcmp(expected.data(), &output.bytes[io::kPageBytes], expected.size()) == 0;
    }

    static constexpr std::size_t kHeader = 77;
    Spindle disk;
    Spindle fast_disk{io::Device::ssd()};
    ModelDisk input;
    ModelDisk output;
    ModelDisk stage{fast_disk, {}};
    io::Rotation rotation;
    io::TilingPlan tiling;
};

TEST(Turn, AnglesAreClockwiseAndTurnsCompose) {
    const io::Shape shape{3, 2};
    const ByteVector in{1, 2, 3, 4, 5, 6};
    EXPECT_EQ(turn_plainly(shape, io::Turn::clockwise(90), in.data()), (ByteVector{4, 1, 5, 2, 6, 3}));
    EXPECT_EQ(turn_plainly(shape, io::Turn::clockwise(180), in.data()), (ByteVector{6, 5, 4, 3, 2, 1}));
    EXPECT_EQ(turn_plainly(shape, io::Turn::clockwise(270), in.data()), (ByteVector{3, 6, 2, 5, 1, 4}));
    for (unsigned pair = 0; pair < 64; ++pair) {
        const io::Turn first = io::Turn::from_number(pair / 8);
        const io::Turn second = io::Turn::from_number(pair % 8);
        EXPECT_EQ(turn_plainly(shape, first.then(second), in.data()),
                  turn_plainly(shape.turned(first), second, turn_plainly(shape, first, in.data()).data()));
    }
}

TEST(Rotation, KernelsEqualAPlainLoop) {
    on_every_target([](const std::string& target) {
        std::mt19937 random(1);
        for (unsigned trial = 0; trial < 8 * kElementBits.size() * 3; ++trial) {
            const std::size_t bits = kElementBits[trial % kElementBits.size()];
            const std::size_t sides = bits < 8 ? 13 : 10;
            const io::Shape shape{kSides[random() % sides], kSides[random() % sides], bits};
            const io::Turn turn = io::Turn::from_number(trial % 8);
            const io::Shape turned = shape.turned(turn);
            const ByteVector in = random_bytes(shape.bytes() + io::kTurnSlackBytes, trial);
            ByteVector out(turned.bytes(), 0xcc);
            io::turn_in_memory(shape, turn, {in.data(), static_cast<std::ptrdiff_t>(shape.row_bytes())},
                               {out.data(), static_cast<std::ptrdiff_t>(turned.row_bytes())});
            ASSERT_TRUE(out == turn_plainly(shape, turn, in.data()))
                << describe(shape, turn) << " on " << target;
        }
    });
}

TEST(Rotation, LargeMatricesInMemoryEqualAPlainLoop) {
    for (const std::size_t bits : {4, 8, 24, 64}) {
        const io::Shape shape{1'301, 26'111 / bits + 1, bits};
        const io::Turn turn = io::Turn::from_number(4 + bits / 8 % 4);
        const ByteVector in = random_bytes(shape.bytes() + io::kTurnSlackBytes, bits);
        ByteVector out(shape.turned(turn).bytes());
        io::turn_in_memory(shape, turn, {in.data(), static_cast<std::ptrdiff_t>(shape.row_bytes())},
                           {out.data(), static_cast<std::ptrdiff_t>(shape.turned(turn).row_bytes())});
        EXPECT_TRUE(out == turn_plainly(shape, turn, in.data())) << describe(shape, turn);
    }
}

TEST(Rotation, EveryPlanEqualsAPlainLoop) {
    std::mt19937 random(2);
    std::map<std::string, int> kinds;
    for (unsigned number = 0; number < 330; ++number) {
        io::Shape shape{kSides[random() % kSides.size()], 1, kElementBits[number % kElementBits.size()]};
        shape.height =
            std::max<std::uint64_t>(1, (random() % 900'000) / shape.width / io::divide_up(shape.bits, 24));
        if (random() % 2 == 0) std::swap(shape.width, shape.height);
        const io::Turn turn = io::Turn::from_number(random() % 3 == 0 ? random() % 4 : 4 + random() % 4);
        // Where requests are free and bytes are dear, one scattered pass wins.
        const std::array devices{io::Device::ssd(), io::Device::hdd(), io::Device{"model", 1e-9, 1e6}};
        Trial trial(shape, turn, (200 << 10) + random() % (600 << 10), devices[random() % 3]);
        trial.input.sector = random() % 2 == 0 ? 512 : 16;
        if (random() % 3 == 0) trial.rotation.stage = &trial.stage;
        ByteVector row(shape.row_bytes() + io::kTurnSlackBytes);
        std::uint64_t next_row = 0;
        if (random() % 4 == 0) {
            trial.rotation.input = nullptr;
            trial.rotation.decode = [&](std::uint64_t y) {
                if (y != next_row++) io::fail("out of order");
                std::memcpy(row.data(), &trial.input.bytes[Trial::kHeader + y * shape.row_bytes()],
                            shape.row_bytes());
                return row.data();
            };
        }
        SCOPED_TRACE(fmt::format("trial {}: {}", number, describe(shape, turn)));
        trial.plan();
        const io::TilingPlan& plan = trial.tiling;
        ASSERT_LE(plan.read_room + plan.write_room + plan.pool_cells * plan.grid.cell_bytes,
                  trial.rotation.memory);
        double done = 0;
        trial.run([&](double share) { done = share; });
        ASSERT_TRUE(trial.right());
        EXPECT_EQ(done, 1);
        if (!turn.transpose) continue;
        ++kinds[fmt::format("{} {} {}", plan.passes(), plan.staged,
                            plan.tile.down < plan.grid.size.down ? "parts" : "rows")];
    }
    for (const char* kind : {"1 false parts", "1 false rows", "2 false parts", "2 false rows", "2 true rows"})
        EXPECT_GT(kinds[kind], 0) << kind;
}

TEST(Rotation, OnePassMovesLittleTwice) {
    Trial trial({24'001, 1'201}, io::Turn::clockwise(90), 11 << 20, io::Device::ssd());
    trial.rotation.one_pass = true;
    trial.plan();
    trial.run();
    ASSERT_EQ(trial.tiling.passes(), 1);
    const std::uint64_t bytes = trial.rotation.shape.bytes();
    EXPECT_LT(trial.disk.read, bytes * 110 / 100);
    EXPECT_EQ(trial.disk.written, io::round_up(bytes, io::kPageBytes));
}

// The disks are as much quicker to seek as the matrix is smaller than one that would need them.
TEST(Rotation, PlansSuitTheirDisksOnAModelOfSeeks) {
    io::Device hdd = io::Device::hdd();
    io::Device raid = io::Device::raid(4, 8 << 10);
    raid.request_seconds = hdd.request_seconds /= 64;
    const auto seconds = [](io::Device real, io::Device believed, bool staged) {
        Trial trial({9'001, 3'001}, io::Turn::clockwise(270), 6 << 20, real);
        trial.input.device = trial.output.device = believed;
        trial.input.sector = 64;
        if (staged) trial.rotation.stage = &trial.stage;
        trial.plan();
        trial.input.device = trial.output.device = real;
        trial.run();
        EXPECT_EQ(trial.tiling.staged, staged);
        return std::pair(trial.disk.seconds + trial.fast_disk.seconds, trial.tiling.seconds);
    };
    for (const io::Device device : {hdd, raid}) {
        const auto [own, forecast] = seconds(device, device, false);
        EXPECT_LT(own, 0.6 * seconds(device, {"seekless", 1e-9, 1e6}, false).first) << device.name;
        EXPECT_LT(seconds(device, device, true).first, 0.65 * own) << device.name;
        EXPECT_NEAR(own / forecast, 1, 0.35) << device.name;
    }
}

TEST(Rotation, PlansForLargeMatrices) {
    const auto plan = [](io::Shape shape, std::size_t memory, io::Device device) {
        Spindle spindle{device};
        ModelDisk disk(spindle, {});
        return io::plan_tiling(
            {shape, io::Turn::clockwise(90), &disk, 0, nullptr, &disk, 0, nullptr, memory});
    };
    EXPECT_EQ(plan({125'000, 64'000}, 5ULL << 30, io::Device::ssd()).passes(), 1);
    EXPECT_EQ(plan({125'000, 64'000}, 5ULL << 30, io::Device::hdd()).passes(), 2);
    for (const io::Shape shape :
         {io::Shape{400'000, 160'000}, {160'000, 400'000}, {3, 4'000'000'000}, {4'000'000'000, 3}}) {
        const io::TilingPlan tight = plan(shape, 20 << 20, io::Device::ssd());
        EXPECT_LT(tight.output_bytes, shape.bytes() * 105 / 100) << shape.width;
        EXPECT_LT(tight.seconds, 5 * io::Device::ssd().seconds(2.0 * shape.bytes(), 1 << 20)) << shape.width;
    }
}

TEST(Rotation, AFailureOnEitherThreadEndsIt) {
    for (std::uint64_t limit = 0; limit < 3'900'000; limit += 350'000) {
        Trial trial({1'001, 1'003}, io::Turn::clockwise(90), 300 << 10, io::Device::hdd());
        trial.plan();
        trial.disk.failing_from = limit;
        EXPECT_EQ(error_of([&] { trial.run(); }), "the disk broke") << limit;
        trial.disk.failing_from = ~0ULL;
        EXPECT_EQ(error_of([&] {
                      trial.run([&](double done) {
                          if (done * 4e6 > limit) io::fail("cancelled");
                      });
                  }),
                  "cancelled");
    }
}

TEST(Rotation, BothWaysToARealDiskAgree) {
    const Folder folder;
    const io::Shape shape{2'003, 1'009, 24};
    const ByteVector in = random_bytes(shape.bytes(), 3);
    write_file(folder / "in", in);
    const io::InputFile input(folder / "in");
    for (const unsigned number : {3, 5, 6}) {
        const ByteVector expected = turn_plainly(shape, io::Turn::from_number(number), in.data());
        for (const bool direct : {true, false}) {
            io::RotatedFile out(folder / "out",
                                {2 << 20, number == 5 ? folder / "stage" : "", io::Device::hdd(), direct});
            out.add({shape, io::Turn::from_number(number), out.open_input(input.fd(), "in")});
            out.write([](double) {});
            out.commit();
            EXPECT_TRUE(read_file(folder / "out") == expected) << number << direct;
        }
    }
    EXPECT_EQ(list_folder(folder / "stage"), Names{});
}

}  // namespace
}  // namespace pressfeed::test
