#pragma once
#include <array>
#include <optional>
#include <vector>

#include "rip/source/image.h"

namespace pressfeed::rip {

struct Samples;

/// Picks, orders and inverts the samples of 8- or 16-bit pixels, and flattens their colours onto paper.
class Arranger {
public:
    static constexpr std::size_t kSlackBytes = 1024;

    static std::optional<Arranger> if_needed(const Samples& stored, const Image& image);
    void arrange(const std::uint8_t* in, std::size_t pixels, std::uint8_t* out) const;

    /// A step takes as many pixels as give 8 output samples, or one pixel in several groups of 8. Each
    /// sample is widened to a 16-bit lane from whichever 16-byte window of the input it lies in.
    struct Window {
        std::array<std::uint8_t, 16> values;
        std::array<std::uint8_t, 16> alphas;
    };
    struct Group {
        std::vector<Window> windows;
        std::array<std::uint16_t, 8> opaque{};  // All ones in the lanes that alpha does not touch.
        std::array<std::uint16_t, 8> paper{};
        std::array<std::uint16_t, 8> flip{};
    };
    struct Steps {
        std::vector<Group> groups;
        std::size_t in_bytes = 0;
        std::size_t out_bytes = 0;
        bool deep = false;
        bool flattens = false;
        bool premultiplied = false;
    };

private:
    Steps steps_;
    std::size_t pixel_bytes_ = 0;
    bool only_inverts_ = false;
};

}  // namespace pressfeed::rip
