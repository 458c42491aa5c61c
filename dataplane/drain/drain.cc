#include "dataplane/drain/drain.h"

#include <algorithm>
#include <optional>

#include "dataplane/drain/pacer.h"

namespace pressfeed::dataplane {
namespace {

// Lateness is judged by when the band was published, not by when this thread came to look.
Ring::Published wait_for_band(Ring& ring, BandNumber band, Clock::time_point due) {
    const std::optional<Ring::Published> published = ring.wait_for(band, due);
    if (!published || published->at > due) {
        const BandPlace place = ring.layout().place(band);
        ring.fail_for_underrun(place.page, place.first_row);
    }
    ring.throw_if_failed();
    return *published;
}

void write_rows(Ring& ring, const Rows& rows, const std::vector<Sink*>& sinks, std::optional<Pacer>& pacer) {
    // Lateness is judged band by band, so waking more often would only cost a farm's host its processors.
    constexpr double kRunSeconds = 0.05;
    const std::size_t row_bytes = ring.layout().row_bytes(rows.page);
    for (std::uint32_t done = 0; done < rows.count;) {
        std::uint32_t count = rows.count - done;
        if (pacer) count = std::min(count, pacer->run_rows(row_bytes, kRunSeconds));
        for (Sink* sink : sinks) sink->write(rows.part(done, count));
        done += count;
        if (pacer) {
            pacer->take(count * row_bytes);
            ring.sleep_until(pacer->next_due());
        }
        ring.throw_if_failed();
    }
}

}  // namespace

void drain(Ring& ring, const std::vector<Sink*>& sinks, const DrainOptions& options,
           const std::function<void(BandNumber)>& released, DrainTimes& times) {
    constexpr Clock::time_point kNever = Clock::time_point::max();
    const Layout& layout = ring.layout();
    const double rate = options.driver ? 0 : options.rate;
    times.first_band = wait_for_band(ring, 0, kNever).at;
    for (BandNumber band = 1; rate > 0 && band < ring.size().depth; ++band) wait_for_band(ring, band, kNever);
    times.started = options.await_turn();
    std::optional<Pacer> pacer;
    if (rate > 0) pacer.emplace(rate, times.started);

    for (BandNumber band = 0; band < layout.band_count(); ++band) {
        const auto [slot, published] = wait_for_band(ring, band, pacer ? pacer->next_due() : kNever);
        if (band > 0) times.longest_wait = std::max(times.longest_wait, published - times.ended);
        const Rows rows = layout.rows(band, ring.slot(slot).data());
        if (rows.first == 0) {
            for (Sink* sink : sinks) sink->begin_page(rows.page);
        }
        write_rows(ring, rows, sinks, pacer);
        ring.seal(slot, 0);  // Orders our reads before the slot's next writer.
        if (!options.driver) ring.release(band);
        if (!ring.wait_released(band + 1)) ring.throw_if_failed();
        released(band);
        times.ended = Clock::now();
        if (band + 1 == layout.band_count()) options.end_turn(pacer ? pacer->next_due() : times.ended);
        if (rows.first + rows.count == layout.pages()[rows.page].height) {
            for (Sink* sink : sinks) sink->end_page(rows.page);
        }
    }
    for (Sink* sink : sinks) sink->finish();
    ring.throw_if_failed();
    for (Sink* sink : sinks) sink->commit();
}

}  // namespace pressfeed::dataplane
