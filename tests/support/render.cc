#include "tests/support/render.h"

#include <algorithm>
#include <numeric>

#include "io/error.h"
#include "rip/simd/targets.h"

namespace pressfeed::test {

rip::Settings printer(int bits) {
    rip::Settings settings;
    settings.profile = rip::read_output_profile(rip::kBuiltInProfile);
    for (int ink = 0; ink < kInkCount; ++ink)
        settings.inks.push_back({.name = rip::kProcessNames[ink], .bits = bits, .channel = ink});
    return settings;
}

std::shared_ptr<rip::Source> open_source(const std::string& path) {
    const auto file = std::make_shared<io::InputFile>(path);
    return std::make_shared<rip::Source>(file, rip::list_images(file).front());
}

ByteVector read_pixels(const std::string& path) {
    const auto source = open_source(path);
    const auto reader = source->reader();
    const std::size_t row_bytes = source->image().row_bytes();
    ByteVector pixels(row_bytes * source->image().size.height);
    for (std::size_t y = 0; y < source->image().size.height; ++y)
        std::copy_n(reader->row(y), row_bytes, &pixels[y * row_bytes]);
    return pixels;
}

std::shared_ptr<rip::Page> make_page(const std::string& path, rip::Size printed,
                                     const rip::Settings& settings) {
    const auto source = open_source(path);
    return std::make_shared<rip::Page>(std::make_shared<rip::Plan>(settings), source,
                                       rip::Placement{{0, source->image().size.width, printed.width},
                                                      {0, source->image().size.height, printed.height}});
}

Drops render(const std::shared_ptr<const rip::Page>& page, std::uint32_t band_rows) {
    const std::vector<rip::Ink>& inks = page->plan->settings().inks;
    const auto [width, height] = plane_size(page->plan->settings(), page->placement.sheet());
    std::vector<ByteVector> packed;
    packed.reserve(inks.size());
    for (const rip::Ink& ink : inks) packed.emplace_back(rip::packed_bytes(width, ink.bits) * height, 0xaa);
    rip::Renderer renderer(rip::Sheet{{page}});
    for (std::uint32_t band = io::divide_up(height, band_rows); band-- > 0;) {
        const std::uint32_t first = band * band_rows;
        rip::Planes planes{};
        for (std::size_t ink = 0; ink < inks.size(); ++ink)
            planes[ink] =
                io::RowsOut{packed[ink].data(), static_cast<std::ptrdiff_t>(packed[ink].size() / height)}
                    .from(first, 0);
        renderer.render(first, std::min<std::uint32_t>(band_rows, height - first), planes);
    }
    Drops drops;
    drops.reserve(inks.size());
    for (std::size_t ink = 0; ink < inks.size(); ++ink)
        drops.push_back(unpack(packed[ink], width, inks[ink].bits));
    return drops;
}

Drops render(const Picture& picture, rip::Size printed, const rip::Settings& settings) {
    const Folder folder;
    return render(make_page(write_tiff(folder / "in.tif", picture), printed, settings), 37);
}

ByteVector unpack(const ByteVector& packed, std::size_t width, int bits) {
    const std::size_t row_bytes = rip::packed_bytes(width, bits);
    ByteVector codes(packed.size() / row_bytes * width);
    std::uint8_t* out = codes.data();
    for (const std::uint8_t* row = packed.data(); row < packed.data() + packed.size(); row += row_bytes) {
        for (std::size_t x = 0; x < row_bytes * 8 / bits; ++x) {
            const int code = row[x * bits / 8] >> (8 - bits - x * bits % 8) & ((1 << bits) - 1);
            if (x < width) *out++ = code;
            if (x >= width && code != 0) io::fail("ink in a row's padding");
        }
    }
    return codes;
}

double share_of(const ByteVector& codes, int code) {
    return static_cast<double>(std::count(codes.begin(), codes.end(), code)) /
           static_cast<double>(codes.size());
}

double mean(const ByteVector& values) {
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double mean_difference(const ByteVector& a, const ByteVector& b) {
    if (a.size() != b.size()) io::fail("{} values against {}", a.size(), b.size());
    ByteVector differences(a.size());
    for (std::size_t i = 0; i < a.size(); ++i) differences[i] = std::abs(a[i] - b[i]);
    return mean(differences);
}

void on_every_target(const std::function<void(const std::string&)>& check) {
    const std::vector<std::string> targets = rip::simd_targets();
    for (auto target = targets.rbegin(); target != targets.rend(); ++target) {
        rip::use_simd_target(*target);
        check(*target);
    }
}

}  // namespace pressfeed::test
