#include "control/cli/option_groups.h"

#include <fmt/core.h>

#include <filesystem>
#include <sstream>

#include "control/cli/passwords.h"
#include "control/cli/units.h"
#include "io/text.h"

namespace pressfeed::control {

constexpr double kMiB = 1 << 20;

double within(double value, double least, double most, const char* range) {
    if (value < least || value > most) throw UsageError(fmt::format("must be {}", range));
    return value;
}

double rate_of(Text text) {
    return within(parse_bytes_per_second(text), 1024, 1e15, "from 1KiB/s to 1000TB/s");
}
double wait_of(Text text) { return within(parse_seconds(text), 0, 24 * 3600, "at most 24h"); }
double share_of(Text text) { return within(parse_percent(text), 0, 100, "at most 100%") / 100; }

std::chrono::microseconds microseconds_of(Text text) {
    return std::chrono::microseconds(static_cast<std::int64_t>(wait_of(text) * 1e6));
}

std::string path_ending(Text text, const char* extension) {
    if (!io::folded(std::filesystem::path(text).extension().native()).starts_with(extension))
        throw UsageError(fmt::format("expected a name that ends in {}, not '{}'", extension, text));
    return text;
}

std::string short_name(Text text) {
    if (text.empty() || text.size() > 64) throw UsageError("a name has 1 to 64 characters");
    return text;
}

std::size_t memory_of(Text text) {
    return static_cast<std::size_t>(within(parse_bytes(text), 64 << 10, 1e15, "from 64KiB to 1000TB"));
}

void add_turn_options(Options& options, Text angle_option, TurnChoice& choice) {
    options.add_choice(angle_option, {"0", "90", "180", "270"}, "Turn clockwise", "0",
                       [&](int quarters) { choice.degrees = 90 * quarters; });
    options.add_flag("--mirror", "Swap left and right, after turning", choice.mirror);
}

void add_spool_options(Options& options, wire::Job& job) {
    options.add("--memory", "SIZE",
                "The most for a turned or repeated image, for backdrops or for copies; the rest is spooled",
                "1GiB", [&](Text text) { job.set_memory(memory_of(text)); });
    options.add("--spool", "DIR",
                "Where turned images and spooled pages are kept [spool in the cache folder]", [&](Text text) {
                    job.set_spool(text);
                    job.mutable_limits()->set_scratch(text);
                });
    options.add("--spool-limit", "SIZE", "The most that is kept there, or 0", "20GiB", [&](Text text) {
        job.set_spool_limit(
            text == "0" ? 0
                        : static_cast<std::uint64_t>(within(parse_bytes(text), 0, 1e15, "at most 1000TB")));
    });
}

void add_output_options(Options& options, wire::Job& job, bool& wants_files, Text driver_wait) {
    job.set_folder(".");
    options.add("-o,--output", "DIR", "Folder for the separations [.]", [&](Text text) {
        job.set_folder(text.empty() ? "." : text);
        wants_files = true;
    });
    options.add_choice("--format", {"null", "tiff", "raw"}, "What to store; null only hashes", "tiff",
                       [&](int format) {
                           job.set_format(static_cast<wire::Job::Format>(format));
                           wants_files = true;
                       });
    wants_files = false;
    options.add("--ring", "NAME", "Feed the driver that attaches to this name; files then need -o",
                [&](Text text) { job.set_ring(short_name(text)); });
    options.add("--driver-wait", "TIME", "How long a job waits for that driver", driver_wait,
                [&](Text text) { job.set_driver_wait_seconds(wait_of(text)); });
}

void add_printer_choice(Options& options, PrinterRequest& printer) {
    options.add("--printer", "FILE.toml", "The printer file; other options override it [CMYK, built in]",
                [&](Text text) { printer.file = text; });
    options.add("--medium", "NAME", "Which of its media", [&](Text text) { printer.medium = text; });
    options.add("--mode", "NAME", "Which of its modes", [&](Text text) { printer.mode = text; });
}

void add_printer_options(Options& options, PrinterRequest& printer) {
    add_printer_choice(options, printer);
    options.add("--dpi", "N|NxM", "Printer resolution, across and along [600]",
                [&](Text text) { printer.dpi = parse_dpi(text); });
    options.add_choice("--bits", {"1", "2", "4", "8"}, "Bits a drop; 8 is unscreened [2]", "",
                       [&](int power) { printer.bits = 1U << power; });
    options.add_choice("--filter", kFilterNames, "How to scale [bilinear]", "",
                       [&](int filter) { printer.filter = filter; });
    options.add_choice("--line-art", {"sharp", "average"}, "How to reduce 1-bit images", "sharp",
                       [&](int way) { printer.average_line_art = way == 1; });
    options.add("--profile", "FILE.icc",
                "The printer's profile, or a device link [Ghostscript's default_cmyk.icc]",
                [&](Text text) { printer.profile = text; });
    options.add_choice("--intent", kIntentNames, "Rendering intent [relative]", "",
                       [&](int intent) { printer.intent = intent; });
    options.add("--ink-limit", "PERCENT", "Most ink on a pixel, all inks together [320]", [&](Text text) {
        printer.ink_limit = within(parse_percent(text), 100, 1600, "from 100 to 1600") / 100;
    });
    options.add(
        "--spot", "NAME=TARGET", "Send a spot colour to an ink, to process or to omit; repeat it for more",
        [&](Text text) {
            const std::size_t equals = text.rfind('=');
            if (equals == std::string::npos)
                throw UsageError(fmt::format("expected a form such as 'CutContour=omit', not '{}'", text));
            printer.spots.emplace_back(text.substr(0, equals), text.substr(equals + 1));
        },
        Count::any);
    options.add_flag("--uncalibrated",
                     "For a calibration chart: no curves, limits or gains, and each ink alone",
                     printer.uncalibrated);
}

void add_page_options(Options& options, PageChoice& pages, rip::document::Limits& limits) {
    options.add("--pages", "1-3,7", "Which pages of each file [all]",
                [&](Text text) { pages.ranges = parse_pages(text); });
    options.add_choice("--box", {"crop", "media", "bleed", "trim", "art"}, "Which box of a PDF's pages",
                       "crop", [&](int box) { pages.box = static_cast<rip::document::Box>(box); });
    options.add("--password-file", "FILE", "Passwords for PDFs, one a line [ask at the terminal]",
                [&](Text text) { pages.passwords = read_passwords(text); });
    options.add("--page-timeout", "TIME", "The longest that Ghostscript may work without a result", "5min",
                [&](Text text) { limits.set_seconds(wait_of(text)); });
    options.add("--page-memory", "SIZE", "The most that each of its processes may take", "4GiB",
                [&](Text text) { limits.set_memory(memory_of(text)); });
}

void add_sheet_options(Options& options, PrintRequest& request) {
    SheetRequest& sheet = request.sheet;
    options.add("--width", "LENGTH", "Printed width, such as 20in or 500mm",
                [&](Text text) { sheet.size[0] = parse_inches(text); });
    options.add("--height", "LENGTH", "Printed height; with only one side given, the shape is kept",
                [&](Text text) { sheet.size[1] = parse_inches(text); });
    options.add("--crop", "LEFT:TOP:WIDTH:HEIGHT", "The part to print, in lengths or px of the turned image",
                [&](Text text) { sheet.set_crop(text); });
    options.add("--margin", "LENGTH", "Blank all round, or ACROSS:ALONG, or LEFT:TOP:RIGHT:BOTTOM",
                [&](Text text) { sheet.set_margins(text); });
    options.add("--repeat", "ACROSSxALONG", "Step and repeat each image on its sheet", [&](Text text) {
        std::tie(sheet.repeats[0], sheet.repeats[1]) = parse_sides(text, 1'000'000);
    });
    options.add("--gap", "LENGTH", "Between repeats, or ACROSS:ALONG",
                [&](Text text) { sheet.set_gap(text); });
    add_page_options(options, request.pages, *request.job.mutable_limits());
    options.add_flag("--full-render", "Have Ghostscript draw all of every page, with no short cut",
                     request.full_render);
    options.add("--copies", "N", "Collated, and rendered once", "1",
                [&](Text text) { request.job.set_copies(parse_count(text, 1, 100'000)); });
}

/// What both ends of a link take.
void add_link_options(Options& options, dataplane::TransportOptions& transport) {
    const std::vector<std::string> names{"auto", "shm", "uring", "socket", "dpdk"};
    options.add_choice("--transport", names, "How bands reach the ring", "auto",
                       [&transport, names](int choice) { transport.name = names[choice]; });
    options.add(
        "--interface", "ADDRESS", "This host's IP address for bands; repeat it for several links [loopback]",
        [&](Text text) { transport.interfaces.push_back(parse_own_address(text)); }, Count::any);
    options.add("--eal", "ARGUMENTS", "DPDK's own arguments, which name one port [memif on this host]",
                [&](Text text) { transport.eal = text; });
    options.add("--mtu", "BYTES", "Of the DPDK link [1500; 9000 on memif]",
                [&](Text text) { transport.mtu = parse_count(text, 576, 16000); });
}

void add_threads_option(Options& options, std::uint32_t& threads) {
    options.add("--threads", "N", "Rendering threads of a producer [the processors, shared out]",
                [&](Text text) { threads = parse_count(text, 1, 256); });
}

void add_scheduler_option(Options& options, std::string& endpoints, Text preset) {
    options.add("--scheduler", "HOST:PORT,...", "The scheduler and its standbys, or auto" + preset,
                [&](Text text) {
                    std::istringstream list(text);
                    endpoints.clear();
                    for (std::string one; std::getline(list >> std::ws, one, ',');)
                        endpoints += fmt::format("{}{}", endpoints.empty() ? "" : ",",
                                                 io::folded(text) == "auto" ? "auto" : parse_endpoint(one));
                    if (endpoints.empty()) throw UsageError("expected HOST:PORT");
                });
}

void add_queue_options(Options& options, wire::Job& job, Destination& to) {
    add_scheduler_option(options, to.scheduler, "");
    options.add(
        "--to", "NAME[:INK,...]",
        "Its consumer or pool to print on; repeat it to send inks to several consumers",
        [&](Text text) { to.legs.push_back(text); }, Count::any);
    options.add("--deadline", "TIME", "From now, when it should be done", [&](Text text) {
        job.set_deadline_seconds(within(parse_seconds(text), 0, 366 * 24 * 3600, "at most a year"));
    });
    options.add("--priority", "N", "From -100 to 100; higher goes first", "0", [&](Text text) {
        const bool below = text.starts_with('-');
        const auto amount =
            static_cast<int>(parse_count(text.substr(below || text.starts_with('+') ? 1 : 0), 0, 100));
        job.set_priority(below ? -amount : amount);
    });
    options.add("--spare", "N", "Producers to preload in case one fails", "0",
                [&](Text text) { job.set_spares(parse_count(text, 0, 16)); });
    options.add_flag("--detach", "Print the job's number once it is accepted, and end", to.detach);
}

void add_key_option(Options& options, std::string& key_file) {
    options.add("--key", "FILE", "The cluster key [cluster.key in the configuration folder]",
                [&](Text text) { key_file = text; });
}

void add_delivery_options(Options& options, wire::Job& job, ClusterOptions& cluster, bool* at_nominal_rate) {
    options.add("--rate", "RATE",
                "Drain as a press would, such as 2GiB/s or nominal; a late row fails the job",
                [&job, at_nominal_rate](Text text) {
                    if (at_nominal_rate != nullptr && io::folded(text) == "nominal") {
                        *at_nominal_rate = true;
                    } else {
                        job.set_rate(rate_of(text));
                    }
                });
    options.add("--reaction", "TIME", "With --rate, how long the ring lasts if bands stop coming", "200ms",
                [&](Text text) { job.set_reaction_seconds(wait_of(text)); });
    options.add("--band-size", "SIZE",
                "Size of a band, all inks together [256KiB to 4MiB, by the job's size]", [&](Text text) {
                    job.set_band_bytes(static_cast<std::uint64_t>(
                        within(parse_bytes(text), 1, 256 * kMiB, "from 1 to 256MiB")));
                });
    options.add_choice("--wait", {"futex", "yield", "spin"},
                       "How the ring's reader waits; only futex frees its processor", "futex",
                       [&](int mode) { job.set_wait_mode(mode); });
    options.add("--producers", "N",
                "Producers to run or, with --listen, to wait for [1]; the most that a scheduler uses",
                [&](Text text) { cluster.producers = parse_count(text, 1, 64); });
    options.add_flag("--processes", "Run shm producers as child processes, as other transports do",
                     cluster.processes);
    options.add("--listen", "HOST:PORT", "Use producers that connect here, instead of starting any",
                [&](Text text) { cluster.listen = parse_endpoint(text); });
    add_link_options(options, cluster.transport);
    add_threads_option(options, cluster.threads);
    add_key_option(options, cluster.key_file);
    options.add("--connections", "N", "TCP connections to each interface of a producer", "1",
                [&](Text text) { cluster.transport.connections = parse_count(text, 1, 16); });
    options.add("--window", "SIZE",
                "Most that DPDK senders together may have on the way [2MiB, or what the port holds]",
                [&](Text text) {
                    cluster.transport.window = static_cast<std::size_t>(
                        within(parse_bytes(text), 16 << 10, 1024 * kMiB, "from 16KiB to 1GiB"));
                });
    options.add(
        "--compress", "", "Pack bands with LZ4, for a slow link", [&](Text) { job.set_compress(true); },
        Count::flag);
}

Options print_options(PrintSettings& settings, Text files_help) {
    PrintRequest& request = settings.request;
    Options options;
    options.add(
        "FILE", "", files_help, [&](Text text) { request.files.push_back(text); }, Count::at_least_one);
    add_output_options(options, request.job, settings.wants_files, "1min");
    options.add("--preview", "FILE.png", "Write a colour-managed proof made from the drops",
                [&](Text text) { request.job.set_preview(path_ending(text, ".png")); });
    options.add_flag("--json", "Print a report on standard output", settings.json);
    add_printer_options(options, request.printer);
    add_sheet_options(options, request);
    add_turn_options(options, "--rotate", settings.turn);
    add_spool_options(options, request.job);
    add_delivery_options(options, request.job, settings.to.own, &request.at_nominal_rate);
    add_queue_options(options, request.job, settings.to);
    return options;
}

void PrintSettings::settle() {
    wire::Job& job = request.job;
    const bool queued = !to.scheduler.empty();
    if (queued && (wants_files || !job.ring().empty() || !job.preview().empty()))
        throw UsageError(
            "with --scheduler the consumer decides on the output, so -o, --format, --ring and --preview do "
            "not apply");
    if (queued || (!job.ring().empty() && !wants_files)) job.set_format(wire::Job::NONE);
    job.set_turn(turn.turn().number());
}

}  // namespace pressfeed::control
