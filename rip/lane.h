#pragma once
#include <bit>
#include <memory>

#include "rip/page.h"

namespace pressfeed::rip {

using Planes = std::array<io::RowsOut, kMaxInks>;

/// More rows than this at once would push their thresholds out of the L1 cache.
constexpr std::size_t kMaxRowsAtOnce = 8;

template <typename Action>
void each_ink(InkSet inks, Action action) {
    for (std::uint64_t rest = inks.to_ullong(); rest != 0; rest &= rest - 1)
        action(static_cast<std::size_t>(std::countr_zero(rest)));
}

/// One thread's way from an image's rows to packed rows of its sheet, for inks that print the same row at
/// once: colour, scale, screen and pack.
class Lane {
public:
    /// An `overlay` writes nothing where its source has no marks.
    Lane(const Page& page, InkSet inks, bool overlay = false);

    /// Writes at least one row from `y` on, and at most `most` or kMaxRowsAtOnce, and returns how many.
    /// `slot` is where they will end up.
    std::uint32_t render(std::int64_t y, std::uint32_t most, const Planes& out, const Planes& slot);
    /// For an overlay: what the rows from `y` on hide, which is the same for all that render() gives at once.
    /// Null for rows outside the image.
    const RowReader::Cover* cover(std::int64_t y);
    void rest() { reader_->rest(); }

private:
    /// Rows of the sheet that lie between the same two source rows, or are all blank.
    struct Group {
        std::uint32_t rows = 0;
        bool blank = true;
        std::uint32_t source_row = 0;
        std::array<Tone, kMaxRowsAtOnce> weights{};
    };

    /// A source row, which is widened piece by piece if `narrow` is set.
    struct Widening {
        const InkRows* narrow = nullptr;
        const InkRows* wide = nullptr;
    };

    [[nodiscard]] Group group_at(std::int64_t y, std::uint32_t most) const;
    void find_chunks(const Group& group);
    void clear(InkSet inks, const Planes& out, std::uint32_t first, std::uint32_t rows) const;
    Widening fetch(std::int64_t row);
    [[nodiscard]] const Tone* widen(const Widening& row, std::size_t ink, std::size_t first,
                                    std::size_t count) const;
    [[nodiscard]] const Tone* gains(std::size_t ink, std::size_t first) const;
    void screen_linear(const Group& group, std::uint32_t y, const Planes& out, const Planes& slot);
    void screen_cubic(const Group& group, std::uint32_t y, const Planes& out, const Planes& slot);

    const Page& page_;
    const Settings& settings_;
    const bool overlay_;
    const bool by_marks_;
    const bool cubic_;
    const InkSet printed_;
    const InkSet empty_;
    const InkSet widened_;
    const std::uint32_t sheet_width_;
    const std::uint32_t height_;  // Of narrow_.
    Stretches chunks_;            // Those of the sheet that are screened.
    std::unique_ptr<RowReader> reader_;
    std::unique_ptr<ToneRows> narrow_;
    const bool forgets_;  // Then wide_ holds just the piece of one ink that is being screened.
    Lines wide_;
    Lines blended_;
};

}  // namespace pressfeed::rip
