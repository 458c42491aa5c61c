#include "dataplane/transport/datagram/puller.h"

#include <algorithm>

namespace pressfeed::dataplane::datagram {

Puller::PeerId Puller::add_peer(std::uint16_t chunk_bytes) {
    peers_.emplace_back().chunk_bytes = chunk_bytes;
    return peers_.size() - 1;
}

void Puller::add(PeerId peer, Pull pull) {
    if (spare_.empty()) spare_.emplace_back();
    Transfer& transfer = spare_.front();
    transfer.peer = peer;
    transfer.missing = io::divide_up(pull.destination.size(), peers_[peer].chunk_bytes);
    transfer.placed.assign(transfer.missing, false);
    transfer.next = 0;
    transfer.lost.clear();
    transfer.pull = std::move(pull);
    const auto later = std::ranges::find_if(
        transfers_, [&](const Transfer& other) { return other.pull.band > transfer.pull.band; });
    transfers_.splice(later, spare_, spare_.begin());
}

std::list<Puller::Transfer>::iterator Puller::find(Ticket ticket) {
    return std::ranges::find_if(
        transfers_, [ticket](const Transfer& transfer) { return transfer.pull.ticket == ticket; });
}

void Puller::receive(Clock::time_point now, ConstBytes datagram) {
    const std::optional<Header> header = decode(datagram);
    const auto transfer =
        header && header->kind != Header::Kind::request ? find(header->ticket) : transfers_.end();
    if (transfer == transfers_.end()) {
        if (!header || !retired_.has(header->ticket)) ++stats_.dropped_packets;
        return;
    }
    Peer& peer = peers_[transfer->peer];
    const ConstBytes bytes = datagram.subspan(kHeaderBytes);
    const Bytes place = chunk_of(transfer->pull.destination, header->chunk, peer.chunk_bytes);
    if (place.empty() || place.size() != bytes.size() || header->chunk_bytes != peer.chunk_bytes) {
        ++stats_.dropped_packets;
        return;
    }
    if (!transfer->placed[header->chunk]) {
        std::ranges::copy(bytes, place.begin());
        transfer->placed[header->chunk] = true;
        --transfer->missing;
    }
    stats_.zero_copy = header->kind == Header::Kind::uncopied_chunk;
    peer.heard = now;
    close_answered(peer, *header);
    if (transfer->missing == 0) finish(transfer, {});
}

void Puller::close_answered(Peer& peer, const Header& answer) {
    while (!peer.open.empty()) {
        const Open oldest = peer.open.front();
        const auto age = static_cast<std::int32_t>(answer.serial - oldest.serial);
        const std::uint32_t end = oldest.run.first + oldest.run.count;
        if (age < 0 || (age == 0 && answer.chunk + 1 < end)) return;
        peer.open.pop_front();
        peer.open_bytes -= std::size_t{oldest.run.count} * peer.chunk_bytes;

        Transfer& transfer = *find(oldest.ticket);
        for (std::uint32_t chunk = oldest.run.first; chunk < end; ++chunk) {
            if (transfer.placed[chunk]) continue;
            if (chunk == oldest.run.first || transfer.placed[chunk - 1]) transfer.lost.push_back({chunk, 0});
            ++transfer.lost.back().count;
            ++stats_.resent_packets;
        }
    }
}

void Puller::poll(Clock::time_point now, std::vector<Request>& out) {
    const auto silent = [&](const Peer& peer) { return !peer.open.empty() && now - peer.heard >= kSilent; };
    std::size_t used = 0;
    for (PeerId id = 0; id < peers_.size(); ++id) {
        watch(now, id, out);
        if (!silent(peers_[id])) used += peers_[id].open_bytes;
    }
    for (Transfer& transfer : transfers_) {
        const Peer& peer = peers_[transfer.peer];
        while (!silent(peer)) {
            const Run run = next_run(transfer);
            if (run.count == 0) break;
            const std::size_t bytes = std::size_t{run.count} * peer.chunk_bytes;
            if (used > 0 && used + bytes > window_bytes_) return;
            used += bytes;
            if (transfer.lost.empty()) transfer.next += run.count;
            if (!transfer.lost.empty()) transfer.lost.pop_back();
            ask(now, transfer, run, out);
        }
    }
}

// Each probe waits as long again as the silence so far.
void Puller::watch(Clock::time_point now, PeerId id, std::vector<Request>& out) {
    Peer& peer = peers_[id];
    if (peer.open.empty()) return;
    if (now - peer.heard >= kGiveUp) {
        for (auto next = transfers_.begin(); next != transfers_.end();) {
            const auto transfer = next++;
            if (transfer->peer == id) finish(transfer, "the sender did not answer");
        }
        return;
    }
    const Clock::time_point last = std::max(peer.heard, peer.probed);
    if (now - last < std::clamp<Clock::duration>(last - peer.heard, kFirstProbe, kSilent)) return;
    peer.probed = now;
    const Open newest = peer.open.back();
    ask(now, *find(newest.ticket), {newest.run.first + newest.run.count - 1, 1}, out);
}

// Runs are short enough that the window moves in small steps.
Puller::Run Puller::next_run(const Transfer& transfer) const {
    if (!transfer.lost.empty()) return transfer.lost.back();
    const std::size_t most =
        std::clamp<std::size_t>(window_bytes_ / 8 / peers_[transfer.peer].chunk_bytes, 1, 32);
    return {transfer.next,
            static_cast<std::uint32_t>(std::min(most, transfer.placed.size() - transfer.next))};
}

void Puller::ask(Clock::time_point now, const Transfer& transfer, Run run, std::vector<Request>& out) {
    Peer& peer = peers_[transfer.peer];
    if (peer.open.empty()) peer.heard = now;
    peer.open.push_back({peer.next_serial, transfer.pull.ticket, run});
    peer.open_bytes += std::size_t{run.count} * peer.chunk_bytes;
    out.push_back({transfer.peer,
                   {Header::Kind::request, transfer.pull.ticket, peer.next_serial++, run.first,
                    static_cast<std::uint16_t>(run.count), peer.chunk_bytes},
                   now - peer.heard >= kSilent});
}

void Puller::finish(std::list<Transfer>::iterator transfer, const std::string& problem) {
    const Pull pull = std::move(transfer->pull);
    Peer& peer = peers_[transfer->peer];
    std::erase_if(peer.open, [&](const Open& open) {
        if (open.ticket == pull.ticket) peer.open_bytes -= std::size_t{open.run.count} * peer.chunk_bytes;
        return open.ticket == pull.ticket;
    });
    retired_.add(pull.ticket);
    spare_.splice(spare_.end(), transfers_, transfer);
    pull.observer->pulled(pull.ticket, problem);
}

}  // namespace pressfeed::dataplane::datagram
