#pragma once
#include <memory>

#include "rip/page.h"

namespace pressfeed::rip {

/// One thread's way from a page's source rows to packed drops: colour, scale, screen and pack, a row at
/// a time. A row's bytes depend on the page alone, not on which rows were asked for before or with it.
class Renderer {
public:
    using Planes = std::array<io::RowsOut, kMaxInks>;

    explicit Renderer(std::shared_ptr<const Page> page);
    ~Renderer();

    /// Writes `rows` rows of each ink's plane. Allocates nothing.
    void render(std::uint32_t first_row, std::uint32_t rows, const Planes& out);

private:
    class Lane;

    std::shared_ptr<const Page> page_;
    std::vector<std::unique_ptr<Lane>> lanes_;
};

}  // namespace pressfeed::rip
