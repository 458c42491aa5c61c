#include <png.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <string_view>

#include "io/error.h"
#include "rip/colour/profile.h"
#include "rip/source/decoder.h"
#include "rip/source/samples.h"

namespace pressfeed::rip {
namespace {

/// libpng's state with our input and error handling. Errors leave it as exceptions.
struct Libpng {
    explicit Libpng(File input)
        : file(std::move(input)),
          png(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, throw_message, note_warning)),
          info(png_create_info_struct(png)) {
        if (info == nullptr) throw std::bad_alloc();
        png_set_read_fn(png, this, read);
        png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
        png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // We apply our own.
        png_set_chunk_malloc_max(png, 64 << 20);
    }
    Libpng(const Libpng&) = delete;
    Libpng& operator=(const Libpng&) = delete;
    ~Libpng() { png_destroy_read_struct(&png, &info, nullptr); }

    [[noreturn]] static void throw_message(png_structp /*png*/, const char* text) {
        io::fail("damaged PNG: {}", text);
    }

    static void note_warning(png_structp png, const char* text) {
        if (!std::string_view(text).starts_with("iCCP")) return;
        static_cast<Libpng*>(png_get_error_ptr(png))->profile_complaint = text;
    }

    static void read(png_structp png, png_bytep out, std::size_t bytes) {
        auto& self = *static_cast<Libpng*>(png_get_io_ptr(png));
        self.file->read(self.offset, {out, bytes});
        self.offset += bytes;
    }

    File file;
    std::uint64_t offset = 0;
    std::string profile_complaint;
    png_structp png;
    png_infop info;
};

/// Reads the header, and asks for samples as Samples can describe them.
void start_reading(Libpng& lib) {
    png_read_info(lib.png, lib.info);
    const bool palette = png_get_color_type(lib.png, lib.info) == PNG_COLOR_TYPE_PALETTE;
    if (!palette && png_get_valid(lib.png, lib.info, PNG_INFO_tRNS) != 0) png_set_tRNS_to_alpha(lib.png);
    if (std::endian::native == std::endian::little) png_set_swap(lib.png);
    if (palette) {
        png_set_packing(lib.png);
    } else {
        png_set_expand_gray_1_2_4_to_8(lib.png);
    }
}

/// The seven passes of an interlaced image lie one after another in the file. Each gets a reader of its
/// own, so that rows can be put together from the top. That decodes the file twice, and holds none of it.
class Passes {
public:
    Passes(const File& file, Size size, std::size_t pixel_bytes)
        : width_(size.width), pixel_bytes_(pixel_bytes), part_(size.width * pixel_bytes) {
        std::size_t rows_before = 0;
        for (int pass = 0; pass < PNG_INTERLACE_ADAM7_PASSES; ++pass) {
            if (PNG_PASS_COLS(size.width, pass) == 0 || PNG_PASS_ROWS(size.height, pass) == 0) continue;
            Libpng& lib = readers_.try_emplace(pass, file).first->second;
            start_reading(lib);
            for (std::size_t row = 0; row < rows_before; ++row) png_read_row(lib.png, nullptr, nullptr);
            rows_before += PNG_PASS_ROWS(size.height, pass);
        }
    }

    void read(std::uint32_t y, std::uint8_t* out) {
        for (const auto& [pass, lib] : readers_) {
            if (PNG_ROW_IN_INTERLACE_PASS(y, pass) == 0) continue;
            const bool whole_row = PNG_PASS_COL_SHIFT(pass) == 0;
            png_read_row(lib.png, whole_row ? out : part_.data(), nullptr);
            for (std::size_t x = 0; !whole_row && x < PNG_PASS_COLS(width_, pass); ++x)
                std::copy_n(&part_[x * pixel_bytes_], pixel_bytes_,
                            out + PNG_COL_FROM_PASS_COL(x, pass) * pixel_bytes_);
        }
    }

    [[nodiscard]] png_structp last() const { return readers_.rbegin()->second.png; }

private:
    std::uint32_t width_;
    std::size_t pixel_bytes_;
    std::vector<std::uint8_t> part_;
    std::map<int, Libpng> readers_;
};

class PngDecoder final : public Decoder {
public:
    explicit PngDecoder(const File& file) : lib_(file), png_(lib_.png), info_(lib_.info) {
        start_reading(lib_);
        image.coding =
            png_get_interlace_type(png_, info_) == PNG_INTERLACE_NONE ? Coding::png : Coding::interlaced_png;
        image.size = {png_get_image_width(png_, info_), png_get_image_height(png_, info_)};
        require_printable(image.size);
        const bool colour = (png_get_color_type(png_, info_) & PNG_COLOR_MASK_COLOR) != 0;
        image.space = colour ? ColourSpace::rgb : ColourSpace::grey;
        read_placement();
        read_colour();
        choose_samples();
    }

    void decode(std::uint32_t first_row, std::uint32_t rows, std::uint8_t* out) override {
        if (first_row == 0 && png_get_interlace_type(png_, info_) != PNG_INTERLACE_NONE)
            passes_.emplace(lib_.file, image.size, png_get_rowbytes(png_, info_) / image.size.width);
        for (std::uint32_t y = first_row; y < first_row + rows; ++y, out += image.row_bytes()) {
            std::uint8_t* stored = converter_->needed() ? stored_.data() : out;
            if (passes_) {
                passes_->read(y, stored);
            } else {
                png_read_row(png_, stored, nullptr);
            }
            if (converter_->needed()) converter_->convert(stored, out);
        }
        if (first_row + rows == image.size.height) png_read_end(passes_ ? passes_->last() : png_, nullptr);
    }

private:
    void read_placement() {
        png_bytep exif = nullptr;
        png_uint_32 size = 0;
        if (png_get_eXIf_1(png_, info_, &size, &exif) != 0) read_exif({exif, size}, image);
        png_uint_32 x = 0;
        png_uint_32 y = 0;
        int unit = 0;
        if (png_get_pHYs(png_, info_, &x, &y, &unit) == 0) return;
        if (unit != PNG_RESOLUTION_METER) return image.resolution.offer(x, y, 0);
        // The file holds whole pixels per metre, so 72 dpi is stored as 72.009.
        const auto dpi = [](double per_metre) {
            const double exact = per_metre * 0.0254;
            return std::abs(exact - std::round(exact)) < 0.0254 ? std::round(exact) : exact;
        };
        image.resolution.offer(dpi(x), dpi(y), 1);
    }

    // In the specification's order of precedence: a profile, the sRGB chunk, gamma and chromaticities.
    void read_colour() {
        png_charp profile_name = nullptr;
        png_bytep profile = nullptr;
        png_uint_32 size = 0;
        int compression = 0;
        if (png_get_iCCP(png_, info_, &profile_name, &compression, &profile, &size) != 0) {
            image.profile.assign(profile, profile + size);
            return;
        }
        // libpng drops a profile that it dislikes. One for another colour space is no loss.
        const std::string& complaint = lib_.profile_complaint;
        if (complaint.find("color space not permitted") != std::string::npos) {
            image.warnings.emplace_back("its ICC profile is for another colour space and was ignored");
        } else if (!complaint.empty() && complaint.find("sRGB") == std::string::npos) {
            io::fail("the embedded ICC profile is damaged: {}", complaint);
        }
        if (png_get_valid(png_, info_, PNG_INFO_sRGB) != 0) return;

        // Writers put these values on every sRGB image, so they mean sRGB and not a pure power curve.
        constexpr double kSrgbGamma = 0.45455;
        constexpr std::array kSrgb{0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06};
        double gamma = kSrgbGamma;
        std::array xy = kSrgb;
        png_get_gAMA(png_, info_, &gamma);
        const bool grey = image.space == ColourSpace::grey;
        if (!grey)
            png_get_cHRM(png_, info_, xy.data(), &xy[1], &xy[2], &xy[3], &xy[4], &xy[5], &xy[6], &xy[7]);
        const auto close = [](double a, double b) { return std::abs(a - b) < 0.005; };
        if (close(gamma, kSrgbGamma) && std::ranges::equal(xy, kSrgb, close)) return;
        image.profile = make_gamma_profile(1 / gamma, grey ? nullptr : &xy);
    }

    void choose_samples() {
        image.line_art = png_get_bit_depth(png_, info_) == 1;
        Samples samples;
        if (png_get_color_type(png_, info_) == PNG_COLOR_TYPE_PALETTE) read_palette(samples);
        png_read_update_info(png_, info_);
        samples.bits = png_get_bit_depth(png_, info_);
        samples.per_pixel = png_get_channels(png_, info_);
        samples.take_colours(image.space);
        if ((png_get_color_type(png_, info_) & PNG_COLOR_MASK_ALPHA) != 0)
            samples.alpha = samples.per_pixel - 1;
        stored_.resize(samples.row_bytes(image.size.width) + Arranger::kSlackBytes);
        converter_.emplace(std::move(samples), image);
    }

    void read_palette(Samples& samples) {
        png_colorp colours = nullptr;
        png_bytep alphas = nullptr;
        int colour_count = 0;
        int alpha_count = 0;
        png_get_PLTE(png_, info_, &colours, &colour_count);
        png_get_tRNS(png_, info_, &alphas, &alpha_count, nullptr);
        samples.palette.assign(256, {0, 0, 0, 255});
        for (int i = 0; i < colour_count; ++i) {
            samples.palette[i] = {colours[i].red, colours[i].green, colours[i].blue, 255};
        }
        for (int i = 0; i < alpha_count; ++i) samples.palette[i][3] = alphas[i];
    }

    Libpng lib_;
    png_structp png_;
    png_infop info_;
    std::optional<SampleConverter> converter_;
    std::optional<Passes> passes_;
    std::vector<std::uint8_t> stored_;  // A row as libpng gives it.
};

}  // namespace

std::unique_ptr<Decoder> open_png(const File& file) { return std::make_unique<PngDecoder>(file); }

}  // namespace pressfeed::rip
