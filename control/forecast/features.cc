#include "control/forecast/features.h"

#include <algorithm>

namespace pressfeed::control {

// From `bench/planning fit`. It has no grey pages or test patterns, whose figures are guesses.
const std::array<FeatureFacts, kFeatures> kFeatureFacts{{
    {"streams", 2.1e-3},
    {"pages", 9.5e-4},
    {"screened_samples", 2.9e-11},
    {"deep_samples", 4.1e-11},
    {"uneven_samples", 3.9e-12},
    {"stitched_samples", 1.3e-11},
    {"widened_samples", 5.4e-11},
    {"cubic_samples", 7.8e-11},
    {"edge_samples", 3.3e-9},
    {"rgb_pixels", 2.7e-9},
    {"other_pixels", 3.0e-10},
    {"read_bytes", 1.6e-10},
    {"reduced_bytes", 7.6e-11},
    {"turned_bytes", 7.6e-10},
    {"unpacked_bytes", 2.0e-9},
    {"copied_bytes", 1.5e-10},
    {"pattern_bytes", 3.0e-11},
    {"jpeg_samples", 2.4e-11, FeatureFacts::alone},
    {"jpeg_bytes", 1.4e-8, FeatureFacts::alone},
    {"progressive_bytes", 3.7e-8, FeatureFacts::alone},
    {"png_bytes", 1.6e-9, FeatureFacts::alone},
    {"png_stored_bytes", 6.4e-9, FeatureFacts::alone},
    {"interpreters", 1.1e-1, FeatureFacts::start},
    {"drawn_pages", 4.3e-3},
    {"content_bytes", 8.0e-8},
    {"picture_pixels", 1.9e-8},
    {"painted_pixels", 2.2e-9},
    {"black_pixels", 8.4e-11},
    {"grey_pixels", 1.0e-10},
    {"colour_pixels", 8.3e-10},
    {"spot_pixels", 2.6e-8},
    {"document_samples", 1.2e-11},
    {"colour_links", 1.2e-1, FeatureFacts::start},
    {"transparent_pixels", 1.5e-8},
}};

namespace {

using enum Feature;
using Source = wire::Source;

double real(std::uint64_t number) { return static_cast<double>(number); }

/// How many of the job's inks there are, and how many take each of the slower ways.
struct InkCounts {
    explicit InkCounts(const wire::Job& job) {
        for (int index = 0; index < job.printer().inks_size(); ++index) {
            if (!job.inks().empty() && std::count(job.inks().begin(), job.inks().end(), index) == 0) continue;
            const wire::Ink& ink = job.printer().inks(index);
            ++all;
            bytes += ink.bits() / 8.0;
            uneven += ink.drops_size() > 1 ? ink.drops_size() / 3.0 : 0;
            stitched +=
                job.printer().head_nozzles() > 0 || ink.offset_across() > 0 || ink.offset_along() > 0 ? 1 : 0;
        }
    }

    double all = 0;
    double bytes = 0;
    double uneven = 0;
    double stitched = 0;
};

void add_decoding(const Source& source, double share_read, double share_passed, Features& sum) {
    const double bytes = real(source.pixels()) * source.pixel_bytes();
    const double stored = real(source.stored_bytes());
    const bool png = source.coding() == Source::PNG || source.coding() == Source::INTERLACED_PNG;
    const bool jpeg = source.coding() == Source::JPEG || source.coding() == Source::PROGRESSIVE_JPEG;
    if (source.turned()) share_read = share_passed = 1, sum[turned_bytes] += bytes;
    if (source.coding() == Source::INTERLACED_PNG) share_passed *= 2;
    sum[read_bytes] += bytes * share_read;
    if (source.coding() == Source::PACKED) sum[unpacked_bytes] += (bytes + 2 * stored) / 2 * share_read;
    if (jpeg) sum[jpeg_samples] += bytes * share_passed, sum[jpeg_bytes] += stored * share_passed;
    if (source.coding() == Source::PROGRESSIVE_JPEG) sum[progressive_bytes] += stored + bytes / 20;
    if (png) sum[png_bytes] += bytes * share_passed, sum[png_stored_bytes] += stored * share_passed;
}

void add_screening(double pixels, const InkCounts& inks, Features& sum) {
    sum[screened_samples] += pixels * inks.all;
    sum[deep_samples] += pixels * inks.bytes;
    sum[uneven_samples] += pixels * inks.uneven;
    sum[stitched_samples] += pixels * inks.stitched;
}

void add_image(const wire::Job& job, const wire::Page& page, const InkCounts& inks, Features& sum) {
    const Source& source = page.source();
    const wire::Run& across = page.across();
    const wire::Run& along = page.along();
    const double height = std::max(source.height(), 1U);
    add_decoding(source, along.count() / height * (source.coding() == Source::PLAIN ? along.repeats() : 1),
                 (along.first() + along.count()) / height, sum);
    const double rows = real(std::min(along.count(), along.printed())) * along.repeats();
    const double converted = rows * std::min(across.count(), across.printed());
    sum[source.cmyk_or_grey() ? other_pixels : rgb_pixels] +=
        converted * (source.cmyk_or_grey() ? source.pixel_bytes() : std::max(inks.all / 4, 1.0));
    if (along.printed() < along.count() || across.printed() < across.count())
        sum[reduced_bytes] +=
            real(along.count()) * along.repeats() * across.count() * source.pixel_bytes() + 12 * converted;
    if (across.printed() != across.count() || across.repeats() > 1)
        sum[widened_samples] += rows * page.width() * inks.all;
    const double pixels = real(page.width()) * along.printed() * along.repeats();
    add_screening(pixels, inks, sum);
    const bool enlarged = along.printed() > along.count();
    if (enlarged && job.printer().filter() >= 2) sum[cubic_samples] += pixels * inks.all;
    if (enlarged && job.printer().filter() == 3) sum[edge_samples] += converted * inks.all;
}

void add_drawing(const wire::Page& page, const InkCounts& inks, Features& sum) {
    using rip::document::Depth;
    const Source& source = page.source();
    const rip::document::PagePlan& plan = page.drawn();
    const double pixels = real(plan.drawing().width()) * plan.drawing().height();
    const auto add_layer = [&](Depth depth, double share) {
        sum[!plan.drawing().spots().empty()
                ? spot_pixels
                : std::array{black_pixels, grey_pixels, colour_pixels}.at(depth)] += pixels * share;
    };
    sum[drawn_pages] += 1;
    sum[content_bytes] += real(source.stored_bytes()) * source.share_drawn();
    sum[document_samples] += real(page.width()) * page.height() * inks.bytes * 4;
    if (plan.cut().has_overlay_depth()) add_layer(plan.cut().overlay_depth(), 1);
    if (plan.cut().has_photo() && source.share_drawn() > 0.1) {
        const double photo = real(plan.cut().photo().width()) * plan.cut().photo().height();
        sum[jpeg_samples] += 4 * photo;
        sum[rgb_pixels] += std::min(photo, pixels);
        sum[widened_samples] +=
            std::min(real(plan.cut().photo().height()) * plan.drawing().width(), pixels) * inks.all;
        add_screening(pixels, inks, sum);
    } else if (plan.cut().identity() == 0 || source.share_drawn() > 0.5) {
        add_layer(plan.drawing().depth(), 1);
        sum[picture_pixels] += real(source.pixels());
        sum[painted_pixels] += pixels * source.painted();
        sum[transparent_pixels] += source.transparent() ? pixels : 0;
    } else {
        sum[copied_bytes] += pixels * inks.bytes;
    }
}

void add_page(const wire::Job& job, const wire::Page& page, const InkCounts& inks, Features& sum) {
    const double bytes = real(page.width()) * page.height() * inks.bytes;
    if (job.pattern()) return static_cast<void>(sum[pattern_bytes] += bytes);
    // The first copy is kept as well as made, in memory that is new.
    if (job.copies() > 1) sum[copied_bytes] += page.copy() == 0 ? 3 * bytes : bytes;
    if (page.copy() > 0 && job.copies() > 1) return;
    sum[pages] += 1;
    page.has_drawn() ? add_drawing(page, inks, sum) : add_image(job, page, inks, sum);
}

}  // namespace

Features features_of(const wire::Job& job, int page) {
    Features sum{};
    add_page(job, job.pages(page), InkCounts(job), sum);
    return sum;
}

Features features_of(const wire::Job& job) {
    const InkCounts inks(job);
    Features sum{};
    sum[streams] = 1;
    sum[interpreters] = job.setups().empty() ? 0 : 1;
    for (const wire::Page& page : job.pages()) add_page(job, page, inks, sum);
    const bool managed = std::any_of(job.setups().begin(), job.setups().end(),
                                     [](const auto& setup) { return setup.managed(); });
    sum[colour_links] = managed && sum[colour_pixels] + sum[spot_pixels] > 0 ? 1 : 0;
    return sum;
}

}  // namespace pressfeed::control
