#pragma once
#include <vector>

#include "io/memory/memory.h"
#include "rip/tone.h"

namespace pressfeed::rip {

/// The last few rows that a stage has made, each with a row of tones for some inks. A row is padded to
/// whole chunks, and has a margin on both sides for filters.
class Lines {
public:
    static constexpr std::size_t kMargin = 32;

    struct Line {
        std::int64_t row = -1;
        InkRows inks{};
    };

    Lines(std::size_t count, InkSet inks, std::size_t width) : lines_(count) {
        const std::size_t stride = kMargin + io::round_up(width, kChunkPixels) + 2 * kMargin;
        memory_ = io::Memory((count * inks.count() + 1) * stride * sizeof(Tone));
        Tone* next = memory_.as<Tone>() + kMargin;
        for (Line& line : lines_) {
            for (std::size_t ink = 0; ink < kMaxInks; ++ink) {
                if (inks[ink]) line.inks[ink] = std::exchange(next, next + stride);
            }
        }
    }

    /// The place of a row, whatever it holds now.
    Line& place(std::uint32_t row) { return lines_[row % lines_.size()]; }

    /// Has `make` fill the row's place, unless the row is there.
    template <typename Make>
    const InkRows& get(std::uint32_t row, Make make) {
        Line& line = place(row);
        if (line.row != row) {
            line.row = -1;  // In case it throws.
            make(line.inks);
            line.row = row;
        }
        return line.inks;
    }

private:
    io::Memory memory_;
    std::vector<Line> lines_;
};

/// One thread's rows of tones at source resolution. Their first and last tones are repeated into the margins.
class ToneRows {
public:
    /// How many neighbouring rows stay valid at once.
    static constexpr std::size_t kKept = 8;

    virtual ~ToneRows() = default;
    virtual const InkRows& row(std::uint32_t y) = 0;

protected:
    static void repeat_ends(Tone* row, std::size_t width) {
        for (std::ptrdiff_t i = 1; row != nullptr && i <= 4; ++i) {
            row[-i] = row[0];
            row[width - 1 + i] = row[width - 1];
        }
    }
};

}  // namespace pressfeed::rip
