#pragma once
#include <string>

#include "control/messages.pb.h"
#include "dataplane/band/layout.h"
#include "dataplane/sink/file_sink.h"
#include "rip/settings.h"

namespace pressfeed::control {

// A job as each layer sees it.

dataplane::Layout layout_of(const wire::Job& job);
rip::Settings settings_of(const wire::Job& job);
dataplane::FileFormat file_format_of(const wire::Job& job);

/// For messages: the file, and the page if it is not the first.
std::string page_label(const wire::Page& page);
/// Where a plane of a page is stored, for a job that stores them.
std::string plane_path(const wire::Job& job, int page, const dataplane::Ink& ink);
/// The first page's proof has the name that was asked for; later ones get "_p0002" and so on.
std::string preview_path(const wire::Job& job, int page);

}  // namespace pressfeed::control
