#pragma once
#include <tiffio.h>

#include <string>

#include "rip/source/decoder.h"

namespace pressfeed::rip {

/// A libtiff handle on a shared file, for one thread. It turns libtiff's complaints into exceptions.
class TiffFile {
public:
    /// Reads the directory `id`, or the first if that is 0.
    TiffFile(File file, ImageId id);
    TiffFile(const TiffFile&) = delete;
    TiffFile& operator=(const TiffFile&) = delete;
    ~TiffFile() = default;

    [[nodiscard]] TIFF* get() const { return tiff_.get(); }
    [[nodiscard]] const io::InputFile& file() const { return *file_; }

    /// A tag with one value, or `absent`.
    template <typename T>
    [[nodiscard]] T tag(std::uint32_t number, T absent = {}) const {
        TIFFGetField(get(), number, &absent);
        return absent;
    }

    /// A tag of counted bytes. Empty if it is absent.
    [[nodiscard]] io::ConstBytes blob(std::uint32_t number) const {
        std::uint32_t size = 0;
        const std::uint8_t* bytes = nullptr;
        TIFFGetField(get(), number, &size, &bytes);
        return {bytes, size};
    }

    [[nodiscard]] std::vector<std::string> ink_names() const;

    /// Call after each libtiff call: some codecs report damage and still return success.
    void require(bool succeeded) const;

private:
    struct Callbacks;

    File file_;
    std::uint64_t offset_ = 0;
    std::string problem_;  // The first one.
    std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
};

}  // namespace pressfeed::rip
