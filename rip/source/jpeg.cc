#include <cstdio>
// jpeglib.h needs <cstdio> before it, and jerror.h needs jpeglib.h.
#include <jpeglib.h>

#include <jerror.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>

#include "io/error.h"
#include "rip/source/decoder.h"
#include "rip/source/jpeg_store.h"
#include "rip/source/photoshop.h"

namespace pressfeed::rip {
namespace {

using namespace std::string_view_literals;

/// libjpeg's state with our input and error handling. Errors leave it as exceptions, after which the
/// library allows nothing but destruction.
struct Libjpeg : jpeg_decompress_struct {
    explicit Libjpeg(File input) : jpeg_decompress_struct{}, file(std::move(input)) {
        err = jpeg_std_error(&errors);
        errors.error_exit = throw_message;
        errors.emit_message = judge_warning;
        jpeg_create_decompress(this);
        source.init_source = source.term_source = [](j_decompress_ptr) {};
        source.fill_input_buffer = fill;
        source.skip_input_data = skip;
        source.resync_to_restart = jpeg_resync_to_restart;
        src = &source;
    }
    Libjpeg(const Libjpeg&) = delete;
    Libjpeg& operator=(const Libjpeg&) = delete;
    ~Libjpeg() { jpeg_destroy_decompress(this); }

    [[noreturn]] static void throw_message(j_common_ptr state) {
        std::array<char, JMSG_LENGTH_MAX> text{};
        state->err->format_message(state, text.data());
        io::fail("damaged or unsupported JPEG: {}", text.data());
    }

    // libjpeg paints damaged parts grey and merely warns, so every warning that can mean damage is fatal.
    static void judge_warning(j_common_ptr state, int level) {
        if (level >= 0) return;
        const int code = state->err->msg_code;
        if (code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL) return;
        const auto& self = *static_cast<Libjpeg*>(reinterpret_cast<j_decompress_ptr>(state));
        if (code == JWRN_EXTRANEOUS_DATA && self.is_padding(state->err->msg_parm.i[0])) return;
        throw_message(state);
    }

    // Cameras leave a few bytes or some zeros after a scan. Anything else means that the decoder lost its
    // place.
    [[nodiscard]] bool is_padding(std::size_t skipped) const {
        if (input_scan_number == 0 || skipped <= 8) return true;
        if (skipped > 4096) return false;
        std::vector<std::uint8_t> bytes(skipped - 8);
        file->read(offset - source.bytes_in_buffer - bytes.size(), bytes);
        return std::ranges::count(bytes, 0) == std::ssize(bytes);
    }

    static boolean fill(j_decompress_ptr state) {
        auto& self = *static_cast<Libjpeg*>(state);
        self.source.next_input_byte = self.buffer.data();
        self.source.bytes_in_buffer = self.file->read_some(self.offset, self.buffer);
        if (self.source.bytes_in_buffer == 0) io::fail("the file is truncated");
        self.offset += self.source.bytes_in_buffer;
        return TRUE;
    }

    static void skip(j_decompress_ptr state, long bytes) {
        auto& self = *static_cast<Libjpeg*>(state);
        if (bytes <= 0) return;
        const std::size_t buffered = std::min<std::size_t>(bytes, self.source.bytes_in_buffer);
        self.source.next_input_byte += buffered;
        self.source.bytes_in_buffer -= buffered;
        self.offset += bytes - buffered;
    }

    File file;
    std::uint64_t offset = 0;
    std::vector<std::uint8_t> buffer = std::vector<std::uint8_t>(128 << 10);
    jpeg_error_mgr errors{};
    jpeg_source_mgr source{};
};

class JpegDecoder final : public Decoder {
public:
    JpegDecoder(const File& file, ImageId id, Spool spool) : jpeg_(file), spool_(std::move(spool)) {
        jpeg_save_markers(&jpeg_, JPEG_APP0 + 1, 0xffff);   // Exif
        jpeg_save_markers(&jpeg_, JPEG_APP0 + 2, 0xffff);   // ICC
        jpeg_save_markers(&jpeg_, JPEG_APP0 + 13, 0xffff);  // Photoshop
        jpeg_read_header(&jpeg_, TRUE);
        if (jpeg_.out_color_space == JCS_UNKNOWN) {
            io::fail("a JPEG with {} channels is not supported", jpeg_.num_components);
        }
        image.size = {jpeg_.image_width, jpeg_.image_height};
        image.coding = jpeg_.progressive_mode == TRUE ? Coding::progressive_jpeg : Coding::jpeg;
        image.space = jpeg_.num_components == 1 ? ColourSpace::grey : ColourSpace::rgb;
        if (jpeg_.num_components == 4) image.space = ColourSpace::cmyk;
        inverted_ = id == 0 ? image.space == ColourSpace::cmyk && jpeg_.saw_Adobe_marker == TRUE
                            : id == kBareInvertedJpeg;
        if (id == 0) read_metadata();
    }

    void decode(std::uint32_t first_row, std::uint32_t rows, std::uint8_t* out) override {
        if (first_row == 0) start();
        for (std::uint32_t i = 0; i < rows; ++i, out += image.row_bytes()) {
            jpeg_read_scanlines(&jpeg_, &out, 1);
            if (inverted_) std::transform(out, out + image.row_bytes(), out, std::bit_not());
        }
        if (first_row + rows == image.size.height) jpeg_finish_decompress(&jpeg_);
    }

private:
    // A progressive file that is cut between scans is still well formed, and merely lacks detail.
    void start() {
        if (jpeg_has_multiple_scans(&jpeg_) == TRUE && coefficient_bytes() > spool_.memory)
            store_.emplace(jpeg_, make_spool_folder(spool_), coefficient_bytes());
        jpeg_start_decompress(&jpeg_);
        for (int channel = 0; jpeg_.coef_bits != nullptr && channel < jpeg_.num_components; ++channel) {
            if (std::ranges::count(jpeg_.coef_bits[channel], 0) != DCTSIZE2)
                io::fail("the file is truncated: its last scans are missing");
        }
    }

    [[nodiscard]] std::uint64_t coefficient_bytes() const {
        std::uint64_t blocks = 0;
        for (const jpeg_component_info& channel : std::span(jpeg_.comp_info, jpeg_.num_components)) {
            blocks += std::uint64_t{channel.width_in_blocks} * channel.height_in_blocks;
        }
        return blocks * sizeof(JBLOCK);
    }

    /// What follows `tag` in the first such marker that starts with it.
    [[nodiscard]] io::ConstBytes find_marker(int code, std::string_view tag) const {
        for (const auto* marker = jpeg_.marker_list; marker != nullptr; marker = marker->next) {
            if (marker->marker == code && marker->data_length > tag.size() &&
                std::memcmp(marker->data, tag.data(), tag.size() - 1) == 0)
                return {marker->data + tag.size(), marker->data_length - tag.size()};
        }
        return {};
    }

    void read_metadata() {
        if (jpeg_.saw_JFIF_marker == TRUE) {
            image.resolution.offer(jpeg_.X_density, jpeg_.Y_density, units_per_inch(jpeg_.density_unit + 1));
        }
        if (const io::ConstBytes exif = find_marker(JPEG_APP0 + 1, "Exif\0\0"sv); !exif.empty())
            read_exif(exif, image);
        const Resolution photoshop =
            PhotoshopResources(find_marker(JPEG_APP0 + 13, "Photoshop 3.0\0"sv)).resolution;
        if (photoshop.absolute && (!image.resolution.absolute || image.resolution.x == 72))
            image.resolution = photoshop;
        JOCTET* profile = nullptr;
        unsigned size = 0;
        if (jpeg_read_icc_profile(&jpeg_, &profile, &size) == TRUE) {
            image.profile.assign(profile, profile + size);
            std::free(profile);
        }
    }

    Libjpeg jpeg_;
    Spool spool_;
    std::optional<CoefficientStore> store_;
    bool inverted_ = false;
};

}  // namespace

void check_jpeg(const File& file) {
    Libjpeg jpeg(file);
    jpeg_read_header(&jpeg, TRUE);
    jpeg.scale_denom = 8;
    jpeg.out_color_space = jpeg.jpeg_color_space;
    jpeg_start_decompress(&jpeg);
    std::vector<std::uint8_t> row(std::size_t{jpeg.output_width} * jpeg.output_components);
    for (std::uint8_t* out = row.data(); jpeg.output_scanline < jpeg.output_height;)
        jpeg_read_scanlines(&jpeg, &out, 1);
}

std::unique_ptr<Decoder> open_jpeg(const File& file, ImageId id, const Spool& spool) {
    return std::make_unique<JpegDecoder>(file, id, spool);
}

}  // namespace pressfeed::rip
