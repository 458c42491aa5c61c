#include "rip/source/orientation.h"

#include <cstring>

#include "io/memory/memory.h"

namespace pressfeed::rip {
namespace {

constexpr std::uint32_t kBlockRows = 32;

bool turned(int orientation) { return orientation >= 5; }

class UprightDecoder final : public Decoder {
public:
    UprightDecoder(const Image& stored, std::shared_ptr<const io::Memory> pixels)
        : pixels_(std::move(pixels)) {
        image = upright(stored);
        block_rows = kBlockRows;
        const int o = stored.orientation;
        std::ptrdiff_t across = channels(stored.space);
        auto down = static_cast<std::ptrdiff_t>(stored.row_bytes());
        corner_ = pixels_->data();
        if (o == 2 || o == 3 || o == 7 || o == 8) {
            corner_ += (stored.size.width - 1) * across;
            across = -across;
        }
        if (o == 3 || o == 4 || o == 6 || o == 7) {
            corner_ += (stored.size.height - 1) * down;
            down = -down;
        }
        x_step_ = turned(o) ? down : across;
        y_step_ = turned(o) ? across : down;
    }

    void decode(std::uint32_t first_row, std::uint32_t rows, std::uint8_t* out) override {
        switch (image.space) {
            case ColourSpace::grey: return copy<1>(first_row, rows, out);
            case ColourSpace::rgb: return copy<3>(first_row, rows, out);
            case ColourSpace::cmyk: return copy<4>(first_row, rows, out);
        }
    }

private:
    // Square by square, so that both sides of a quarter turn use whole cache lines.
    template <std::size_t kBytes>
    void copy(std::ptrdiff_t first_row, std::ptrdiff_t rows, std::uint8_t* out) const {
        const std::ptrdiff_t width = image.size.width;
        const std::ptrdiff_t x_step = x_step_;
        for (std::ptrdiff_t left = 0; left < width; left += kBlockRows) {
            const std::ptrdiff_t right = std::min(left + kBlockRows, width);
            for (std::ptrdiff_t y = 0; y < rows; ++y) {
                const std::uint8_t* from = corner_ + (first_row + y) * y_step_;
                for (std::ptrdiff_t x = left; x < right; ++x) {
                    std::memcpy(out + (y * width + x) * kBytes, from + x * x_step, kBytes);
                }
            }
        }
    }

    std::shared_ptr<const io::Memory> pixels_;
    const std::uint8_t* corner_;  // The stored pixel that is seen at the top left.
    std::ptrdiff_t x_step_;
    std::ptrdiff_t y_step_;
};

}  // namespace

Image upright(Image stored) {
    if (stored.orientation != 1) {
        require_holdable(stored.row_bytes() * stored.size.height,
                         "an image that is stored turned or mirrored");
    }
    if (turned(stored.orientation)) {
        std::swap(stored.size.width, stored.size.height);
        std::swap(stored.resolution.x, stored.resolution.y);
    }
    stored.orientation = 1;
    return stored;
}

MakeDecoder hold_upright(Decoder& stored) {
    const Image& image = stored.image;
    auto pixels = std::make_shared<io::Memory>(image.row_bytes() * image.size.height);
    const std::uint32_t step = stored.block_rows > 0 ? stored.block_rows : kBlockRows;
    for (std::uint32_t y = 0; y < image.size.height; y += step) {
        stored.decode(y, std::min(step, image.size.height - y), pixels->data() + y * image.row_bytes());
    }
    return [image, pixels] { return std::make_unique<UprightDecoder>(image, pixels); };
}

}  // namespace pressfeed::rip
