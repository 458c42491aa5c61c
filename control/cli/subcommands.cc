// Which options each command has, and what they set.
#include <fmt/core.h>

#include <filesystem>

#include "control/cli/commands.h"
#include "control/cli/options.h"
#include "control/cli/units.h"
#include "io/text.h"

namespace pressfeed::control {
namespace {

using Text = Options::Text;
using Count = Options::Count;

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

/// A turn is given as an angle, then mirrors of the result.
struct TurnChoice {
    int degrees = 0;
    bool transpose = false;
    bool mirror = false;
    bool flip = false;

    [[nodiscard]] io::Turn turn() const {
        return (transpose ? io::Turn{false, false, true} : io::Turn::clockwise(degrees))
            .then({mirror, flip, false});
    }
};

void add_turn_options(Options& options, Text angle_option, TurnChoice& choice) {
    options.add_choice(angle_option, {"0", "90", "180", "270"}, "Turn clockwise", "0",
                       [&](int quarters) { choice.degrees = 90 * quarters; });
    options.add_flag("--mirror", "Swap left and right, after turning", choice.mirror);
}

void add_spool_options(Options& options, wire::Job& job) {
    options.add("--memory", "SIZE",
                "The most for a turned or repeated image, or for copies; the rest is spooled", "1GiB",
                [&](Text text) { job.set_memory(memory_of(text)); });
    options.add("--spool", "DIR", "Where turned images are kept [spool in the cache folder]",
                [&](Text text) { job.set_spool(text); });
    options.add("--spool-limit", "SIZE", "The most that is kept there, or 0", "20GiB", [&](Text text) {
        job.set_spool_limit(
            text == "0" ? 0
                        : static_cast<std::uint64_t>(within(parse_bytes(text), 0, 1e15, "at most 1000TB")));
    });
}

void add_output_options(Options& options, wire::Job& job, bool& wants_files) {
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
    options.add("--preview", "FILE.png", "Write a colour-managed proof made from the drops",
                [&](Text text) { job.set_preview(path_ending(text, ".png")); });
    options.add("--ring", "NAME", "Feed the driver that attaches to this name; files then need -o",
                [&](Text text) { job.set_ring(short_name(text)); });
    options.add("--driver-wait", "TIME", "How long to wait for that driver", "1min",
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
    options.add("--pages", "1-3,7", "Which pages of each file [all]",
                [&](Text text) { request.pages = parse_pages(text); });
    options.add("--copies", "N", "Collated, and rendered once", "1",
                [&](Text text) { request.job.set_copies(parse_count(text, 1, 100'000)); });
}

/// What both ends of a link take.
void add_link_options(Options& options, dataplane::TransportOptions& transport, std::uint32_t& threads,
                      std::string& key_file) {
    const std::vector<std::string> names{"auto", "shm", "uring", "socket", "dpdk"};
    options.add_choice("--transport", names, "How bands reach the ring", "auto",
                       [&transport, names](int choice) { transport.name = names[choice]; });
    options.add("--threads", "N", "Rendering threads of a producer [the processors, shared out]",
                [&](Text text) { threads = parse_count(text, 1, 256); });
    options.add(
        "--interface", "ADDRESS", "This host's IP address for bands; repeat it for several links [loopback]",
        [&](Text text) { transport.interfaces.push_back(parse_own_address(text)); }, Count::any);
    options.add("--eal", "ARGUMENTS", "DPDK's own arguments, which name one port [memif on this host]",
                [&](Text text) { transport.eal = text; });
    options.add("--mtu", "BYTES", "Of the DPDK link [1500; 9000 on memif]",
                [&](Text text) { transport.mtu = parse_count(text, 576, 16000); });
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
    options.add("--producers", "N", "Producers to run, or with --listen to wait for", "1",
                [&](Text text) { cluster.producers = parse_count(text, 1, 64); });
    options.add_flag("--processes", "Run shm producers as child processes, as other transports do",
                     cluster.processes);
    options.add("--listen", "HOST:PORT", "Use producers that connect here, instead of starting any",
                [&](Text text) { cluster.listen = parse_endpoint(text); });
    add_link_options(options, cluster.transport, cluster.threads, cluster.key_file);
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

Subcommand print() {
    struct Settings {
        PrintRequest request;
        ClusterOptions cluster;
        bool json = false;
        bool wants_files = false;
        TurnChoice turn;
    };
    const auto settings = std::make_shared<Settings>();
    auto& [request, cluster, json, wants_files, turn] = *settings;
    Options options;
    options.add(
        "FILE", "", "Files to print, in order",
        [settings](Text text) { settings->request.files.push_back(text); }, Count::at_least_one);
    add_output_options(options, request.job, wants_files);
    options.add_flag("--json", "Print a report on standard output", json);
    add_printer_options(options, request.printer);
    add_sheet_options(options, request);
    add_turn_options(options, "--rotate", turn);
    add_spool_options(options, request.job);
    add_delivery_options(options, request.job, cluster, &request.at_nominal_rate);
    return {"",
            "print",
            "Print JPEG, PNG and TIFF files as ink drops",
            R"(Examples:
  pressfeed print photo.jpg --width 20in --dpi 1200 -o out --preview out/proof.png
  pressfeed print a.tif b.png --dpi 1200x600 --bits 1 --profile press.icc -o out
  pressfeed print photo.jpg --ring press1 --rate 500MiB/s --transport dpdk --json

Exit status: 0 for a complete and right result, 1 for a failed job, 2 for a wrong call.)",
            options,
            [settings] {
                wire::Job& job = settings->request.job;
                if (!job.ring().empty() && !settings->wants_files) job.set_format(wire::Job::NONE);
                job.set_turn(settings->turn.turn().number());
                return run_print(settings->request, settings->cluster, settings->json);
            }};
}

Subcommand rotate() {
    struct Settings {
        RotateRequest request;
        TurnChoice turn;
        std::optional<std::size_t> element_bytes;
        bool json = false;
    };
    const auto settings = std::make_shared<Settings>();
    Settings& s = *settings;
    io::RotationOptions& engine = s.request.options;
    Options options;
    options.add(
        "IN", "", "A TIFF, or with --raw a bare matrix", [&](Text text) { s.request.input = text; },
        Count::required);
    options.add(
        "OUT", "", "The turned copy, of the same kind", [&](Text text) { s.request.output = text; },
        Count::required);
    add_turn_options(options, "--angle", s.turn);
    options.add_flag("--flip", "Swap top and bottom, after turning", s.turn.flip);
    options.add_flag("--transpose", "Make rows of the columns, instead of turning", s.turn.transpose);
    options.add("--raw", "WIDTHxHEIGHT", "The matrix's size in elements", [&](Text text) {
        const auto [width, height] = parse_sides(text, 4'000'000'000);
        within(static_cast<double>(width) * height, 1, 1e15, "at most 10^15 elements");
        s.request.raw = io::Shape{width, height};
    });
    options.add("--element-bytes", "N", "The size of its elements [1]",
                [&](Text text) { s.element_bytes = parse_count(text, 1, 64); });
    options.add("--memory", "SIZE", "The most that the command takes, page cache included", "1GiB",
                [&](Text text) { engine.memory = memory_of(text); });
    options.add("--stage", "DIR", "A folder on a fast disk, to help a slow one",
                [&](Text text) { engine.stage = text; });
    options.add_flag("--one-pass", "Write each byte once, even where two passes are quicker",
                     engine.one_pass);
    options.add_choice("--disk", {"auto", "ssd", "hdd", "raid"}, "What the files are on", "auto",
                       [&](int kind) {
                           engine.device = std::array<std::optional<io::Device>, 4>{
                               std::nullopt, io::Device::ssd(), io::Device::hdd(), io::Device::raid()}[kind];
                       });
    options.add_choice("--io", {"auto", "buffered"}, "auto is direct I/O wherever that works", "auto",
                       [&](int way) { engine.direct = way == 0; });
    options.add_flag("--json", "Print a report on standard output", s.json);
    return {"",
            "rotate",
            "Turn or mirror a TIFF or a raw matrix of any size",
            R"(Examples:
  pressfeed rotate banner.tif turned.tif --angle 90
  pressfeed rotate in.raw out.raw --transpose --raw 125000x64000 --memory 256MiB)",
            options,
            [settings] {
                auto& [request, turn, element_bytes, json] = *settings;
                if (turn.transpose && turn.degrees != 0)
                    throw UsageError("give --angle or --transpose, not both");
                if (turn.degrees == 0 && !turn.transpose && !turn.mirror && !turn.flip)
                    throw UsageError("give --angle 90, 180 or 270, --transpose, --mirror or --flip");
                if (element_bytes && !request.raw) throw UsageError("--element-bytes needs --raw");
                if (request.raw) request.raw->bits = 8 * element_bytes.value_or(1);
                request.turn = turn.turn();
                return run_rotate(request, json);
            }};
}

Subcommand feed() {
    struct Settings {
        wire::Job job;
        ClusterOptions cluster;
        double bytes = 0;
        bool json = false;
    };
    const auto settings = std::make_shared<Settings>();
    Settings& s = *settings;
    Options options;
    options.add("--bytes", "SIZE", "How much to feed", "4GiB",
                [&](Text text) { s.bytes = within(parse_bytes(text), 1, 8e12, "at most 8TB"); });
    options.add_flag("--json", "Print a report on standard output", s.json);
    add_delivery_options(options, s.job, s.cluster, nullptr);
    options.add("--loss", "PERCENT", "Drop this share of DPDK's packets, each way",
                [&](Text text) { s.cluster.transport.loss = share_of(text); });
    options.add("--corrupt", "PERCENT", "Damage this share of bands after their checksum is taken",
                [&](Text text) { s.job.set_corrupt_share(share_of(text)); });
    return {
        "bench",
        "feed",
        "Time the whole system with rendering switched off",
        "Example:\n  pressfeed bench feed --transport uring --bytes 20GiB --json",
        options,
        [settings] { return run_feed(settings->job, settings->bytes, settings->cluster, settings->json); }};
}

Subcommand producer() {
    const auto settings = std::make_shared<std::pair<ProducerOptions, std::string>>();
    ProducerOptions& node = settings->first;
    Options options;
    options.add(
        "--scheduler", "HOST:PORT", "Where a command's --listen is",
        [&](Text text) { node.scheduler = parse_endpoint(text); }, Count::required);
    options.add("--name", "NAME", "What messages call it [host and process]",
                [&](Text text) { node.name = short_name(text); });
    options.add("--first-thread", "N",
                "How many threads other producers on this host have, so that all spread over its NUMA nodes",
                "0", [&](Text text) { node.first_thread = parse_count(text, 0, 4096); });
    add_link_options(options, node.transport, node.threads, settings->second);
    options.add("--loss", "PERCENT", "For tests: drop this share of the DPDK packets that arrive",
                [&](Text text) { node.transport.loss = share_of(text); });
    return {"",
            "producer",
            "Render bands for commands on other hosts, until stopped",
            "Example:\n  pressfeed producer --scheduler 192.0.2.1:7465 --interface 192.0.2.2",
            options,
            [settings] { return run_producer(settings->first, settings->second); }};
}

Subcommand driver() {
    const auto settings = std::make_shared<std::pair<dataplane::SimulatedDriver, bool>>();
    dataplane::SimulatedDriver& driver = settings->first;
    Options options;
    options.add(
        "RING", "", "The name given to print --ring", [&](Text text) { driver.ring = short_name(text); },
        Count::required);
    options.add_choice("--kind", {"printer", "press"}, "One reader for all inks, or one for each", "printer",
                       [&](int kind) { driver.press = kind == 1; });
    options.add("--rate", "RATE", "Take rows on a clock [flat out]",
                [&](Text text) { driver.rate = rate_of(text); });
    options.add("--jitter", "TIME", "Be late by up to this, at random, for each read",
                [&](Text text) { driver.jitter = microseconds_of(text); });
    options.add("--job-wait", "TIME", "How long to wait for a job", "1min",
                [&](Text text) { driver.patience = microseconds_of(text); });
    options.add_flag("--json", "Print a report on standard output", settings->second);
    return {"",
            "driver",
            "Read one job from a ring as a simulated printer or press",
            "Example:\n  pressfeed driver press1 --kind press --rate 500MiB/s &\n  pressfeed print photo.jpg "
            "--ring press1 --rate 500MiB/s",
            options,
            [settings] { return run_driver(settings->first, settings->second); }};
}

Subcommand doctor() {
    const auto json = std::make_shared<bool>();
    Options options;
    options.add_flag("--json", "Print the findings as one object", *json);
    return {"", "doctor", "Say what this host can do, and how to mend what it lacks",
            "", options,  [json] { return run_doctor(*json); }};
}

Subcommand chart() {
    struct Settings {
        std::string path;
        PrinterRequest printer;
        bool calibration = false;
    };
    const auto settings = std::make_shared<Settings>();
    Settings& s = *settings;
    Options options;
    options.add(
        "FILE", "", "Where to write it: a PNG, or for --calibration a TIFF",
        [&](Text text) { s.path = text; }, Count::required);
    options.add_flag("--calibration", "Wedges of each of the printer's inks, and of total ink",
                     s.calibration);
    add_printer_choice(options, s.printer);
    return {"",
            "chart",
            "Write a test chart or a calibration chart to print",
            R"(Examples:
  pressfeed chart test.png
  pressfeed chart wedges.tif --calibration --printer press.toml
  pressfeed print wedges.tif --printer press.toml --uncalibrated)",
            options,
            [settings] {
                if (!settings->calibration && settings->printer.file.empty())
                    return run_chart(path_ending(settings->path, ".png"), std::nullopt);
                settings->printer.uncalibrated = true;
                return run_chart(path_ending(settings->path, ".tif"), settings->printer);
            }};
}

}  // namespace

std::vector<Subcommand> subcommands() {
    return {print(),
            rotate(),
            chart(),
            producer(),
            driver(),
            doctor(),
            {"", "bench", "Measure this host", "", {}, {}},
            feed()};
}

}  // namespace pressfeed::control
