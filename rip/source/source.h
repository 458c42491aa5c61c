#pragma once
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "rip/source/decoder.h"
#include "rip/source/stretches.h"

namespace pressfeed::rip {

/// One thread's view of an image's rows. Any order is right; rising order is fast.
class RowReader {
public:
    virtual ~RowReader() = default;
    /// Valid until the next call. kRowSlackBytes past its end may be read.
    virtual const std::uint8_t* row(std::uint32_t y) = 0;
    /// Says that no row will be asked for soon, so that other readers need not wait for this one.
    virtual void rest() {}

    // A drawn page knows more of its rows.

    /// The row is blank paper but for these, which are whole chunks. Null if that is not known.
    virtual const Stretches* marks(std::uint32_t /*y*/) { return nullptr; }
    /// The same row, or an equal one before it.
    virtual std::uint32_t first_alike(std::uint32_t y) { return y; }
    /// What an overlay's row hides, and where it overprints solid black.
    struct Cover {
        Stretches hidden;
        Stretches blackened;
    };
    virtual const Cover* cover(std::uint32_t /*y*/) { return nullptr; }
};

using MakeDecoder = std::function<std::unique_ptr<Decoder>()>;
using MakeReader = std::function<std::unique_ptr<RowReader>()>;

/// Decodes a block at a time on the caller's thread. If the decoder reads only from the top, so must the
/// caller.
std::unique_ptr<RowReader> read_blocks(std::unique_ptr<Decoder> decoder);

/// What the header says of an image once it is the right way up and then turned.
Image probe_image(const File& file, ImageId id, io::Turn turn = {});

/// An image, the right way up and then turned, that any number of threads read at once. Decoding starts at
/// once.
class Source {
public:
    /// An image whose rows will be `revisited` is held, if decoding it again would be slow.
    Source(const File& file, ImageId id, io::Turn turn = {}, const Spool& spool = {}, bool revisited = false);
    Source(Image image, MakeReader make_reader)
        : image_(std::move(image)), make_reader_(std::move(make_reader)) {}

    [[nodiscard]] const Image& image() const { return image_; }
    [[nodiscard]] std::unique_ptr<RowReader> reader() const { return make_reader_(); }

private:
    Image image_;
    MakeReader make_reader_;
};

}  // namespace pressfeed::rip
