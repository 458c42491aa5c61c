#pragma once
#include <memory>
#include <vector>

#include "control/messages.pb.h"
#include "dataplane/sink/sink.h"

namespace pressfeed::control {

/// The files and the proof that a job asks for. Both arguments outlive the sinks.
std::vector<std::unique_ptr<dataplane::Sink>> make_output_sinks(const wire::Job& job,
                                                                const dataplane::Layout& layout);

}  // namespace pressfeed::control
