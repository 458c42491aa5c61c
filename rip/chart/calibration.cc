#include <algorithm>
#include <cmath>

#include "io/file/tiff_writer.h"
#include "rip/chart/chart.h"

namespace pressfeed::rip {
namespace {

constexpr double kDpi = 100;
constexpr std::size_t kMargin = 10;
constexpr std::size_t kSteps = 21;
constexpr std::size_t kPatch = 32;  // 8 mm, which a hand-held spectrophotometer can read.
constexpr std::size_t kPitch = 34;
constexpr std::size_t kLine = 14;  // Of text.
constexpr std::size_t kWidth = 2 * kMargin + kSteps * kPitch;
constexpr std::size_t kBlock = 2 * kLine + kPatch + kMargin;

/// Three pixels by five, one octal digit for each row.
std::uint16_t glyph(char c) {
    constexpr std::array<std::uint16_t, 10> kDigits{075557, 026227, 071747, 071717, 055711,
                                                    074717, 074757, 071122, 075757, 075717};
    constexpr std::array<std::uint16_t, 26> kLetters{025755, 065656, 034443, 065556, 074647, 074644, 034553,
                                                     055755, 072227, 011152, 055655, 044447, 057755, 065555,
                                                     025552, 065644, 025563, 065655, 034216, 072222, 055557,
                                                     055552, 055775, 055255, 055222, 071247};
    if (c >= '0' && c <= '9') return kDigits[c - '0'];
    const int letter = std::toupper(static_cast<unsigned char>(c)) - 'A';
    return letter >= 0 && letter < 26 ? kLetters[letter] : 0;
}

/// A picture with a channel for each ink.
class Canvas {
public:
    Canvas(std::size_t inks, std::size_t height, std::size_t text_ink)
        : pixels(kWidth * height * inks), inks_(inks), text_ink_(text_ink) {}

    void fill(std::size_t ink, std::size_t left, std::size_t top, std::size_t width, std::size_t height,
              double amount) {
        for (std::size_t y = top; y < top + height; ++y) {
            for (std::size_t x = left; x < std::min(left + width, kWidth); ++x)
                pixels[(y * kWidth + x) * inks_ + ink] = std::lround(amount * 65535);
        }
    }

    void write(std::size_t left, std::size_t top, const std::string& text) {
        for (std::size_t i = 0; i < 15 * text.size(); ++i) {
            if ((glyph(text[i / 15]) >> (14 - i % 15) & 1) != 0)
                fill(text_ink_, left + i / 15 * 8 + i % 3 * 2, top + i % 15 / 3 * 2, 2, 2, 1);
        }
    }

    std::vector<std::uint16_t> pixels;

private:
    std::size_t inks_;
    std::size_t text_ink_;
};

class WholeFile final : public io::TiffWriter::Target {
public:
    WholeFile(int fd, const std::string& name) : fd_(fd), what_(name + ": cannot write") {}
    [[nodiscard]] std::uint64_t size() const override { return size_; }
    void write(std::uint64_t offset, io::ConstBytes bytes) override {
        io::write_all_at(fd_, offset, bytes, what_);
        size_ = std::max(size_, offset + bytes.size());
    }

private:
    int fd_;
    std::string what_;
    std::uint64_t size_ = 0;
};

}  // namespace

void write_calibration_chart(int fd, const std::string& name, const Settings& settings) {
    const std::size_t inks = settings.inks.size();
    const std::size_t height = kMargin + (inks + 1) * kBlock;
    Canvas canvas(inks, height, std::max(settings.black_ink(), 0));
    const auto process = static_cast<double>(
        std::ranges::count_if(settings.inks, [](const Ink& ink) { return ink.channel >= 0; }));
    std::vector<std::string> names;
    for (std::size_t block = 0; block <= inks; ++block) {
        const bool total = block == inks;
        const std::size_t top = kMargin + block * kBlock;
        canvas.write(kMargin, top, total ? "Total ink" : names.emplace_back(settings.inks[block].name));
        for (std::size_t step = 0; step < kSteps; ++step) {
            // The last row goes from 100% to 400% of all process inks together, with a gap in each patch to
            // show bleeding.
            const double amount = total ? std::min(1 + 0.15 * static_cast<double>(step), process)
                                        : static_cast<double>(step) / (kSteps - 1);
            const std::size_t left = kMargin + step * kPitch;
            for (std::size_t ink = 0; ink < inks; ++ink) {
                if (total ? settings.inks[ink].channel < 0 : ink != block) continue;
                canvas.fill(ink, left, top + kLine, kPatch, kPatch, total ? amount / process : amount);
                if (total) canvas.fill(ink, left + kPatch / 2, top + kLine, 1, kPatch, 0);
            }
            canvas.write(left, top + kLine + kPatch + 3, std::to_string(std::lround(100 * amount)));
        }
    }

    WholeFile file(fd, name);
    io::TiffWriter tiff(file, false);
    tiff.set(TIFFTAG_BITSPERSAMPLE, 16);
    tiff.set(TIFFTAG_SAMPLESPERPIXEL, static_cast<int>(inks));
    tiff.set(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_SEPARATED);
    tiff.set(TIFFTAG_INKSET, INKSET_MULTIINK);
    tiff.set(TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
    tiff.set(TIFFTAG_XRESOLUTION, kDpi);
    tiff.set(TIFFTAG_YRESOLUTION, kDpi);
    tiff.set_ink_names(names);
    tiff.begin_image(kWidth, height, kWidth * inks * 2);
    tiff.append({reinterpret_cast<const std::uint8_t*>(canvas.pixels.data()), canvas.pixels.size() * 2});
    tiff.end_image();
}

}  // namespace pressfeed::rip
