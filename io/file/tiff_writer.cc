#include "io/file/tiff_writer.h"

#include <algorithm>
#include <array>
#include <cstdio>

#include "io/error.h"

namespace pressfeed::io {

struct TiffWriter::Callbacks {
    static TiffWriter& self(void* handle) { return *static_cast<TiffWriter*>(handle); }

    static tmsize_t read(thandle_t handle, void* bytes, tmsize_t count) {
        TiffWriter& writer = self(handle);
        try {
            writer.target_.read(writer.offset_,
                                {static_cast<std::uint8_t*>(bytes), static_cast<std::size_t>(count)});
            writer.offset_ += count;
            return count;
        } catch (const std::exception&) {
            return 0;
        }
    }

    static tmsize_t write(thandle_t handle, void* bytes, tmsize_t count) {
        TiffWriter& writer = self(handle);
        try {
            if (writer.closing_) return -1;
            writer.target_.write(writer.offset_,
                                 {static_cast<std::uint8_t*>(bytes), static_cast<std::size_t>(count)});
            writer.offset_ += count;
            return count;
        } catch (const std::exception&) {
            writer.failure_ = std::current_exception();
            return -1;
        }
    }

    static toff_t seek(thandle_t handle, toff_t offset, int whence) {
        if (whence == SEEK_CUR) offset += self(handle).offset_;
        if (whence == SEEK_END) offset += size(handle);
        return self(handle).offset_ = offset;
    }

    static toff_t size(thandle_t handle) { return self(handle).target_.size(); }

    static int silence(TIFF* /*tiff*/, void* /*handle*/, const char* /*module*/, const char* /*format*/,
                       va_list /*values*/) {
        return 1;
    }
};

TiffWriter::TiffWriter(Target& target, bool big) : target_(target) {
    TIFFOpenOptions* options = TIFFOpenOptionsAlloc();
    TIFFOpenOptionsSetErrorHandlerExtR(options, Callbacks::silence, nullptr);
    TIFFOpenOptionsSetWarningHandlerExtR(options, Callbacks::silence, nullptr);
    tiff_ = TIFFClientOpenExt(
        "", big ? "w8" : "w", this, Callbacks::read, Callbacks::write, Callbacks::seek,
        [](thandle_t) { return 0; }, Callbacks::size, nullptr, nullptr, options);
    TIFFOpenOptionsFree(options);
    require(tiff_ != nullptr);
}

TiffWriter::~TiffWriter() {
    closing_ = true;
    TIFFClose(tiff_);
}

void TiffWriter::set_ink_names(const std::vector<std::string>& names) {
    std::string joined;
    for (const std::string& name : names) joined.append(name).push_back('\0');
    if (!joined.empty()) set(TIFFTAG_INKNAMES, static_cast<int>(joined.size()), joined.data());
}

void TiffWriter::begin_image(std::uint32_t width, std::uint32_t height, std::size_t row_bytes) {
    // Strips do not follow the pieces in which rows come, so the file is the same whatever those are.
    constexpr std::size_t kStripBytes = 1 << 20;
    const std::uint32_t strip_rows = std::clamp<std::size_t>(kStripBytes / row_bytes, 1, height);
    strip_bytes_ = strip_rows * row_bytes;
    appended_ = 0;
    std::uint16_t compression = COMPRESSION_NONE;
    TIFFGetField(tiff_, TIFFTAG_COMPRESSION, &compression);
    row_.resize(compression == COMPRESSION_NONE ? 0 : row_bytes);
    set(TIFFTAG_IMAGEWIDTH, width);
    set(TIFFTAG_IMAGELENGTH, height);
    set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    set(TIFFTAG_ROWSPERSTRIP, strip_rows);
    set(TIFFTAG_SOFTWARE, "pressfeed");
}

// TIFFWriteRawStrip appends to a strip, straight from our memory, and does not change the bytes.
void TiffWriter::append(ConstBytes bytes) {
    for (; !row_.empty() && !bytes.empty(); bytes = bytes.subspan(row_.size()), appended_ += row_.size()) {
        std::ranges::copy(bytes.first(row_.size()), row_.begin());
        require(TIFFWriteScanline(tiff_, row_.data(), appended_ / row_.size()) == 1);
    }
    while (!bytes.empty()) {
        const std::size_t count = std::min(bytes.size(), strip_bytes_ - appended_ % strip_bytes_);
        require(TIFFWriteRawStrip(tiff_, appended_ / strip_bytes_, const_cast<std::uint8_t*>(bytes.data()),
                                  static_cast<tmsize_t>(count)) >= 0);
        appended_ += count;
        bytes = bytes.subspan(count);
    }
}

void TiffWriter::end_image() { require(TIFFWriteDirectory(tiff_) == 1); }

void TiffWriter::require(bool succeeded) const {
    if (failure_) std::rethrow_exception(failure_);
    if (!succeeded) fail("libtiff refused to write the image");
}

}  // namespace pressfeed::io
