#pragma once
#include <array>

#include "control/messages.pb.h"

namespace pressfeed::control {

/// What a producer's time is taken to be linear in. Stored forecasts number them, so new ones go at the end.
enum class Feature {
    streams,
    pages,
    screened_samples,
    deep_samples,
    uneven_samples,
    stitched_samples,
    widened_samples,
    cubic_samples,
    edge_samples,
    rgb_pixels,
    other_pixels,
    read_bytes,
    reduced_bytes,
    turned_bytes,
    unpacked_bytes,
    copied_bytes,
    pattern_bytes,
    jpeg_samples,
    jpeg_bytes,
    progressive_bytes,
    png_bytes,
    png_stored_bytes,
    interpreters,
    drawn_pages,
    content_bytes,
    picture_pixels,
    painted_pixels,
    black_pixels,
    grey_pixels,
    colour_pixels,
    spot_pixels,
    document_samples,
    colour_links,
    transparent_pixels,
    count
};
constexpr std::size_t kFeatures = static_cast<std::size_t>(Feature::count);

struct FeatureFacts {
    enum Kind {
        shared,  // Any number of threads share it.
        alone,   // One thread does it, on every producer that has a part of the page.
        start,   // Each interpreter does it before its first page.
    };

    const char* name;
    double seconds;  // For each, on the standard processor, before anything is learned.
    Kind kind = shared;
};
extern const std::array<FeatureFacts, kFeatures> kFeatureFacts;

struct Features : std::array<double, kFeatures> {
    double operator[](Feature feature) const { return at(static_cast<std::size_t>(feature)); }
    double& operator[](Feature feature) { return at(static_cast<std::size_t>(feature)); }
};

Features features_of(const wire::Job& job, int page);
Features features_of(const wire::Job& job);

}  // namespace pressfeed::control
