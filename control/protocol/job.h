#pragma once
#include <string>

#include "control/messages.pb.h"
#include "dataplane/band/layout.h"
#include "rip/layout/placement.h"
#include "rip/settings.h"
#include "rip/source/spool.h"

namespace pressfeed::control {

// A job as each layer sees it.

/// A job's streams have its id and the fifteen after it.
inline std::uint64_t job_of(std::uint64_t stream) { return stream & ~std::uint64_t{15}; }

/// The printer's inks that are in its bands, in order.
std::vector<std::uint32_t> inks_of(const wire::Job& job);
/// Its inks' share of the job's rate.
double rate_of_leg(const wire::Job& job, int leg);
/// With only that leg's inks and rate.
wire::Job leg_of(const wire::Job& job, int leg);
dataplane::Layout layout_of(const wire::Job& job);
rip::Settings settings_of(const wire::Printer& printer);
rip::Placement placement_of(const wire::Page& page);
rip::Spool spool_of(const wire::Job& job);

/// Its legs' consumers or, until it is `placed`, its pool's, each with the rate that it has there.
std::vector<std::pair<std::string, double>> rates_of(const wire::Job& job, bool placed);
/// Empty for a page that is shared out by bands.
std::optional<std::uint32_t> owner_of(const wire::Job& job, std::uint32_t page);

/// For messages: the file, and the page unless it is an image file's first.
std::string page_label(const wire::Page& page);

/// Fills in a printer's pattern for file names. Throws if it is malformed.
std::string fill_name(const std::string& pattern, const std::string& stem, const std::string& page,
                      const std::string& ink, int number);
std::string plane_name(const wire::Job& job, int page, int ink);
/// Empty if the job writes none.
std::string manifest_name(const wire::Job& job);
std::string in_folder(const wire::Job& job, const std::string& name);
/// The first page's proof has the name that was asked for; later ones get "_p0002" and so on. Empty for a
/// page that has none, as a further copy does not.
std::string preview_path(const wire::Job& job, int page);

}  // namespace pressfeed::control
