#include <algorithm>
#include <chrono>

#include "control/node/producer.h"
#include "control/printer/printer.h"
#include "control/protocol/job.h"
#include "control/scheduler/node.h"
#include "io/thread/threads.h"
#include "rip/renderer.h"

namespace pressfeed::control {
namespace {

class NoiseReader final : public rip::RowReader {
public:
    NoiseReader() {
        for (std::size_t i = 0; i < bytes_.size(); ++i) bytes_[i] = static_cast<std::uint8_t>(i * i >> 9);
    }
    const std::uint8_t* row(std::uint32_t y) override { return &bytes_[y % 256]; }

private:
    std::vector<std::uint8_t> bytes_ = std::vector<std::uint8_t>(16 << 10);
};

}  // namespace

// RGB, enlarged three times on the built-in printer. Real bands soon correct it.
double measure_capacity(std::uint32_t threads) {
    constexpr std::uint32_t kWidth = 9000;
    constexpr std::uint32_t kRows = 96;
    constexpr std::uint32_t kBands = 40;
    rip::Image image;
    image.size = {kWidth / 3, kRows * kBands / 3};
    const auto page = std::make_shared<rip::Page>(
        std::make_shared<rip::Plan>(settings_of(load_printer({}).printer)),
        std::make_shared<rip::Source>(image, [] { return std::make_unique<NoiseReader>(); }),
        rip::Placement{{0, image.size.width, kWidth}, {0, image.size.height, kRows * kBands}});
    rip::Renderer renderer(rip::Sheet{{page}});
    const io::Memory band(std::size_t{kWidth} * kRows);
    rip::Planes planes{};
    for (std::size_t ink = 0; ink < 4; ++ink)
        planes[ink] = {band.data() + ink * kWidth / 4 * kRows, kWidth / 4};
    std::vector<double> seconds;
    for (std::uint32_t row = 0; row < kRows * kBands; row += kRows) {
        const auto start = std::chrono::steady_clock::now();
        renderer.render(row, kRows, planes);
        seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    std::ranges::sort(seconds);
    return kRenderingShare * kWidth * kRows / seconds[kBands / 2] *
           static_cast<double>(std::min<std::size_t>(threads, io::allowed_cpus().size()));
}

}  // namespace pressfeed::control
