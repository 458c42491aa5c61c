#include "control/printer/description.h"

#include "io/checksum.h"
#include "io/error.h"

namespace pressfeed::control {

wire::Describe description_of(const PrinterRequest& request) {
    wire::Describe choices;
    choices.set_medium(request.medium);
    choices.set_mode(request.mode);
    if (request.dpi) choices.add_dpi(request.dpi->first), choices.add_dpi(request.dpi->second);
    if (request.bits) choices.set_bits(*request.bits);
    if (request.intent) choices.set_intent(*request.intent);
    if (request.ink_limit) choices.set_ink_limit(*request.ink_limit);
    if (request.filter) choices.set_filter(*request.filter);
    for (const auto& [spot, target] : request.spots) {
        wire::SpotRule& rule = *choices.add_spots();
        rule.set_spot(spot);
        rule.set_target(target);
    }
    choices.set_average_line_art(request.average_line_art);
    choices.set_uncalibrated(request.uncalibrated);
    return choices;
}

PrinterRequest request_of(const wire::Describe& choices, PrinterRequest own) {
    if (choices.intent() >= kIntentNames.size() || choices.filter() >= kFilterNames.size() ||
        choices.bits() > 8)
        io::fail("the request is malformed");
    if (!choices.medium().empty()) own.medium = choices.medium();
    if (!choices.mode().empty()) own.mode = choices.mode();
    if (choices.dpi_size() == 2) own.dpi = {choices.dpi(0), choices.dpi(1)};
    if (choices.has_bits()) own.bits = choices.bits();
    if (choices.has_intent()) own.intent = static_cast<int>(choices.intent());
    if (choices.has_ink_limit()) own.ink_limit = choices.ink_limit();
    if (choices.has_filter()) own.filter = static_cast<int>(choices.filter());
    for (const wire::SpotRule& rule : choices.spots()) own.spots.emplace_back(rule.spot(), rule.target());
    own.average_line_art = choices.average_line_art();
    own.uncalibrated = choices.uncalibrated();
    return own;
}

std::uint64_t kind_of(const LoadedPrinter& loaded) {
    const wire::Printer& printer = loaded.printer;
    const wire::Output& output = printer.output();
    std::string facts =
        fmt::format("{} {} {} {} {} {} {}", printer.x_dpi(), printer.y_dpi(), loaded.width_inches.value_or(0),
                    printer.head_nozzles(), output.row_multiple(), output.word_bytes(), output.inverted());
    for (const wire::Ink& ink : printer.inks()) facts += fmt::format(" {} {}", ink.name(), ink.bits());
    return io::checksum({reinterpret_cast<const std::uint8_t*>(facts.data()), facts.size()});
}

}  // namespace pressfeed::control
