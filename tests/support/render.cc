#include "tests/support/render.h"

#include <numeric>

#include "io/error.h"
#include "rip/simd/targets.h"

namespace pressfeed::test {

rip::Settings printer(int bits) { return {bits, rip::read_output_profile(rip::kBuiltInProfile)}; }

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

Drops render(const std::shared_ptr<const rip::Page>& page, std::uint32_t band_rows) {
    const auto [width, height] = page->printed;
    const int bits = page->plan->settings().bits;
    const std::size_t row_bytes = rip::packed_bytes(width, bits);
    Drops drops;
    drops.fill(ByteVector(std::size_t{width} * height));
    rip::Renderer renderer(page);
    for (std::uint32_t band = io::divide_up(height, band_rows); band-- > 0;) {
        const std::uint32_t first = band * band_rows;
        const std::size_t rows = std::min(band_rows, height - first);
        ByteVector packed(rip::kInkCount * rows * row_bytes, 0xaa);
        renderer.render(first, rows, packed.data());
        for (std::size_t row = 0; row < rip::kInkCount * rows; ++row) {
            for (std::size_t x = 0; x < row_bytes * 8 / bits; ++x) {
                const int code =
                    packed[row * row_bytes + x * bits / 8] >> (8 - bits - x * bits % 8) & ((1 << bits) - 1);
                if (x < width) drops[row / rows][(first + row % rows) * width + x] = code;
                if (x >= width && code != 0) io::fail("ink in a row's padding");
            }
        }
    }
    return drops;
}

Drops render(const Picture& picture, rip::Size printed, const rip::Settings& settings) {
    const Folder folder;
    const auto source = open_source(write_tiff(folder / "in.tif", picture));
    return render(std::make_shared<rip::Page>(std::make_shared<rip::Plan>(settings), source, printed), 37);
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
