#include "dataplane/transport/datagram/responder.h"

namespace pressfeed::dataplane::datagram {

bool Responder::receive(const Station& from, ConstBytes datagram) {
    constexpr std::size_t kMaxBacklog = 4096;
    const std::optional<Header> request = decode(datagram);
    if (!request || request->kind != Header::Kind::request || request->count == 0 ||
        request->chunk_bytes > max_chunk_bytes_ || backlog_.size() == kMaxBacklog) {
        return false;
    }
    io::Piece band = outbox_.find(request->ticket);
    if (band.bytes.empty()) return served_.has(request->ticket);
    if (chunk_of(band.bytes, std::uint64_t{request->chunk} + request->count - 1, request->chunk_bytes)
            .empty())
        return false;
    served_.add(request->ticket);
    backlog_.push_back({from, *request, std::move(band)});
    return true;
}

std::size_t Responder::peek(std::span<Chunk> out) const {
    std::size_t count = 0;
    for (const Owed& owed : backlog_) {
        Header header = owed.request;
        header.kind = Header::Kind::chunk;
        header.count = 0;
        for (int i = 0; i < owed.request.count; ++i, ++header.chunk) {
            if (count == out.size()) return count;
            out[count++] = {owed.to, header, chunk_of(owed.band.bytes, header.chunk, header.chunk_bytes),
                            &owed.band.owner};
        }
    }
    return count;
}

void Responder::sent(std::size_t chunks) {
    while (chunks > 0) {
        Header& request = backlog_.front().request;
        const std::size_t done = std::min<std::size_t>(chunks, request.count);
        request.chunk += done;
        request.count -= done;
        chunks -= done;
        if (request.count == 0) backlog_.pop_front();
    }
}

}  // namespace pressfeed::dataplane::datagram
