#include "rip/rotate/turned_image.h"

#include <algorithm>

#include "io/error.h"
#include "io/memory/memory.h"
#include "io/rotate/kernels.h"
#include "io/thread/threads.h"
#include "rip/rotate/spooled_rows.h"

namespace pressfeed::rip {
namespace {

constexpr std::size_t kBlockBytes = 256 << 10;

std::ptrdiff_t stride_of(const Image& image) { return static_cast<std::ptrdiff_t>(image.row_bytes()); }

Image with_turn(Image image, io::Turn turn) {
    if (turn.transpose) {
        std::swap(image.size.width, image.size.height);
        std::swap(image.resolution.x, image.resolution.y);
    }
    image.orientation = {};
    return image;
}

/// Turns each block when it is asked for, so that the work is spread over the threads that render.
class HeldDecoder final : public Decoder {
public:
    HeldDecoder(const Image& stored, io::Turn turn, std::shared_ptr<const io::Memory> pixels)
        : stored_(stored.shape()),
          rows_{pixels->data(), stride_of(stored)},
          turn_(turn),
          pixels_(std::move(pixels)) {
        image = with_turn(stored, turn);
        costly = turn.transpose;
        // A turned block takes a few cache lines of each stored row.
        block_rows = std::max<std::size_t>(turn.transpose ? io::divide_up(256, stored.pixel_bytes()) : 1,
                                           kBlockBytes / image.row_bytes());
    }

    void decode(std::uint32_t first_row, std::uint32_t rows, std::uint8_t* out) override {
        const bool from_end = turn_.transpose ? turn_.reverse_columns : turn_.reverse_rows;
        const std::size_t first = from_end ? image.size.height - first_row - rows : first_row;
        io::Shape block = stored_;
        (turn_.transpose ? block.width : block.height) = rows;
        io::turn_in_memory(block, turn_,
                           turn_.transpose ? rows_.from(0, block.bytes_of(first)) : rows_.from(first, 0),
                           {out, stride_of(image)});
    }

private:
    io::Shape stored_;
    io::RowsIn rows_;
    io::Turn turn_;
    std::shared_ptr<const io::Memory> pixels_;
};

class SpoolDecoder final : public Decoder {
public:
    SpoolDecoder(Image turned_image, File rows) : rows_(std::move(rows)) {
        image = std::move(turned_image);
        block_rows = io::divide_up(kBlockBytes, image.row_bytes());
    }

    void decode(std::uint32_t first_row, std::uint32_t rows, std::uint8_t* out) override {
        io::naming("its spool", [&] {
            rows_->read(first_row * image.row_bytes(), {out, rows * image.row_bytes()});
        });
        // What lies well behind every thread leaves the page cache.
        constexpr std::uint64_t kBehind = 16 << 20;
        const std::uint64_t behind = first_row * image.row_bytes() / kBehind;
        if (std::exchange(behind_, behind) != behind && behind > 1)
            rows_->forget_pages((behind - 1) * kBehind);
    }

private:
    File rows_;
    std::uint64_t behind_ = 0;
};

class MirrorDecoder final : public Decoder {
public:
    explicit MirrorDecoder(std::unique_ptr<Decoder> stored) : stored_(std::move(stored)) {
        image = stored_->image;
        block_rows = stored_->block_rows;
    }

    void decode(std::uint32_t first_row, std::uint32_t rows, std::uint8_t* out) override {
        block_.resize(rows * image.row_bytes() + io::kTurnSlackBytes);
        stored_->decode(first_row, rows, block_.data());
        io::turn_in_memory({image.size.width, rows, image.shape().bits}, io::Turn::mirror(),
                           {block_.data(), stride_of(image)}, {out, stride_of(image)});
    }

private:
    std::unique_ptr<Decoder> stored_;
    std::vector<std::uint8_t> block_;
};

/// Where blocks can be read in any order, each processor decodes a part.
void decode_whole(const File& file, ImageId id, Decoder& first, std::uint8_t* out) {
    const Image& image = first.image;
    const std::uint32_t step =
        first.block_rows > 0 ? first.block_rows : io::divide_up(kBlockBytes, image.row_bytes());
    const std::size_t blocks = io::divide_up(image.size.height, step);
    const std::size_t parts = first.block_rows > 0 ? std::min(blocks, io::allowed_cpus().size()) : 1;
    io::parallel_for(parts, [&](std::size_t part) {
        const std::unique_ptr<Decoder> own = part == 0 ? nullptr : open_decoder(file, id);
        for (std::size_t block = blocks * part / parts; block < blocks * (part + 1) / parts; ++block) {
            const std::uint32_t y = block * step;
            (own ? *own : first)
                .decode(y, std::min(step, image.size.height - y), out + y * image.row_bytes());
        }
    });
}

}  // namespace

Image turned(Image stored, io::Turn turn) {
    const io::Turn whole = stored.orientation.then(turn);
    Image image = with_turn(std::move(stored), whole);
    if (image.size.width > kMaxWidth)
        io::fail("turned, the image is {} pixels wide; the limit is {}", image.size.width, kMaxWidth);
    return image;
}

MakeDecoder hold_turned(const File& file, ImageId id, std::unique_ptr<Decoder> stored, io::Turn turn,
                        const Spool& spool) {
    const Image image = stored->image;
    if (image.shape().bytes() > spool.memory) {
        return
            [image = with_turn(image, turn), rows = spooled_rows(file, id, turn, spool, std::move(stored))] {
                return std::make_unique<SpoolDecoder>(image, rows);
            };
    }
    auto pixels = std::make_shared<io::Memory>(image.shape().bytes() + io::kTurnSlackBytes);
    decode_whole(file, id, *stored, pixels->data());
    return [image, turn, pixels] { return std::make_unique<HeldDecoder>(image, turn, pixels); };
}

std::unique_ptr<Decoder> mirrored(std::unique_ptr<Decoder> stored) {
    return std::make_unique<MirrorDecoder>(std::move(stored));
}

}  // namespace pressfeed::rip
