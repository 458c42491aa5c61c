#pragma once
#include <exception>
#include <optional>

#include "io/memory/memory.h"
#include "rip/document/strip.h"
#include "rip/interpreter/booklet.h"
#include "rip/interpreter/ghostscript.h"

namespace pressfeed::rip::interpreter {

/// Says which rows of an interpreted page to draw, and takes them.
class RowTaker {
public:
    struct Rows {
        std::uint32_t first = 0;
        std::uint32_t end = 0;  // Within one strip. With no rows, the page is finished.
    };

    virtual ~RowTaker() = default;
    /// Called when the rows that it asked for before have all been taken.
    virtual Rows wanted() = 0;
    virtual void take(std::uint8_t* row) = 0;
};

/// Ghostscript, which interprets a page once into a list and draws any of its bands from
/// that.
class Rasteriser {
public:
    Rasteriser(const document::Request::Colour& colour, std::string scratch);

    struct Task {
        const document::Drawing& drawing;
        const Booklet::Page& page;
        /// One bit a pixel, and every paint black, whatever the drawing's depth.
        bool silhouette = false;
    };

    void open(const std::string& booklet);
    /// Throws if the page is damaged, before any row is taken. The rasteriser is of no more use then.
    void draw(const Task& task, RowTaker& taker);
    /// The fonts that Ghostscript did not find in the page that it is drawing, each with the one it took.
    [[nodiscard]] const std::vector<std::pair<std::string, std::string>>& stand_ins() const {
        return stand_ins_;
    }
    [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

private:
    void use_device(const Task& task, const StripFormat& format);
    void judge_messages();
    void take_bitmap();
    void copy_rows(std::size_t pixel_bytes);
    RowTaker::Rows next_rows();
    [[nodiscard]] std::vector<std::string> options(const document::Request::Colour& colour) const;

    std::string scratch_;
    std::uint32_t intent_;
    std::vector<std::pair<std::string, std::string>> stand_ins_;
    std::vector<std::string> warnings_;

    struct Device {
        std::string name;                // In PostScript.
        std::uint8_t* bitmap = nullptr;  // If it has no list, and draws at once.
        std::size_t stride = 0;
        std::pair<int, int> size;
    };
    std::map<std::string, Device> devices_;  // By the program that made them.
    Device* device_ = nullptr;
    bool wants_bitmap_ = false;

    // While a page is drawn.
    RowTaker* taker_ = nullptr;
    std::pair<int, int> size_;
    io::Memory buffer_;
    std::size_t stride_ = 0;
    RowTaker::Rows left_;
    std::uint32_t drawn_ = 0;
    std::exception_ptr error_;
    Ghostscript ghostscript_;  // Last, since it calls back until it is gone.

    friend struct DisplayCalls;
};

}  // namespace pressfeed::rip::interpreter
