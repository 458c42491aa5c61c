#include "rip/source/tiff/file.h"

#include <array>
#include <cstdio>
#include <string_view>

#include "io/error.h"

namespace pressfeed::rip {

struct TiffFile::Callbacks {
    static TiffFile& self(void* handle) { return *static_cast<TiffFile*>(handle); }

    static tmsize_t read(thandle_t handle, void* out, tmsize_t bytes) {
        TiffFile& tiff = self(handle);
        try {
            tiff.file_->read(tiff.offset_,
                             {static_cast<std::uint8_t*>(out), static_cast<std::size_t>(bytes)});
            tiff.offset_ += bytes;
            return bytes;
        } catch (const std::exception& error) {
            if (tiff.problem_.empty()) tiff.problem_ = error.what();
            return 0;
        }
    }

    static toff_t seek(thandle_t handle, toff_t offset, int whence) {
        TiffFile& tiff = self(handle);
        if (whence == SEEK_CUR) offset += tiff.offset_;
        if (whence == SEEK_END) offset += size(handle);
        return tiff.offset_ = offset;
    }

    static toff_t size(thandle_t handle) { return self(handle).file_->size(); }

    static int error(TIFF* /*tiff*/, void* handle, const char* /*module*/, const char* format,
                     va_list values) {
        std::array<char, 256> text{};
        std::vsnprintf(text.data(), text.size(), format, values);
        // libtiff sends this complaint as an error, although alpha makes it true of any right file.
        if (std::string_view(text.data()).find("different from the SamplesPerPixel") !=
            std::string_view::npos)
            return 1;
        std::string& problem = self(handle).problem_;
        if (problem.empty()) problem = fmt::format("damaged or unsupported TIFF: {}", text.data());
        return 1;
    }

    // Most warnings are about harmless tags. These codecs warn when they have made pixels up.
    static int warning(TIFF* tiff, void* handle, const char* module, const char* format, va_list values) {
        const std::string_view from = module == nullptr ? "" : module;
        const bool damage = from.starts_with("Fax") || from.starts_with("PackBits") || from == "JPEGLib" ||
                            std::string_view(format).starts_with("Improper JPEG strip/tile size");
        return damage ? error(tiff, handle, module, format, values) : 1;
    }
};

TiffFile::TiffFile(File file, ImageId id) : file_(std::move(file)) {
    TIFFOpenOptions* options = TIFFOpenOptionsAlloc();
    TIFFOpenOptionsSetErrorHandlerExtR(options, Callbacks::error, this);
    TIFFOpenOptionsSetWarningHandlerExtR(options, Callbacks::warning, this);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options, kMaxHeldBytes);
    // m: no mapping, which would crash if the file shrank. c: strips as they are stored.
    tiff_.reset(TIFFClientOpenExt(
        "", "rmc", this, Callbacks::read, Callbacks::read, Callbacks::seek, [](thandle_t) { return 0; },
        Callbacks::size, nullptr, nullptr, options));
    TIFFOpenOptionsFree(options);
    require(tiff_ != nullptr);
    if (id != 0 && id != TIFFCurrentDirOffset(get())) require(TIFFSetSubDirectory(get(), id) == 1);
}

// libtiff gives the names as one pointer, and sets the number of inks to match them.
std::vector<std::string> TiffFile::ink_names() const {
    std::vector<std::string> names;
    const char* next = tag<const char*>(TIFFTAG_INKNAMES);
    while (next != nullptr && names.size() < tag<std::uint16_t>(TIFFTAG_NUMBEROFINKS, 1))
        next += names.emplace_back(next).size() + 1;
    return names;
}

void TiffFile::require(bool succeeded) const {
    if (!problem_.empty()) throw std::runtime_error(problem_);
    if (!succeeded) io::fail("damaged TIFF");
}

std::vector<ImageId> list_tiff_pages(const File& file) {
    const TiffFile tiff(file, 0);
    const ImageId first = TIFFCurrentDirOffset(tiff.get());
    std::vector<ImageId> pages;
    while (true) {
        const auto kind = tiff.tag<std::uint32_t>(TIFFTAG_SUBFILETYPE);
        if ((kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0) {
            pages.push_back(TIFFCurrentDirOffset(tiff.get()));
        }
        if (TIFFLastDirectory(tiff.get()) != 0) break;
        tiff.require(TIFFReadDirectory(tiff.get()) == 1);
    }
    if (pages.empty() && first != TIFFCurrentDirOffset(tiff.get()))
        io::fail("the TIFF holds only thumbnails");
    if (pages.empty()) pages.push_back(first);  // A lone level cut from a pyramid is still an image.
    return pages;
}

}  // namespace pressfeed::rip
