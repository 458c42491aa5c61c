#include "rip/interpreter/rasteriser.h"

#include <fmt/format.h>
#include <ghostscript/gdevdsp.h>

#include <cstring>
#include <fstream>

#include "io/error.h"
#include "rip/interpreter/page_writer.h"

namespace pressfeed::rip::interpreter {
namespace {

// Rows are copied out of a band in pieces that stay in the L2 cache.
constexpr std::size_t kPieceBytes = 256 << 10;

// Errors that Ghostscript reports of files that every reader draws alike.
constexpr std::array kHarmless{
    "missing white space after number", "stream inherited a resource",
    "Image has both ImageMask",         "Group attributes dictionary is missing /CS",
    "missing a required /Type key",     "object lacks a required Subtype"};

// And its warnings that something was left out.
constexpr std::array kHarmful{
    "recoverable image error", "error in shading",    "error in pattern",
    "error in Mask",           "error in annotation", "error in group definition",
    "stack underflow",         "typecheck error",     "failed to create ICC profile link"};

std::string store(const std::string& path, const std::string& bytes) {
    if (!(std::ofstream(path, std::ios::binary) << bytes << std::flush))
        io::fail_system("cannot write a profile in the scratch folder");
    return path;
}

}  // namespace

struct DisplayCalls {
    static int ignore(void* /*handle*/, void* /*device*/) { return 0; }

    static int size(void* handle, void* /*device*/, int width, int height, int /*raster*/,
                    unsigned /*format*/, unsigned char* /*image*/) {
        static_cast<Rasteriser*>(handle)->device_size_ = {width, height};
        return 0;
    }

    // No exception may pass through Ghostscript.
    static int rectangle(void* handle, void* /*device*/, void** memory, int* origin_x, int* origin_y,
                         int* raster, int* plane_raster, int* x, int* y, int* width, int* height) {
        Rasteriser& self = *static_cast<Rasteriser*>(handle);
        RowTaker::Rows rows;
        try {
            rows = self.next_rows();
        } catch (...) {
            self.error_ = std::current_exception();
        }
        *memory = self.buffer_.data();
        *origin_x = *origin_y = *x = *plane_raster = 0;
        *raster = static_cast<int>(self.stride_);
        *y = static_cast<int>(rows.first);
        *width = self.size_.first;
        *height = static_cast<int>(rows.end - rows.first);
        return 0;
    }

    // Refusing memory for the whole page is how a caller asks for bands.
    static inline display_callback table{sizeof(display_callback),
                                         DISPLAY_VERSION_MAJOR,
                                         DISPLAY_VERSION_MINOR,
                                         ignore,
                                         ignore,
                                         ignore,
                                         [](void*, void*, int, int, int, unsigned) { return 0; },
                                         size,
                                         ignore,
                                         [](void*, void*, int, int) { return 0; },
                                         nullptr,
                                         [](void*, void*, std::size_t) -> void* { return nullptr; },
                                         [](void*, void*, void*) { return 0; },
                                         nullptr,
                                         nullptr,
                                         rectangle};
};

Rasteriser::Rasteriser(const Request::Colour& colour, std::string scratch)
    : scratch_(std::move(scratch)),
      intent_(colour.intent()),
      ghostscript_(options(colour), scratch_, &DisplayCalls::table, this) {}

std::vector<std::string> Rasteriser::options(const Request::Colour& colour) const {
    std::vector<std::string> words{"-dNODISPLAY",
                                   "-sDefaultCMYKProfile=" + store(scratch_ + "/cmyk.icc", colour.cmyk())};
    if (!colour.rgb().empty())
        words.push_back("-sDefaultRGBProfile=" + store(scratch_ + "/rgb.icc", colour.rgb()));
    return words;
}

void Rasteriser::draw(const Task& task, RowTaker& taker) {
    const Drawing& drawing = task.drawing;
    const StripFormat format(drawing);
    const bool bits = task.silhouette || drawing.depth() == BLACK;
    const bool colour = !bits && drawing.depth() == COLOUR;
    taker_ = &taker;
    size_ = {format.width, format.height};
    left_ = {};
    drawn_ = 0;
    stride_ =
        bits ? io::round_up(format.row_bytes / format.pixel_bytes / 8, io::kCacheLine) : format.row_bytes;
    if (buffer_.bytes().size() < kPieceBytes + 3 * stride_) buffer_ = io::Memory(kPieceBytes + 3 * stride_);

    const int pixels =
        colour ? int{DISPLAY_COLORS_CMYK} | DISPLAY_DEPTH_8 : int{DISPLAY_COLORS_GRAY} | DISPLAY_DEPTH_8;
    const std::string kind =
        task.spot_planes > 0
            ? fmt::format("/PageSpotColors {} /SeparationColorNames [{}] /MaxBitmap 0 /psdcmyk",
                          task.spot_planes,
                          fmt::join(kPlaneNames.begin(), kPlaneNames.begin() + task.spot_planes, ""))
            : fmt::format("/DisplayFormat {} /display",
                          bits ? int{DISPLAY_COLORS_NATIVE} | DISPLAY_DEPTH_1 : pixels);
    // Each page has a new device: an open one keeps its bands and spots when only its parameters change.
    std::string program = fmt::format(
        "save mark /HWResolution [{} {}] /HWSize [{} {}] /BandHeight {} /BufferSpace {} "
        "/PageUsesTransparency {} {} "
        "findprotodevice copydevice putdeviceprops setdevice mark ",
        drawing.x_dpi(), drawing.y_dpi(), format.width, format.height, format.rows,
        (8 << 20) + stride_ * format.rows + 2048 * std::size_t{format.strips}, task.transparency, kind);
    // A device takes a profile only once it is open. Without colour management, K is grey as it stands.
    program += colour ? fmt::format("/OutputICCProfile {} /KPreserve 1", literal(scratch_ + "/cmyk.icc"))
                      : "/UseFastColor true";
    if (intent_ != 1) program += fmt::format(" /RenderIntent {}", intent_);
    program += " currentdevice putdeviceprops pop ";
    if (task.silhouette) program += "{pop 0} settransfer";
    if (!task.silhouette && drawing.on_ink())
        program +=
            fmt::format("gsave {} clippath fill grestore", colour ? "1 1 1 1 setcmykcolor" : "0 setgray");
    // The PDF is closed before the page is shown, because its errors are reported only then.
    program += fmt::format(
        " [{}] setmatrix << /PDFSTOPONERROR true /Printed true /NONATIVEFONTMAP true >> .PDFInit {} (r) file "
        "2 copy exch .PDFStream 1 index 0 .PDFDrawPage exch .PDFClose closefile flush",
        fmt::join(drawing.matrix(), " "), literal(task.path));
    ghostscript_.run(program);
    judge_messages();
    task.spot_planes > 0 ? copy_rows(4 + task.spot_planes) : ghostscript_.run("showpage");
    if (error_) std::rethrow_exception(error_);
    ghostscript_.run("nulldevice restore");
}

// The display device has a format for spots, but in it CMYK knocks them out instead of overprinting.
void Rasteriser::copy_rows(std::size_t pixel_bytes) {
    const std::size_t row_bytes = size_.first * pixel_bytes;
    std::uint8_t* packed = buffer_.data() + stride_;
    ghostscript_.run(fmt::format("/line {} string def", row_bytes));
    for (RowTaker::Rows rows = taker_->wanted(); rows.first < rows.end; rows = taker_->wanted()) {
        for (std::uint32_t y = rows.first; y < rows.end; ++y) {
            ghostscript_.run_into(fmt::format("currentdevice {} line copyscanlines print flush", y),
                                  {packed, row_bytes});
            for (std::size_t x = 0; x < row_bytes / pixel_bytes; ++x) {
                std::uint64_t pixel = 0;
                std::memcpy(&pixel, packed + x * pixel_bytes, sizeof pixel);
                buffer_.as<std::uint64_t>()[x] = pixel & ~std::uint64_t{0} >> (64 - 8 * pixel_bytes);
            }
            taker_->take(buffer_.data());
        }
    }
}

void Rasteriser::judge_messages() {
    stand_ins_.clear();
    warnings_.clear();
    bool errors = false;
    for (const std::string& line : ghostscript_.take_messages()) {
        if (line.starts_with("The following")) errors = line.find("errors") != std::string::npos;
        const auto says = [&](const char* text) { return line.find(text) != std::string::npos; };
        if (line.starts_with('\t') &&
            (errors ? std::ranges::none_of(kHarmless, says) : std::ranges::any_of(kHarmful, says)))
            io::fail("it is damaged, and Ghostscript reports: {}", line.substr(1));
        if (says("bad ICC")) warnings_.emplace_back("a damaged ICC profile was ignored");
        // "Loading font NAME (or substitute) from PATH"
        if (!line.starts_with("Loading ")) continue;
        const std::size_t name = line.find(' ', 8) + 1;
        const std::size_t end = std::min(line.find(" (or substitute)"), line.find(" substitute from"));
        stand_ins_.emplace_back(line.substr(name, end - name), line.substr(line.rfind('/') + 1));
    }
}

RowTaker::Rows Rasteriser::next_rows() {
    if (device_size_ != size_)
        io::fail("Ghostscript made a page of {} x {} pixels", device_size_.first, device_size_.second);
    for (std::uint32_t row = 0; row < drawn_; ++row) taker_->take(buffer_.data() + row * stride_);
    if (left_.first == left_.end) left_ = taker_->wanted();
    drawn_ = std::min<std::size_t>(left_.end - left_.first, std::max<std::size_t>(kPieceBytes / stride_, 1));
    left_.first += drawn_;
    return {left_.first - drawn_, left_.first};
}

}  // namespace pressfeed::rip::interpreter
