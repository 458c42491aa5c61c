#pragma once
#include "dataplane/sink/sink.h"

namespace pressfeed::dataplane {

/// Stands before sinks that want plain packed rows, whatever format the ring has them in.
class PlainRows final : public Sink {
public:
    PlainRows(const Layout& layout, std::vector<Sink*> sinks) : layout_(layout), sinks_(std::move(sinks)) {}

    void begin_page(std::size_t page) override;
    void write(const Rows& rows) override;
    void end_page(std::size_t page) override;
    void finish() override;
    void commit() override;

private:
    const Layout& layout_;
    std::vector<Sink*> sinks_;
    std::array<std::vector<std::uint8_t>, kMaxInks> planes_;
};

}  // namespace pressfeed::dataplane
