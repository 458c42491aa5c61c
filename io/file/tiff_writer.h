#pragma once
#include <tiffio.h>

#include <exception>
#include <string>
#include <vector>

#include "io/error.h"
#include "io/file/descriptor.h"

namespace pressfeed::io {

/// Offsets in a classic TIFF have 32 bits, and its tags and strip tables need room too.
constexpr bool needs_bigtiff(std::uint64_t bytes) { return bytes > (std::uint64_t{1} << 32) - (1 << 20); }

/// libtiff, writing through our own files and failing by exception.
class TiffWriter {
public:
    class Target {
    public:
        virtual ~Target() = default;
        [[nodiscard]] virtual std::uint64_t size() const = 0;
        virtual void write(std::uint64_t offset, ConstBytes bytes) = 0;
        /// libtiff reads a directory back to link the next one to it. A file of one image needs none of this.
        virtual void read(std::uint64_t /*offset*/, Bytes /*out*/) { fail("cannot read back"); }
    };

    TiffWriter(Target& target, bool big);
    TiffWriter(const TiffWriter&) = delete;
    TiffWriter& operator=(const TiffWriter&) = delete;
    /// An image that was not ended is dropped.
    ~TiffWriter();

    template <typename... Values>
    void set(std::uint32_t tag, Values... values) {
        require(TIFFSetField(tiff_, tag, values...) == 1);
    }

    void set_ink_names(const std::vector<std::string>& names);

    /// Starts an image of interleaved samples, whose other tags are set already.
    void begin_image(std::uint32_t width, std::uint32_t height, std::size_t row_bytes);
    /// Its next bytes, which are whole rows if it is compressed.
    void append(ConstBytes bytes);
    void end_image();

private:
    struct Callbacks;
    void require(bool succeeded) const;

    Target& target_;
    std::uint64_t offset_ = 0;
    std::size_t strip_bytes_ = 0;
    std::vector<std::uint8_t> row_;  // For a codec, which may change it. Otherwise empty.
    std::uint64_t appended_ = 0;
    bool closing_ = false;
    std::exception_ptr failure_;
    TIFF* tiff_ = nullptr;
};

}  // namespace pressfeed::io
