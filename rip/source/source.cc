#include "rip/source/source.h"

#include "io/memory/memory.h"
#include "rip/source/decode_window.h"
#include "rip/source/orientation.h"
#include "rip/tone.h"

namespace pressfeed::rip {
namespace {

/// For formats with random access, each thread decodes just the blocks that it needs.
class BlockReader final : public RowReader {
public:
    explicit BlockReader(std::unique_ptr<Decoder> decoder)
        : decoder_(std::move(decoder)),
          block_(decoder_->block_rows * decoder_->image.row_bytes() + kRowSlackBytes) {}

    const std::uint8_t* row(std::uint32_t y) override {
        if (y - first_ >= rows_) {
            rows_ = 0;  // In case decoding throws.
            first_ = y - y % decoder_->block_rows;
            const std::uint32_t rows = std::min(decoder_->block_rows, decoder_->image.size.height - first_);
            decoder_->decode(first_, rows, block_.data());
            rows_ = rows;
        }
        return block_.data() + (y - first_) * decoder_->image.row_bytes();
    }

private:
    std::unique_ptr<Decoder> decoder_;
    io::Memory block_;
    std::uint32_t first_ = 0;
    std::uint32_t rows_ = 0;
};

}  // namespace

Image probe_image(const File& file, ImageId id) { return upright(open_decoder(file, id)->image); }

Source::Source(const File& file, ImageId id) {
    std::unique_ptr<Decoder> decoder = open_decoder(file, id);
    image_ = upright(decoder->image);
    MakeDecoder make_decoder = [file, id] { return open_decoder(file, id); };
    // Where one block is most of the image, a copy for each thread would multiply memory and work.
    const bool indivisible = decoder->block_rows > decoder->image.size.height / 2;
    if (decoder->image.orientation != 1 || indivisible) {
        make_decoder = hold_upright(*decoder);
    } else if (decoder->block_rows == 0) {
        make_reader_ = decode_once(std::move(decoder), make_decoder);
        return;
    }
    make_reader_ = [make_decoder] { return std::make_unique<BlockReader>(make_decoder()); };
}

}  // namespace pressfeed::rip
