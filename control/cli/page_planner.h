#pragma once
#include <set>

#include "control/cli/job_plan.h"
#include "rip/document/document.h"
#include "rip/settings.h"

namespace pressfeed::control {

constexpr int kMaxPages = 100'000;

/// Adds files' pages to a job, each laid out on its sheet, and says what the user should know of them.
class PagePlanner {
public:
    PagePlanner(const PrintRequest& request, const LoadedPrinter& printer, PlannedJob& planned);

    /// Errors name the file and the page.
    void add_file(const std::string& path, const std::string& stem);

private:
    void add_images(const rip::File& file, wire::Page& page);
    void add_document(const rip::File& file, wire::Page& page);
    wire::Page& add_page(const rip::Image& image, wire::Page& page);
    void note_colour(const rip::Image& image);

    const PrintRequest& request_;
    const LoadedPrinter& printer_;
    const rip::Settings settings_;
    PlannedJob& planned_;
    std::optional<rip::document::Interpreter> interpreter_;
    std::set<std::string> notes_;
};

}  // namespace pressfeed::control
