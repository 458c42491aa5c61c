// Each command, with its options and its help.
#include "control/cli/option_groups.h"
#include "control/cli/units.h"

namespace pressfeed::control {
namespace {

Subcommand print() {
    const auto settings = std::make_shared<PrintSettings>();
    Options options = print_options(*settings, "Files to print, in order, or - for a PAM or PNM stream");
    options.add_flag("--each", "Make each file a job of its own, with a report of its own",
                     settings->request.each);
    return {"",
            "print",
            "Print PDF, PostScript, JPEG, PNG and TIFF files as ink drops",
            R"(Examples:
  pressfeed print photo.jpg --width 20in --dpi 1200 -o out --preview out/proof.png
  pressfeed print a.tif b.png --dpi 1200x600 --bits 1 --profile press.icc -o out
  pressfeed print label.pdf --box bleed --repeat 4x10 --spot CutContour=omit -o out
  pressfeed print photo.jpg --ring press1 --rate 500MiB/s --transport dpdk --json

Exit status: 0 for a complete and right result, 1 for a failed job, 2 for a wrong call.)",
            options,
            [settings] {
                settings->settle();
                return run_print(settings->request, settings->to, settings->json);
            }};
}

Subcommand inspect() {
    struct Settings {
        std::string path;
        PageChoice pages;
        rip::document::Limits limits;
        bool json = false;
    };
    const auto settings = std::make_shared<Settings>();
    Settings& s = *settings;
    Options options;
    options.add(
        "FILE", "", "Any file that print takes", [&](Text text) { s.path = text; }, Count::required);
    add_page_options(options, s.pages, s.limits);
    options.add_flag("--json", "Print the report as one object", s.json);
    return {"",
            "inspect",
            "Show a file's pages, images, fonts and spot colours, without rendering",
            "Example:\n  pressfeed inspect brochure.pdf --pages 1-4",
            options,
            [settings] {
                return run_inspect(settings->path, settings->pages, settings->limits, settings->json);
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
        Destination to;
        std::uint32_t jobs = 1;
        double bytes = 0;
        bool json = false;
    };
    const auto settings = std::make_shared<Settings>();
    Settings& s = *settings;
    Options options;
    options.add("--bytes", "SIZE", "How much to feed", "4GiB",
                [&](Text text) { s.bytes = within(parse_bytes(text), 1, 8e12, "at most 8TB"); });
    options.add_flag("--json", "Print a report on standard output", s.json);
    options.add("--jobs", "N", "With --scheduler, how many such jobs in a row", "1",
                [&](Text text) { s.jobs = parse_count(text, 1, 1'000'000); });
    add_delivery_options(options, s.job, s.to.own, nullptr);
    add_queue_options(options, s.job, s.to);
    options.add("--loss", "PERCENT", "Drop this share of DPDK's packets, each way",
                [&](Text text) { s.to.own.transport.loss = share_of(text); });
    options.add("--corrupt", "PERCENT", "Damage this share of bands after their checksum is taken",
                [&](Text text) { s.job.set_corrupt_share(share_of(text)); });
    return {"bench",
            "feed",
            "Time the whole system with rendering switched off",
            "Example:\n  pressfeed bench feed --transport uring --bytes 20GiB --json",
            options,
            [settings] {
                return run_feed(settings->job, settings->bytes, settings->jobs, settings->to, settings->json);
            }};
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
    std::vector all{print(),
                    inspect(),
                    rotate(),
                    chart(),
                    driver(),
                    doctor(),
                    {"", "bench", "Measure this host", "", {}, {}},
                    feed()};
    std::ranges::move(cluster_subcommands(), std::back_inserter(all));
    std::ranges::move(planning_subcommands(), std::back_inserter(all));
    return all;
}

}  // namespace pressfeed::control
