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

// A page of one bit is drawn whole up to this size, which is quicker than through a list.
constexpr std::size_t kMostBitmapBytes = 40 << 20;
constexpr std::size_t kMostDevices = 5;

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

    static int size(void* handle, void* /*device*/, int width, int height, int raster, unsigned /*format*/,
                    unsigned char* image) {
        Rasteriser::Device& device = *static_cast<Rasteriser*>(handle)->device_;
        device = {device.name, image, static_cast<std::size_t>(raster), {width, height}};
        return 0;
    }

    // Refusing memory for the whole page is how a caller asks for bands.
    static void* allocate(void* handle, void* /*device*/, std::size_t bytes) {
        return static_cast<Rasteriser*>(handle)->wants_bitmap_ ? std::malloc(bytes) : nullptr;
    }

    static int release(void* /*handle*/, void* /*device*/, void* memory) {
        std::free(memory);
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
                                         allocate,
                                         release,
                                         nullptr,
                                         nullptr,
                                         rectangle};
};

Rasteriser::Rasteriser(const Request::Colour& colour, std::string scratch)
    : scratch_(std::move(scratch)),
      intent_(colour.intent()),
      ghostscript_(options(colour), scratch_, &DisplayCalls::table, this) {
    ghostscript_.run("/devices 9 dict def");
}

std::vector<std::string> Rasteriser::options(const Request::Colour& colour) const {
    std::vector<std::string> words{"-dNODISPLAY",
                                   "-sDefaultCMYKProfile=" + store(scratch_ + "/cmyk.icc", colour.cmyk())};
    if (!colour.rgb().empty())
        words.push_back("-sDefaultRGBProfile=" + store(scratch_ + "/rgb.icc", colour.rgb()));
    return words;
}

void Rasteriser::open(const std::string& booklet) {
    // Errors are otherwise told only when the file is closed.
    ghostscript_.run(
        fmt::format("/pdf where {{pop pdf .PDFClose input closefile}} if /input {} (r) file def /pdf << "
                    "/PDFSTOPONERROR true /Printed true "
                    "/NONATIVEFONTMAP true /VerboseErrors true /VerboseWarnings true >> .PDFInit def input "
                    "pdf .PDFStream flush",
                    literal(booklet)));
    ghostscript_.take_messages();
}

// An open device keeps its bands and spots when only its parameters change, so each kind of page has one of
// its own.
void Rasteriser::use_device(const Task& task, const StripFormat& format) {
    const Drawing& drawing = task.drawing;
    const int spots = task.silhouette ? 0 : task.page.spot_planes;
    const bool bits = task.silhouette || drawing.depth() == BLACK;
    const bool colour = !bits && drawing.depth() == COLOUR;
    stride_ =
        bits ? io::round_up(format.row_bytes / format.pixel_bytes / 8, io::kCacheLine) : format.row_bytes;
    wants_bitmap_ = bits && stride_ * format.height <= kMostBitmapBytes;
    const int pixels =
        colour ? int{DISPLAY_COLORS_CMYK} | DISPLAY_DEPTH_8 : int{DISPLAY_COLORS_GRAY} | DISPLAY_DEPTH_8;
    const std::string kind =
        spots > 0 ? fmt::format("/PageSpotColors {} /SeparationColorNames [{}] /MaxBitmap 0 /psdcmyk", spots,
                                fmt::join(kPlaneNames.begin(), kPlaneNames.begin() + spots, ""))
                  : fmt::format("/DisplayFormat {} /display",
                                bits ? int{DISPLAY_COLORS_NATIVE} | DISPLAY_DEPTH_1 : pixels);
    std::string program = fmt::format(
        "mark /HWResolution [{} {}] /HWSize [{} {}] /BandHeight {} /BufferSpace {} /PageUsesTransparency {} "
        "{} "
        "findprotodevice copydevice putdeviceprops setdevice mark ",
        drawing.x_dpi(), drawing.y_dpi(), format.width, format.height, format.rows,
        (4 << 20) + stride_ * format.rows + 2048 * std::size_t{format.strips}, task.page.transparency, kind);
    // A device takes a profile only once it is open. Without colour management, K is grey as it stands.
    program += colour ? fmt::format("/OutputICCProfile {} /KPreserve 1", literal(scratch_ + "/cmyk.icc"))
                      : "/UseFastColor true";
    if (intent_ != 1) program += fmt::format(" /RenderIntent {}", intent_);

    program += " currentdevice putdeviceprops pop ";
    // A new device is erased only when something is painted, which must not undo our own filling.
    if (wants_bitmap_) program += "gsave 0 0 1 1 rectfill grestore";

    // One for spots is never shown, and so never ready for another page.
    if (spots > 0 || (!devices_.contains(program) && devices_.size() == kMostDevices)) {
        ghostscript_.run("nulldevice /devices 9 dict def 2 vmreclaim");
        devices_.clear();
    }
    const auto [entry, made] =
        devices_.try_emplace(program, Device{fmt::format("devices {}", devices_.size())});
    device_ = &entry->second;
    ghostscript_.run(made ? fmt::format("{} {} currentdevice put", program, device_->name)
                          : fmt::format("{} get setdevice", device_->name));
    if (spots == 0 && device_->size != size_)
        io::fail("Ghostscript made a page of {} x {} pixels", device_->size.first, device_->size.second);
}

void Rasteriser::draw(const Task& task, RowTaker& taker) {
    const Drawing& drawing = task.drawing;
    const StripFormat format(drawing);
    taker_ = &taker;
    size_ = {format.width, format.height};
    left_ = {};
    drawn_ = 0;
    use_device(task, format);
    if (buffer_.bytes().size() < kPieceBytes + 3 * stride_) buffer_ = io::Memory(kPieceBytes + 3 * stride_);

    const bool on_ink = drawing.on_ink() && !task.silhouette;
    std::string before = task.silhouette ? "{pop 0} settransfer" : "";
    // Ghostscript takes longer to fill a bitmap than to draw a page of text in it.
    if (device_->bitmap != nullptr) {
        std::memset(device_->bitmap, on_ink ? 0xff : 0, device_->stride * format.height);
    } else if (on_ink) {
        before = fmt::format("gsave {} clippath fill grestore",
                             drawing.depth() == COLOUR ? "1 1 1 1 setcmykcolor" : "0 setgray");
    }
    ghostscript_.run(fmt::format("gsave {} [{}] setmatrix pdf {} .PDFDrawPage grestore flush", before,
                                 fmt::join(drawing.matrix(), " "), task.page.index));
    judge_messages();
    if (task.page.spot_planes > 0 && !task.silhouette) return copy_rows(4 + task.page.spot_planes);
    if (device_->bitmap != nullptr) return take_bitmap();
    ghostscript_.run("showpage");
    if (error_) std::rethrow_exception(error_);
}

void Rasteriser::take_bitmap() {
    for (RowTaker::Rows rows = taker_->wanted(); rows.first < rows.end; rows = taker_->wanted()) {
        for (std::size_t y = rows.first; y < rows.end; ++y)
            taker_->take(device_->bitmap + y * device_->stride);
    }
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
    for (const std::string& line : ghostscript_.take_messages()) {
        const auto says = [&](const char* text) { return line.find(text) != std::string::npos; };
        if (says("pdfi error") ? std::ranges::none_of(kHarmless, says)
                               : says("pdfi warning") && std::ranges::any_of(kHarmful, says))
            io::fail("it is damaged, and Ghostscript reports: {}", line.substr(line.find(" - ") + 3));
        if (says("bad ICC")) warnings_.emplace_back("a damaged ICC profile was ignored");
        // "Loading font NAME (or substitute) from PATH"
        if (!line.starts_with("Loading ")) continue;
        const std::size_t name = line.find(' ', 8) + 1;
        const std::size_t end = std::min(line.find(" (or substitute)"), line.find(" substitute from"));
        stand_ins_.emplace_back(line.substr(name, end - name), line.substr(line.rfind('/') + 1));
    }
}

RowTaker::Rows Rasteriser::next_rows() {
    for (std::uint32_t row = 0; row < drawn_; ++row) taker_->take(buffer_.data() + row * stride_);
    if (left_.first == left_.end) left_ = taker_->wanted();
    drawn_ = std::min<std::size_t>(left_.end - left_.first, std::max<std::size_t>(kPieceBytes / stride_, 1));
    left_.first += drawn_;
    return {left_.first - drawn_, left_.first};
}

}  // namespace pressfeed::rip::interpreter
