#include "rip/document/strip.h"

#include <gtest/gtest.h>

#include <random>

#include "io/memory/memory.h"
#include "tests/support/render.h"

namespace pressfeed::test {
namespace {

using namespace rip::document;

/// Runs of blank and of a few colours, and some rows twice.
std::vector<ByteVector> make_rows(const StripFormat& format, unsigned seed) {
    std::mt19937 random(seed);
    std::vector<ByteVector> rows;
    while (rows.size() < format.height) {
        ByteVector row(format.row_bytes, format.blank);
        const std::size_t longest = 1 << random() % 11;
        const unsigned colours = 1 + random() % 3;
        for (std::size_t x = 0, end = 0; x < format.width; x = end) {
            end = std::min<std::size_t>(x + 1 + random() % longest, format.width);
            const unsigned colour = random() % colours;
            for (; colour > 0 && x < end; ++x)
                row[x * format.pixel_bytes + colour % format.pixel_bytes] = 77 * colour;
        }
        rows.insert(rows.end(), std::min<std::size_t>(1 + random() % 2, format.height - rows.size()), row);
    }
    return rows;
}

TEST(Strips, GiveBackTheirRowsOnEveryInstructionSet) {
    on_every_target([](const std::string& target) {
        for (unsigned seed = 0; seed < 6; ++seed) {
            Drawing drawing;
            drawing.set_width(1000 + seed);
            drawing.set_height(60);
            drawing.set_depth(seed % 3 == 0 ? GREY : COLOUR);
            drawing.set_on_ink(seed >= 3);
            if (seed % 3 == 2) drawing.add_spots("Gold");
            const StripFormat format(drawing);
            const std::vector<ByteVector> rows = make_rows(format, seed);
            const io::Memory strip(format.largest());
            const io::Memory row(format.row_bytes);
            StripWriter writer(format, 0, strip.data());
            for (const ByteVector& pixels : rows) {
                std::ranges::transform(pixels, row.data(), [&](std::uint8_t byte) {
                    return format.pixel_bytes == 1 ? 255 - byte : byte;
                });
                writer.add_pixels(row.data());
            }
            const io::ConstBytes bytes = strip.bytes().first(writer.size());
            for (std::uint32_t y = 0; y < rows.size(); ++y) {
                rip::Stretches marks;
                std::ranges::fill(row.bytes(), format.blank);
                read_row(format, bytes, y, row.data(), marks);
                ASSERT_EQ(ByteVector(row.data(), row.data() + format.row_bytes), rows[y])
                    << target << ' ' << seed << ' ' << y;
                EXPECT_EQ(first_alike(bytes, y) < y, y > 0 && rows[y] == rows[y - 1]);
            }
            rip::Stretches marks;
            EXPECT_CONTAINS(error_of([&] {
                                for (std::uint32_t y = 0; y < rows.size(); ++y)
                                    read_row(format, bytes.first(bytes.size() - 1), y, row.data(), marks);
                            }),
                            "malformed");
        }
    });
}

}  // namespace
}  // namespace pressfeed::test
