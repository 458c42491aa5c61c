#pragma once
#include <memory>

#include "rip/layout/kept_sheet.h"

namespace pressfeed::rip {

struct Layer {
    std::shared_ptr<const Page> page;
    std::shared_ptr<KeptSheet> kept = nullptr;  // If other sheets have it too.
};

/// What is printed on one sheet. Screening looks at no neighbouring pixel, so an overlay's drops can replace
/// the backdrop's one for one, and the result is that of screening both together.
struct Sheet {
    Layer backdrop;
    std::shared_ptr<const Page> overlay = nullptr;
    Layer blackened = {};  // The backdrop under solid black, if the overlay overprints that.
};

/// One thread's way from a sheet's layers to each nozzle's drops, a few rows at a time. A row's bytes depend
/// on the sheet alone, not on which rows were asked for before or with it.
class Renderer {
public:
    /// Only the planes of `inks` are written.
    explicit Renderer(Sheet sheet, InkSet inks = InkSet().set());
    ~Renderer();

    /// Writes `rows` rows of each ink's plane.
    void render(std::uint32_t first_row, std::uint32_t rows, const Planes& out);

private:
    class Stack;

    Sheet sheet_;
    InkSet inks_;
    InkSet used_;
    std::vector<std::unique_ptr<Stack>> stacks_;
};

}  // namespace pressfeed::rip
