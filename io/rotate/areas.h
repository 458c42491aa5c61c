#pragma once
#include <array>
#include <deque>
#include <functional>
#include <optional>
#include <unordered_map>

#include "io/disk/disk.h"
#include "io/rotate/turn.h"

namespace pressfeed::io {

/// Evenly spaced pieces of a file, at any alignment: the rows of a rectangle of a matrix.
struct Area {
    std::uint64_t offset = 0;
    std::size_t bytes = 0;  // Of each row.
    std::size_t rows = 1;
    std::uint64_t stride = 0;

    /// The most room that one row takes in memory, beside its neighbours.
    static std::size_t row_room(std::size_t bytes, std::uint64_t stride, std::size_t alignment) {
        return std::min<std::uint64_t>(stride, bytes + 3 * alignment);
    }
    /// What an area needs on top of that.
    static constexpr std::size_t kMargin = 3 * kPageBytes;
};

/// Room for areas that are on their way to or from the disk. They leave in the order that they came.
/// Each row is as far into a sector in memory as it is in the file, so the disk can move it in place.
class AreaRing {
public:
    struct Placed {
        Area area;
        RowsOut rows;
        Bytes room;
        std::uint64_t last_transfer = 0;
    };

    AreaRing(Bytes room, std::size_t alignment) : room_(room), alignment_(alignment) {}

    /// Null if older areas must leave first.
    Placed* place(const Area& area);

    std::deque<Placed> placed;

private:
    Bytes room_;
    std::size_t alignment_;
};

/// Reads a sequence of areas as far ahead as its room allows.
class AreaReader {
public:
    using Next = std::function<std::optional<Area>()>;
    AreaReader(Disk& disk, Bytes room, Next next);

    /// Waits for the next area, which stays until the next call.
    RowsIn take();

private:
    void read_ahead();

    std::size_t sector_;
    AreaRing ring_;
    Next next_;
    std::optional<Area> waiting_;
    bool lent_ = false;
    std::uint64_t transfers_ = 0;
    std::unique_ptr<DiskQueue> queue_;
};

/// Writes areas that do not overlap, in any order. Every page is written once and whole: the part of
/// a page at a row's end waits in memory until the rest of it comes.
class AreaWriter {
public:
    /// What such a part costs, with its place in the map.
    static constexpr std::size_t kEdgeBytes = kPageBytes + 64;

    AreaWriter(Disk& disk, Bytes room);

    /// Has `fill` write the area's rows, and sends them.
    void write(const Area& area, const std::function<void(RowsOut)>& fill);
    /// Pads the pages that never filled with zeros, and waits for everything.
    void finish();

private:
    struct Edge {
        std::size_t filled = 0;
        std::array<std::uint8_t, kPageBytes> page{};
    };

    void send(std::uint64_t offset, Bytes bytes);
    bool complete_page(std::uint64_t offset, Bytes part);

    AreaRing ring_;
    std::unordered_map<std::uint64_t, Edge> edges_;
    std::uint64_t transfers_ = 0;
    std::unique_ptr<DiskQueue> queue_;
};

}  // namespace pressfeed::io
