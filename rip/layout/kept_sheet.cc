#include "rip/layout/kept_sheet.h"

#include <cstring>

namespace pressfeed::rip {

KeptSheet::KeptSheet(const Settings& settings, Size sheet)
    : height_(sheet.height),
      memory_(bytes_for(settings, sheet)),
      blocks_(io::divide_up(sheet.height, kBlockRows)) {
    std::uint8_t* next = memory_.data();
    for (std::size_t ink = 0; ink < settings.inks.size(); ++ink) {
        planes_[ink] = {next,
                        static_cast<std::ptrdiff_t>(packed_bytes(sheet.width, settings.inks[ink].bits))};
        next = planes_[ink].row(sheet.height);
    }
}

std::uint64_t KeptSheet::bytes_for(const Settings& settings, Size sheet) {
    std::uint64_t bytes = 0;
    for (const Ink& ink : settings.inks) bytes += packed_bytes(sheet.width, ink.bits) * sheet.height;
    return bytes;
}

std::uint32_t KeptSheet::copy(InkSet inks, std::int64_t y, std::uint32_t most, const Planes& out,
                              const std::function<Lane&()>& lane) {
    if (y < 0 || y >= height_) return lane().render(y, 1, out, out);
    const std::uint32_t first = y - y % kBlockRows;
    const std::uint32_t end = std::min(first + kBlockRows, height_);
    Block& block = blocks_[y / kBlockRows];
    std::unique_lock lock(block.making);
    // Sheets differ only in inks that the backdrop leaves empty, as they are here already.
    for (std::uint32_t row = first; (block.made & inks).none() && row < end;) {
        Planes rest{};
        each_ink(inks, [&](std::size_t ink) { rest[ink] = planes_[ink].from(row, 0); });
        row += lane().render(row, end - row, rest, rest);
        if (row == end) lane().rest();  // Another thread may hold the next block, and wait for this reader.
    }
    block.made |= inks;
    lock.unlock();

    const std::uint32_t rows = std::min<std::uint32_t>(most, end - y);
    each_ink(inks, [&](std::size_t ink) {
        const std::size_t bytes = planes_[ink].stride;
        const std::size_t at_once = out[ink].stride == planes_[ink].stride ? rows : 1;
        for (std::size_t i = 0; i < rows; i += at_once)
            std::memcpy(out[ink].row(i), planes_[ink].row(y + i), at_once * bytes);
    });
    return rows;
}

}  // namespace pressfeed::rip
