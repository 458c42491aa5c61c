#include "rip/source/source.h"

#include "io/memory/memory.h"
#include "rip/rotate/turned_image.h"
#include "rip/source/decode_window.h"
#include "rip/source/shared_blocks.h"
#include "rip/tone.h"

namespace pressfeed::rip {
namespace {

class BlockReader final : public RowReader {
public:
    explicit BlockReader(std::unique_ptr<Decoder> decoder)
        : decoder_(std::move(decoder)),
          block_rows_(std::max(decoder_->block_rows, 1U)),
          block_(block_rows_ * decoder_->image.row_bytes() + kRowSlackBytes) {}

    const std::uint8_t* row(std::uint32_t y) override {
        if (y - first_ >= rows_) {
            rows_ = 0;  // In case decoding throws.
            first_ = y - y % block_rows_;
            const std::uint32_t rows = std::min(block_rows_, decoder_->image.size.height - first_);
            decoder_->decode(first_, rows, block_.data());
            rows_ = rows;
        }
        return block_.data() + (y - first_) * decoder_->image.row_bytes();
    }

private:
    std::unique_ptr<Decoder> decoder_;
    std::uint32_t block_rows_;
    io::Memory block_;
    std::uint32_t first_ = 0;
    std::uint32_t rows_ = 0;
};

}  // namespace

std::unique_ptr<RowReader> read_blocks(std::unique_ptr<Decoder> decoder) {
    return std::make_unique<BlockReader>(std::move(decoder));
}

Image probe_image(const File& file, ImageId id, io::Turn turn) {
    Image stored = open_decoder(file, id)->image;
    const io::Turn whole = stored.orientation.then(turn);
    stored.held = whole.transpose || whole.reverse_rows;
    return turned(stored, turn);
}

Source::Source(const File& file, ImageId id, io::Turn turn, const Spool& spool, bool revisited) {
    std::unique_ptr<Decoder> decoder = open_decoder(file, id, spool);
    image_ = turned(decoder->image, turn);
    turn = decoder->image.orientation.then(turn);
    const auto mirror_if_asked = [turn](std::unique_ptr<Decoder> stored) {
        return turn.reverse_columns ? mirrored(std::move(stored)) : std::move(stored);
    };
    MakeDecoder make_decoder = [=] { return mirror_if_asked(open_decoder(file, id, spool)); };
    bool costly = decoder->costly;
    if (turn.transpose || turn.reverse_rows || (revisited && (costly || decoder->block_rows == 0))) {
        make_decoder = hold_turned(file, id, std::move(decoder), turn, spool);
        costly = make_decoder()->costly;
    } else if (decoder->block_rows == 0) {
        make_reader_ = decode_once(mirror_if_asked(std::move(decoder)), make_decoder);
        return;
    }
    make_reader_ =
        costly ? share_blocks(make_decoder) : [make_decoder] { return read_blocks(make_decoder()); };
}

}  // namespace pressfeed::rip
