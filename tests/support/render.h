#pragma once
#include "rip/renderer.h"
#include "tests/support/images.h"

namespace pressfeed::test {

constexpr int kInkCount = 4;
constexpr int kBlack = 3;

/// The built-in printer at `bits`.
rip::Settings printer(int bits);
std::shared_ptr<rip::Source> open_source(const std::string& path);
/// Every row of an image, as the pipeline gets it.
ByteVector read_pixels(const std::string& path);

/// For each ink, a drop code for each pixel.
using Drops = std::vector<ByteVector>;

std::shared_ptr<rip::Page> make_page(const std::string& path, rip::Size printed,
                                     const rip::Settings& settings);

/// Renders in bands of `band_rows`, the last band first.
Drops render(const std::shared_ptr<const rip::Page>& page, std::uint32_t band_rows);
Drops render(const Picture& picture, rip::Size printed, const rip::Settings& settings);

/// A code for each pixel. Throws if a row's padding has ink.
ByteVector unpack(const ByteVector& packed, std::size_t width, int bits);
double share_of(const ByteVector& codes, int code);
double mean(const ByteVector& values);
double mean_difference(const ByteVector& a, const ByteVector& b);

/// Calls `check` with the kernels on each instruction set in turn.
void on_every_target(const std::function<void(const std::string& name)>& check);

}  // namespace pressfeed::test
