#include "control/cli/command_line.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include <charconv>

#include "control/cli/commands.h"
#include "control/cli/report.h"
#include "control/cli/units.h"
#include "rip/colour/profile.h"
#include "rip/simd/targets.h"

namespace pressfeed::control {
namespace {

using Text = const std::string&;

constexpr double kMiB = 1 << 20;

constexpr const char* kExamples = R"(Examples:
  pressfeed print photo.jpg --width 20in --dpi 1200 -o out --preview out/proof.png
  pressfeed print a.tif b.png --dpi 1200x600 --bits 1 --profile press.icc -o out
  pressfeed print photo.jpg --format null --rate 500MiB/s --json

Exit status: 0 for a complete and right result, 1 for a failed job, 2 for a wrong call.)";

/// An option whose text `take` turns into a setting. A `preset` goes the same way, and shows in the help.
CLI::Option* add(CLI::App& app, Text name, Text kind, Text help, const std::function<void(Text)>& take,
                 Text preset = "") {
    const auto checked = [name, take](Text text) {
        try {
            take(text);
        } catch (const UsageError& error) {
            throw CLI::ValidationError(name, error.what());
        }
    };
    if (!preset.empty()) take(preset);
    return app
        .add_option_function<std::string>(name, checked, preset.empty() ? help : help + " [" + preset + "]")
        ->type_name(kind);
}

/// `take` gets the choice's place in the list.
void add_choice(CLI::App& app, Text name, const std::vector<std::string>& choices, Text help,
                const std::function<void(int)>& take, Text preset) {
    const auto choose = [choices, take](Text text) {
        const auto found = std::ranges::find(choices, CLI::detail::to_lower(text));
        if (found == choices.end())
            throw UsageError(
                fmt::format("expected one of {}, not '{}'", CLI::detail::join(choices, ", "), text));
        take(static_cast<int>(found - choices.begin()));
    };
    add(app, name, CLI::detail::join(choices, "|"), help, choose, preset);
}

double within(double value, double least, double most, const char* range) {
    if (value < least || value > most) throw UsageError(fmt::format("must be {}", range));
    return value;
}

std::uint32_t count_up_to(Text text, std::uint32_t most) {
    std::uint32_t count = 0;
    const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), count);
    if (*rest != '\0' || count < 1 || count > most)
        throw UsageError(fmt::format("expected a whole number from 1 to {}, not '{}'", most, text));
    return count;
}

std::string png_path(Text text) {
    if (!CLI::detail::to_lower(text).ends_with(".png"))
        throw UsageError(fmt::format("expected a name that ends in .png, not '{}'", text));
    return text;
}

void add_output_options(CLI::App& app, wire::Job& job) {
    add(
        app, "-o,--output", "DIR", "Folder for the separations",
        [&](Text text) { job.set_folder(text.empty() ? "." : text); }, ".");
    add_choice(
        app, "--format", {"null", "tiff", "raw"}, "What to store; null only hashes",
        [&](int format) { job.set_format(static_cast<wire::Job::Format>(format)); }, "tiff");
    add(app, "--preview", "FILE.png", "Write a colour-managed proof made from the drops",
        [&](Text text) { job.set_preview(png_path(text)); });
}

void add_render_options(CLI::App& app, PrintRequest& request) {
    wire::Job& job = request.job;
    add(app, "--width", "LENGTH", "Printed width, such as 20in or 500mm",
        [&](Text text) { request.width = parse_inches(text); });
    add(app, "--height", "LENGTH", "Printed height; with only one side given, the shape is kept",
        [&](Text text) { request.height = parse_inches(text); });
    const auto set_dpi = [&](Text text) {
        const auto [across, along] = parse_dpi(text);
        job.set_x_dpi(within(across, 1, 100'000, "from 1 to 100000"));
        job.set_y_dpi(within(along, 1, 100'000, "from 1 to 100000"));
    };
    add(app, "--dpi", "N|NxM", "Printer resolution, across and along", set_dpi, "600");
    add_choice(
        app, "--bits", {"1", "2", "4", "8"}, "Bits a drop; 8 is unscreened",
        [&](int power) { job.set_bits(1U << power); }, "2");
    add_choice(
        app, "--filter", {"bilinear", "nearest"}, "How to scale",
        [&](int filter) { job.set_nearest(filter == 1); }, "bilinear");
    request.profile = rip::kBuiltInProfile;
    add(app, "--profile", "FILE.icc", "The printer's CMYK profile [Ghostscript's default_cmyk.icc]",
        [&](Text text) { request.profile = text; });
    add_choice(
        app, "--intent", {"perceptual", "relative", "saturation", "absolute"}, "Rendering intent",
        [&](int intent) { job.set_intent(intent); }, "relative");
    add(
        app, "--ink-limit", "PERCENT", "Most ink on a pixel, all inks together",
        [&](Text text) { job.set_ink_limit(within(parse_percent(text), 100, 400, "from 100 to 400") / 100); },
        "320");
}

void add_delivery_options(CLI::App& app, wire::Job& job, ClusterOptions& cluster) {
    add(app, "--rate", "RATE", "Drain as a press would, such as 2GiB/s; a late row fails the job",
        [&](Text text) {
            job.set_rate(within(parse_bytes_per_second(text), 1024, 1e15, "from 1KiB/s to 1000TB/s"));
        });
    add(
        app, "--reaction", "TIME", "With --rate, how long the ring lasts if bands stop coming",
        [&](Text text) { job.set_reaction_seconds(within(parse_seconds(text), 0, 3600, "at most 1h")); },
        "200ms");
    add(app, "--band-size", "SIZE", "Size of a band, all inks together [256KiB to 4MiB, by the job's size]",
        [&](Text text) {
            job.set_band_bytes(
                static_cast<std::uint64_t>(within(parse_bytes(text), 1, 256 * kMiB, "from 1 to 256MiB")));
        });
    add(
        app, "--producers", "N", "Producers to run",
        [&](Text text) { cluster.producers = count_up_to(text, 64); }, "1");
    add(app, "--threads", "N", "Rendering threads of each producer [the processors, shared out]",
        [&](Text text) { cluster.threads = count_up_to(text, 256); });
    const std::vector<std::string> transports{"auto", "shm", "uring", "socket"};
    const auto set_transport = [&cluster, transports](int choice) {
        cluster.transport.name = transports[std::max(choice, 1)];
        cluster.processes = cluster.processes || choice > 1;
    };
    add_choice(app, "--transport", transports, "How bands reach the ring; auto is shm", set_transport,
               "auto");
    app.add_flag_callback(
        "--processes", [&] { cluster.processes = true; },
        "Run shm producers as child processes, as other transports do");
}

/// Holds what the options are parsed into, and the command that was chosen.
class CommandLine {
public:
    CommandLine() {
        app.set_version_flag("--version", "pressfeed " PRESSFEED_VERSION);
        app.require_subcommand(0, 1);
        app.footer(kExamples);
        app.get_formatter()->column_width(34);
        add_print();
        add_chart();
        add_producer();
    }

    CLI::App app{"pressfeed turns artwork into ink drops and feeds them to an inkjet printer.", "pressfeed"};
    std::function<int()> run;

private:
    CLI::App& command(Text name, Text help, const std::function<int()>& action) {
        return *app.add_subcommand(name, help)->callback([this, action] { run = action; });
    }

    void add_print() {
        CLI::App& print = command("print", "Print JPEG, PNG and TIFF files as CMYK separations", [this] {
            if (cluster_.producers * cluster_.threads > 1024)
                throw CLI::ValidationError("--threads", "all producers together may have at most 1024");
            return run_print(request_, cluster_, json_);
        });
        print.add_option("FILE", request_.files, "Files to print, in order")->required()->type_name("");
        add_output_options(print, request_.job);
        print.add_flag("--json", json_, "Print a report on standard output");
        add_render_options(print, request_);
        add_delivery_options(print, request_.job, cluster_);
    }

    void add_chart() {
        CLI::App& chart =
            command("chart", "Write a test chart to print", [this] { return run_chart(path_); });
        chart.footer("");
        add(chart, "FILE", "", "Where to write it, as a PNG", [this](Text text) {
            path_ = png_path(text);
        })->required();
    }

    void add_producer() {
        CLI::App& producer = command("producer", "Render bands for a scheduler",
                                     [this] { return run_producer(producer_, path_); });
        producer.group("");
        producer.add_option("--scheduler", producer_.scheduler)->required();
        producer.add_option("--key", path_)->required();
        producer.add_option("--name", producer_.name)->required();
        producer.add_option("--threads", producer_.threads)->required();
        producer.add_option("--transport", producer_.transport.name)->required();
    }

    PrintRequest request_;
    ClusterOptions cluster_;
    ProducerOptions producer_;
    std::string path_;
    bool json_ = false;
};

}  // namespace

int run_command_line(int argc, const char* const* argv) {
    try {
        CommandLine line;
        try {
            line.app.parse(argc, argv);
        } catch (const CLI::Success& done) {
            return line.app.exit(done);
        }
        // In the environment, so that child producers follow it too.
        if (const char* simd = std::getenv("PRESSFEED_SIMD")) rip::use_simd_target(simd);
        if (line.run) return line.run();
        std::fputs(line.app.help().c_str(), stderr);
        return kExitUsage;
    } catch (const CLI::ParseError& error) {
        tell(fmt::format("{} (see --help)", error.what()));
        return kExitUsage;
    } catch (const std::exception& error) {
        tell(error.what());
        return kExitFailed;
    }
}

}  // namespace pressfeed::control
