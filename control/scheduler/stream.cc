#include "control/scheduler/stream.h"

#include <fmt/core.h>

#include <algorithm>

#include "control/forecast/page_owners.h"
#include "control/forecast/timing.h"
#include "control/protocol/job.h"
#include "dataplane/ring/sizing.h"

namespace pressfeed::control {
namespace {

void describe(const BandLedger::Attempt& attempt, std::uint64_t round, wire::Compute& out) {
    out.set_ticket(attempt.ticket);
    out.set_band(attempt.band);
    out.set_slot(attempt.slot);
    out.set_round(round);
}

}  // namespace

wire::Message& Desk::send(const std::string& to, std::uint64_t job) {
    out->push_back({to, {}});
    out->back().message.set_job(job);
    return out->back().message;
}

// SplitMix64 gives each 64-bit number once.
std::uint64_t Desk::random() {
    std::uint64_t mixed = seed += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed == 0 ? random() : mixed ^ mixed >> 31;
}

Stream::Stream(Desk& desk, std::uint64_t stream_id, wire::Job leg, Node& to, double job_cost)
    : id(stream_id),
      spec(std::move(leg)),
      consumer(to),
      total_bytes(layout_of(spec).total_bytes()),
      most_producers(spec.producers()),
      cost(job_cost),
      covered(desk.now),
      staffed(desk.now),
      desk_(desk) {}

Stream::~Stream() {
    for (auto& [name, worker] : crew.workers) {
        book(worker, 0);
        --worker.node->crews;
    }
}

Crew::Worker& Stream::hire(Node& producer) {
    if (crew.workers.contains(producer.name)) return crew.workers.at(producer.name);
    const bool local = producer.shares_memory_with(consumer);
    // A link is as much a stage of the work as a thread is, and needs bands of its own to stay busy.
    const std::uint32_t links = local ? 0 : producer.facts.interfaces() * spec.connections() + 1;
    const Crew::Worker worker{&producer,
                              local,
                              std::max(producer.facts.threads(), links),
                              producer.facts.dropped_packets(),
                              crew.free_rank(),
                              0,
                              producer.cost_of(cost)};
    ++producer.crews;
    return crew.workers[producer.name] = worker;
}

void Stream::book(Crew::Worker& worker, double share) {
    const double more = share - std::exchange(worker.share, share);
    worker.node->booked += more * worker.cost;
    if (worker.node->distance_to(consumer) > 0) worker.node->link_booked += more;
}

void Stream::dismiss(const std::string& producer, bool dead) {
    const auto found = crew.workers.find(producer);
    if (found == crew.workers.end()) return;
    Crew::Worker& worker = found->second;
    const bool may_write = worker.local && !dead && ledger_.attempts_of(producer) > 0;
    ledger_.write_off(producer, may_write);
    book(worker, 0);
    --worker.node->crews;
    crew.workers.erase(found);
    short_handed = true;
    if (may_write && stage < Stage::ending) reserve();  // Only a new round gets its slots back.
}

void Stream::reserve() {
    if (stage >= Stage::ending) return fail(last_failure_);
    wire::Reserve& reserve = *desk_.send(consumer.address, id).mutable_reserve();
    for (const auto& [name, worker] : crew.workers)
        reserve.set_threads(reserve.threads() + (worker.spare ? 0 : worker.lanes));
    reserve.set_threads(std::max(reserve.threads(), 1U));
    if (!layout_) cut_into_bands(reserve.threads());
    stage = Stage::reserving;
    ledger_ = {};
    *reserve.mutable_job() = spec;
    reserve.set_run_bands(run_bands_);
    reserve.set_round(round_ = desk_.random());
    reserve.set_started(started);
    if (leaving) withdraw();
    let_go = false;
    if (started) go();
}

void Stream::cut_into_bands(std::uint32_t threads) {
    if (spec.queued())
        spec.set_producers(std::max<std::size_t>(
            1, std::ranges::count_if(crew.workers, [](const auto& entry) { return !entry.second.spare; })));
    if (spec.band_bytes() == 0)
        spec.set_band_bytes(
            dataplane::choose_band_bytes(total_bytes, threads, spec.rate() * spec.reaction_seconds()));
    choose_owners();
    const dataplane::Layout& layout = layout_.emplace(layout_of(spec));
    for (int page = 0; page < spec.pages_size(); ++page) {
        if (owner_of(spec, page))
            run_bands_ = std::max(run_bands_, layout.first_band(page + 1) - layout.first_band(page));
    }
}

void Stream::choose_owners() {
    constexpr std::uint64_t kMostPixels = 1 << 30;
    const int distinct = spec.pages_size() / static_cast<int>(std::max(spec.copies(), 1U));
    if (spec.setups().empty() || spec.producers() <= 1 || distinct < static_cast<int>(spec.producers()))
        return;
    std::vector<int> pages;
    std::vector<double> costs;
    for (int index = 0; index < distinct; ++index) {
        const wire::Page& page = spec.pages(index);
        // A page in layers is mostly copied or scaled, which any producer does as well.
        if (!page.has_drawn() || page.drawn().has_cut() ||
            std::uint64_t{page.width()} * page.height() > kMostPixels)
            continue;
        pages.push_back(index);
        costs.push_back(desk_.model->work_of(features_of(spec, index)).total());
    }
    std::vector<std::uint32_t> ranks;
    std::vector<double> speeds;
    for (const auto& [name, worker] : crew.workers) {
        if (worker.spare) continue;
        ranks.push_back(worker.rank);
        speeds.push_back(worker.node->best_capacity > 0 ? worker.node->best_capacity
                                                        : worker.node->facts.threads());
    }
    const std::vector<std::uint32_t> owners = spread_pages(costs, speeds);
    for (std::size_t i = 0; i < pages.size(); ++i) {
        for (int copy = pages[i]; copy < spec.pages_size(); copy += distinct)
            spec.mutable_pages(copy)->set_owner(ranks[owners[i]]);
    }
}

void Stream::withdraw() {
    leaving = true;
    desk_.send(consumer.address, id).mutable_withdraw();
}

void Stream::start() {
    if (!std::exchange(let_go, true) && !begun) desk_.send(consumer.address, id).mutable_start();
}

void Stream::go() {
    started = true;
    desk_.send(consumer.address, id).mutable_go();
}

void Stream::fail(const std::string& reason) {
    if (stage == Stage::finished) return;
    if (stage != Stage::ending) last_failure_ = reason;
    if (stage == Stage::staffing && !started) outcome.set_error(reason);
    stage = stage == Stage::staffing && !started ? Stage::finished : Stage::ending;
    if (stage == Stage::ending) desk_.send(consumer.address, id).mutable_cleanup()->set_reason(last_failure_);
}

void Stream::take_account(const wire::Finished& account) {
    // An earlier stream of this job, which was held, may still be heard from.
    if (stage == Stage::finished ||
        (account.withdrawn() && stage < Stage::ending && account.round() != round_))
        return;
    if (!account.error().empty()) outcome.clear_warnings();
    if (!layout_ && spec.band_bytes() > 0) layout_.emplace(layout_of(spec));
    if (layout_)
        catch_up(account.error().empty() ? layout_->band_count()
                                         : std::min(account.bands(), layout_->band_count()));
    begun |= !account.withdrawn();
    outcome.MergeFrom(account);
    if (account.withdrawn() && stage == Stage::ending) {
        outcome.set_withdrawn(false);
        outcome.set_error(last_failure_);
    }
    for (const auto& [name, worker] : crew.workers) {
        const std::uint64_t dropped = worker.node->facts.dropped_packets();
        outcome.set_dropped_packets(outcome.dropped_packets() + dropped -
                                    std::min(dropped, worker.dropped_before));
    }
    stage = Stage::finished;
}

void Stream::handle(const Node& from, const wire::Message& event) {
    if (event.has_finished()) take_account(event.finished());
    if (stage >= Stage::ending) return;
    for (const std::string& warning :
         event.has_preloaded() ? event.preloaded().warnings() : event.computed().warnings()) {
        if (std::count(outcome.warnings().begin(), outcome.warnings().end(), warning) == 0)
            outcome.add_warnings(warning);
    }
    if (const double seconds = event.preloaded().processor_seconds() + event.computed().processor_seconds();
        seconds > 0) {
        outcome.set_work(outcome.work() + seconds * speed_of(from.facts.about()));
        if (event.has_preloaded()) contributors[from.name] = from.facts.threads();
    }
    switch (event.body_case()) {
        case wire::Message::kReserved: return take_ring(event.reserved());
        case wire::Message::kDeepened: return ledger_.deepen(event.deepened().depth());
        case wire::Message::kReady: std::tie(ready, ready_at) = std::pair(event.ready(), desk_.now); return;
        case wire::Message::kBegun: begun = true; return;
        case wire::Message::kComputed: return expel(from, event.computed());
        case wire::Message::kExpelled: return settle(event.expelled());
        case wire::Message::kFailed: return take_failure(from, event.failed());
        case wire::Message::kReleased: return release(event.released());
        case wire::Message::kPreloaded:
            if (crew.workers.contains(from.name))
                crew.workers.at(from.name).loaded = crew.workers.at(from.name).depth > 0;
            return;
        default: return;
    }
}

void Stream::take_ring(const wire::Reserved& ring) {
    if (ring.round() != round_) return;
    if (ring.bands() != layout_->band_count()) return fail("the consumer has cut this job into other bands");
    stage = began_ ? Stage::running : Stage::preloading;
    ring_ = ring;
    ledger_ = BandLedger(ring);
    ready = ring.has_ready() ? std::optional(ring.ready()) : std::nullopt;
    begun = ring.begun();
    catch_up(ring.released());
}

// News of these bands was lost, or went to another scheduler.
void Stream::catch_up(BandNumber released) {
    for (; progress.bands() < released; progress.set_bands(progress.bands() + 1))
        progress.set_bytes(progress.bytes() + layout_->place(progress.bands()).bytes);
}

void Stream::take_failure(const Node& from, const wire::Failed& failure) {
    if (!crew.workers.contains(from.name)) return;
    const std::string account =
        failure.own_fault() ? fmt::format("{}: {}", from.name, failure.reason()) : failure.reason();
    if (!failure.own_fault()) return fail(account);
    outcome.add_warnings(account + "; others did its work");
    barred[from.name] = account;
    desk_.send(from.address, id).mutable_cleanup();
    dismiss(from.name, false);
}

void Stream::release(const wire::Released& news) {
    const auto bytes = static_cast<double>(news.bytes() - std::min(news.bytes(), progress.bytes()));
    meter.bytes += bytes;
    consumer.meter.bytes += bytes;
    progress = news;
    outcome.set_running_seconds(seconds_of(desk_.clock - began_.value_or(desk_.clock)));
    ledger_.release(news.bands());
}

void Stream::preload(Crew::Worker& worker) {
    // However many producers stall, their shares together leave slots for a full depth of bands.
    worker.depth = std::min<std::uint64_t>(
        io::divide_up(ring_.depth(), spec.producers()),
        std::max<std::uint64_t>(run_bands_, std::uint64_t{dataplane::kBandsPerThread} * worker.lanes));
    wire::Preload& preload = *desk_.send(worker.node->address, id).mutable_preload();
    *preload.mutable_job() = spec;
    if (worker.local) preload.set_ring_address(ring_.ring_address());
    preload.set_depth(worker.depth);
    preload.set_rank(worker.rank);
    preload.set_ring(ring_.ring());
}

void Stream::expel(const Node& from, const wire::Computed& result) {
    BandLedger::Attempt* attempt = ledger_.find(result.ticket());
    if (attempt == nullptr)
        return desk_.send(from.address, id).mutable_cleanup()->set_ticket(result.ticket());
    if (attempt->expelling) return;
    if (ledger_.delivered(attempt->band) || attempt->producer.empty()) return end_attempt(*attempt, false);
    attempt->expelling = true;
    const Crew::Worker& worker = crew.workers.at(attempt->producer);
    const auto bytes = static_cast<double>(layout_->place(attempt->band).bytes);
    worker.node->meter.bytes += bytes;
    if (!spec.pattern()) worker.node->note_band(bytes * cost, result.processor_seconds());
    wire::Expel& expel = *desk_.send(consumer.address, id).mutable_expel();
    describe(*attempt, round_, *expel.mutable_attempt());
    *expel.mutable_result() = result;
    if (!worker.local) expel.set_data_address(from.facts.data_address());
}

void Stream::settle(const wire::Expelled& result) {
    const BandLedger::Attempt* attempt = ledger_.find(result.ticket());
    if (attempt == nullptr) return;
    if (result.outcome() == wire::Expelled::CORRUPT) outcome.set_corrupt_bands(outcome.corrupt_bands() + 1);
    if (const auto found = crew.workers.find(attempt->producer); found != crew.workers.end()) {
        auto& [name, worker] = *found;
        if (result.problem().empty()) crew.note_delivery(worker, *attempt, desk_.now);
        worker.bad_deliveries = result.problem().empty() ? 0 : worker.bad_deliveries + 1;
        if (result.problem().empty()) worker.benched_until = {};
        if (result.outcome() == wire::Expelled::LOST) worker.benched_until = desk_.now + Crew::kBench;
        if (worker.bad_deliveries >= kMaxBadRounds * worker.depth) {
            const std::string account =
                fmt::format("bands from {} keep failing to arrive: {}", name, result.problem());
            if (!crew.has_stand_in(name, desk_.now)) return fail(account);
            if (worker.bad_deliveries == kMaxBadRounds * worker.depth)
                outcome.add_warnings(account + "; others did its work");
            worker.benched_until = desk_.now + std::chrono::hours(24);
        }
    }
    end_attempt(*attempt, result.outcome() == wire::Expelled::PUBLISHED);
}

void Stream::end_attempt(const BandLedger::Attempt& attempt, bool published) {
    // A producer that rendered into the ring has no buffer to free.
    const auto found = crew.workers.find(attempt.producer);
    if (found != crew.workers.end() && !found->second.local)
        desk_.send(found->second.node->address, id).mutable_cleanup()->set_ticket(attempt.ticket);
    ledger_.finish(attempt.ticket, published);
}

void Stream::advance(double furthest) {
    if (stage != Stage::preloading && stage != Stage::running) return;
    for (auto next = crew.workers.begin(); next != crew.workers.end();) {
        auto& [name, worker] = *next++;
        if (crew.relieved(worker, desk_.now) && ledger_.attempts_of(name) == 0) {
            desk_.send(worker.node->address, id).mutable_cleanup();
            dismiss(std::string(name), true);
        } else if (worker.depth == 0) {
            preload(worker);
        }
    }
    // A press must not start on the first producer and then miss the others. One that is running takes any.
    if (stage == Stage::preloading &&
        !(crew.has_stand_in({}, desk_.now) && (crew.all_loaded() || ledger_.released() > 0)))
        return;
    stage = Stage::running;
    if (!began_) began_ = desk_.clock;
    hedge();
    while (ledger_.can_start() && !(held && spec.rate() == 0)) {
        const bool again = ledger_.retries_next();
        if (!again && static_cast<double>(ledger_.next()) > furthest * static_cast<double>(ring_.bands()))
            return;
        const Crew::Worker* chosen =
            crew.choose(ledger_, desk_.now, owner_of(spec, layout_->place(ledger_.next()).page));
        if (chosen == nullptr) return;
        if (again) outcome.set_retried_bands(outcome.retried_bands() + 1);
        describe(ledger_.start(desk_.random(), chosen->node->name, desk_.now), round_,
                 *desk_.send(chosen->node->address, id).mutable_compute());
    }
}

// Heartbeats do not show a stuck thread or a dead data link, and a press cannot wait for their absence.
void Stream::hedge() {
    const BandLedger::Attempt* oldest = ledger_.oldest();
    if (oldest == nullptr) return;
    const Time age = desk_.now - oldest->started;
    Time least = spec.setups().empty() ? Time(kSilence) : kDrawingPatience;
    if (spec.rate() > 0) least = std::min<Time>(time_of(spec.reaction_seconds() / 4), kSilence);
    // First bands are slow: files are opened and links come up.
    const bool stuck =
        age >= (crew.usual() == Time() ? std::chrono::seconds(2) : std::max(least, 8 * crew.usual()));
    const double bands_before = static_cast<double>(oldest->band) - static_cast<double>(ledger_.released());
    const bool nearly_due =
        spec.rate() > 0 && ledger_.released() > 0 && age > 2 * crew.usual() &&
        bands_before * static_cast<double>(layout_->band_bytes()) / spec.rate() < spec.reaction_seconds() / 2;
    if ((!stuck && !nearly_due) || !crew.has_stand_in(oldest->producer, desk_.now)) return;
    if (!stuck) return ledger_.doubt(oldest->ticket);
    crew.workers.at(oldest->producer).benched_until = desk_.now + Crew::kBench;
    ledger_.doubt(std::string(oldest->producer));
}

void Stream::tick(Time passed) {
    meter.tick(passed);
    if (crew.answering() > 0 && stage != Stage::staffing) staffed = desk_.now;
    // One that is passed over for being slow must get another chance in the end.
    for (auto& [name, worker] : crew.workers) {
        if (desk_.now - worker.delivered > std::chrono::seconds(1)) worker.pace -= worker.pace / 16;
    }
}

double Stream::share_in_ring() const {
    return ring_.bands() == 0 ? 1 : ledger_.depth() / static_cast<double>(ring_.bands());
}

std::uint32_t Stream::pages_done() const {
    if (!layout_) return 0;
    return progress.bands() >= layout_->band_count() ? spec.pages_size()
                                                     : layout_->place(progress.bands()).page;
}

}  // namespace pressfeed::control
