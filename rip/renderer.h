#pragma once
#include <array>
#include <memory>

#include "io/memory/memory.h"
#include "rip/page.h"

namespace pressfeed::rip {

/// One thread's way from a page's source rows to packed drops: colour, scale, screen and pack, a row at
/// a time. A row's bytes depend on the page alone, not on which rows were asked for before or with it.
class Renderer {
public:
    explicit Renderer(std::shared_ptr<const Page> page);

    /// Writes `rows` rows of the first ink, then those of the next, with no gaps. Allocates nothing.
    void render(std::uint32_t first_row, std::uint32_t rows, std::uint8_t* out);

private:
    static constexpr std::uint32_t kNoRow = ~0U;

    /// A source row as ink.
    struct Line {
        std::uint32_t row = kNoRow;
        bool widened = false;
        InkRows narrow{};
        InkRows wide{};
    };

    Line& separate(std::uint32_t source_row);
    void screen_between(Line& above, Line* below, ScreenRows rows, std::size_t ink_bytes);

    std::shared_ptr<const Page> page_;
    std::unique_ptr<RowReader> reader_;
    std::size_t chunks_;
    io::Memory buffers_;
    std::array<Line, 2> lines_;  // For even and odd source rows.
};

}  // namespace pressfeed::rip
