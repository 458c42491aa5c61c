#include "control/forecast/features.h"

#include <algorithm>

namespace pressfeed::control {

// From `bench/forecasts`, which fits them.
const std::array<FeatureFacts, kFeatures> kFeatureFacts{{
    {"streams", 1e-3, false},           {"pages", 5e-4, false},
    {"screened_samples", 2e-11, false}, {"deep_samples", 1e-11, false},
    {"uneven_samples", 2e-11, false},   {"stitched_samples", 1.5e-11, false},
    {"widened_samples", 5e-11, false},  {"cubic_samples", 3e-11, false},
    {"edge_samples", 4e-9, false},      {"rgb_pixels", 9e-10, false},
    {"other_pixels", 1e-10, false},     {"read_bytes", 1e-10, false},
    {"reduced_bytes", 1e-10, false},    {"turned_bytes", 3e-10, false},
    {"unpacked_bytes", 2e-9, false},    {"copied_bytes", 5e-11, false},
    {"pattern_bytes", 3e-11, false},    {"jpeg_samples", 5e-10, true},
    {"jpeg_bytes", 5e-9, true},         {"progressive_bytes", 2e-8, true},
    {"png_bytes", 1.5e-9, true},        {"png_stored_bytes", 4e-9, true},
    {"interpreters", 5e-2, true},       {"drawn_pages", 3e-3, false},
    {"content_bytes", 2e-7, false},     {"picture_pixels", 3e-8, false},
    {"painted_pixels", 3e-9, false},    {"black_pixels", 3e-11, false},
    {"grey_pixels", 1e-10, false},      {"colour_pixels", 4e-10, false},
    {"spot_pixels", 4e-9, false},       {"document_samples", 1e-11, false},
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
    return sum;
}

}  // namespace pressfeed::control
