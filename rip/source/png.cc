#include <png.h>

#include <bit>
#include <cmath>
#include <string_view>

#include "io/error.h"
#include "io/memory/memory.h"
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
        png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // open_decoder applies ours.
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

class PngDecoder final : public Decoder {
public:
    explicit PngDecoder(const File& file) : lib_(file), png_(lib_.png), info_(lib_.info) {
        png_read_info(png_, info_);
        image.size = {png_get_image_width(png_, info_), png_get_image_height(png_, info_)};
        const bool colour = (png_get_color_type(png_, info_) & PNG_COLOR_MASK_COLOR) != 0;
        image.space = colour ? ColourSpace::rgb : ColourSpace::grey;
        read_placement();
        read_colour();
        choose_samples();
        interlaced_ = png_get_interlace_type(png_, info_) != PNG_INTERLACE_NONE;
        if (interlaced_) require_holdable(stored_bytes() * image.size.height, "an interlaced PNG");
    }

    void decode(std::uint32_t first_row, std::uint32_t rows, std::uint8_t* out) override {
        if (first_row == 0) start();
        const bool in_place = !interlaced_ && samples_.plain(image.space);
        for (std::uint32_t y = first_row; y < first_row + rows; ++y, out += image.row_bytes()) {
            std::uint8_t* stored = in_place ? out : stored_.data() + (interlaced_ ? y * stored_bytes() : 0);
            if (!interlaced_) png_read_row(png_, stored, nullptr);
            if (!in_place) samples_.convert(stored, image, out);
        }
        if (first_row + rows == image.size.height) png_read_end(png_, nullptr);
    }

private:
    [[nodiscard]] std::size_t stored_bytes() const { return samples_.row_bytes(image.size.width); }

    void start() {
        const int passes = png_set_interlace_handling(png_);
        png_read_update_info(png_, info_);
        stored_ = io::Memory(stored_bytes() * (interlaced_ ? image.size.height : 1));
        for (int pass = 0; interlaced_ && pass < passes; ++pass) {
            for (std::size_t y = 0; y < image.size.height; ++y) {
                png_read_row(png_, stored_.data() + y * stored_bytes(), nullptr);
            }
        }
    }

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
        samples_.bits = png_get_bit_depth(png_, info_);
        samples_.per_pixel = png_get_channels(png_, info_);
        image.line_art = samples_.bits == 1;
        if (png_get_color_type(png_, info_) == PNG_COLOR_TYPE_PALETTE) {
            read_palette();
        } else if (png_get_valid(png_, info_, PNG_INFO_tRNS) != 0) {
            png_set_tRNS_to_alpha(png_);  // This also widens samples to 8 bits.
            samples_.bits = std::max(samples_.bits, 8);
            ++samples_.per_pixel;
        }
        if (samples_.bits == 16 && std::endian::native == std::endian::little) png_set_swap(png_);
        samples_.describe(image);
    }

    void read_palette() {
        png_colorp colours = nullptr;
        png_bytep alphas = nullptr;
        int colour_count = 0;
        int alpha_count = 0;
        png_get_PLTE(png_, info_, &colours, &colour_count);
        png_get_tRNS(png_, info_, &alphas, &alpha_count, nullptr);
        samples_.palette.assign(256, {0, 0, 0, 255});
        for (int i = 0; i < colour_count; ++i) {
            samples_.palette[i] = {colours[i].red, colours[i].green, colours[i].blue, 255};
        }
        for (int i = 0; i < alpha_count; ++i) samples_.palette[i][3] = alphas[i];
    }

    Libpng lib_;
    png_structp png_;
    png_infop info_;
    Samples samples_;
    bool interlaced_ = false;
    io::Memory stored_;  // One row as the file has it, or all of them if it is interlaced.
};

}  // namespace

std::unique_ptr<Decoder> open_png(const File& file) { return std::make_unique<PngDecoder>(file); }

}  // namespace pressfeed::rip
