#include "control/node/host_facts.h"

#include <sys/utsname.h>

#include <algorithm>
#include <chrono>
#include <fstream>

#include "control/printer/printer.h"
#include "control/protocol/job.h"
#include "io/thread/threads.h"
#include "rip/document/interpreter.h"
#include "rip/renderer.h"
#include "rip/simd/targets.h"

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

/// What follows the colon in the first line of a file in /proc that starts with `key`.
std::string value_in(const char* path, const std::string& key) {
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
        if (line.starts_with(key))
            return line.substr(std::min(line.find_first_not_of(' ', line.find(':') + 1), line.size()));
    }
    return {};
}

std::uint64_t memory_called(const std::string& key) {
    return std::strtoull(value_in("/proc/meminfo", key).c_str(), nullptr, 10) << 10;
}

std::string ghostscript_version(const std::string& scratch) {
    rip::document::Limits limits;
    limits.set_seconds(10);
    limits.set_memory(1 << 30);
    limits.set_scratch(scratch);
    rip::document::Request request;
    request.set_version(true);
    try {
        return rip::document::Interpreter(limits).ask(request).data();
    } catch (const std::exception&) {
        return "none";  // It can still print images.
    }
}

}  // namespace

// RGB, enlarged three times on the built-in printer.
wire::Host measure_host() {
    constexpr std::uint32_t kWidth = 9000;
    constexpr std::uint32_t kRows = 96;
    constexpr std::uint32_t kBands = 24;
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
    wire::Host host;
    host.set_processors(io::allowed_cpus().size());
    host.set_reference_bytes(std::uint64_t{kWidth} * kRows * kBands);
    host.set_reference_seconds(seconds[kBands / 2] * kBands);
    return host;
}

wire::Host survey_host(const std::string& scratch) {
    wire::Host host = measure_host();
    host.set_cpu(value_in("/proc/cpuinfo", "model name"));
    host.set_memory(memory_called("MemTotal"));
    utsname system{};
    uname(&system);
    auto& versions = *host.mutable_versions();
    versions["pressfeed"] = PRESSFEED_VERSION;
    versions["linux"] = system.release;
    versions["simd"] = rip::simd_targets().front();
    versions["ghostscript"] = ghostscript_version(scratch);
    return host;
}

void refresh_host(wire::Host& host, const std::filesystem::path& folder) {
    host.set_free_memory(memory_called("MemAvailable"));
    std::error_code error;
    const std::uintmax_t room = std::filesystem::space(folder, error).available;
    host.set_free_disk(error ? 0 : room);
    double load = 0;
    getloadavg(&load, 1);
    host.set_load(load);
}

}  // namespace pressfeed::control
