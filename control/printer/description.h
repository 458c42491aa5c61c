#pragma once
#include "control/printer/printer.h"

namespace pressfeed::control {

// A consumer's printer file stays on its host. A client sends only its choices, which name no path.

wire::Describe description_of(const PrinterRequest& request);
/// Those choices, on the consumer's `own`.
PrinterRequest request_of(const wire::Describe& choices, PrinterRequest own);

/// Equal for printers that take the same bytes. A new calibration does not change it.
std::uint64_t kind_of(const LoadedPrinter& loaded);

}  // namespace pressfeed::control
