#pragma once
#include "control/printer/calibration_files.h"
#include "control/printer/layers.h"
#include "control/printer/printer.h"

namespace pressfeed::control {

/// Fills in the inks of a printer whose resolution, ink names and process channels are set.
void read_inks(const Layers& layers, const PrinterRequest& request, LoadedPrinter& loaded);

/// By folded name, or null.
wire::Ink* find_ink(wire::Printer& printer, const std::string& name);

}  // namespace pressfeed::control
