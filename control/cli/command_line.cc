#include "control/cli/command_line.h"

#include <CLI/CLI.hpp>

#include "control/cli/options.h"
#include "control/cli/terminal.h"
#include "control/cli/units.h"
#include "rip/simd/targets.h"

namespace pressfeed::control {
namespace {

void add_option(CLI::App& app, const Options::Option& option) {
    using Count = Options::Count;
    const auto take = [&option](const std::string& text) {
        try {
            option.take(text);
        } catch (const UsageError& error) {
            throw UsageError(option.name + ": " + error.what());
        }
    };
    if (option.count == Count::flag) {
        app.add_flag_callback(
            option.name, [take] { take({}); }, option.help);
        return;
    }
    const auto take_all = [take](const CLI::results_t& texts) {
        std::ranges::for_each(texts, take);
        return true;
    };
    CLI::Option& added = *app.add_option(option.name, take_all, option.help)->type_name(option.kind);
    added.required(option.count == Count::required || option.count == Count::at_least_one);
    if (option.count == Count::any) added.take_all();
    if (option.count == Count::at_least_one) added.expected(1, -1)->allow_extra_args();
}

int parse_and_run(int argc, const char* const* argv) {
    CLI::App app("pressfeed turns artwork into ink drops and feeds them to an inkjet printer.", "pressfeed");
    app.set_version_flag("--version", "pressfeed " PRESSFEED_VERSION);
    app.require_subcommand(0, 1);
    app.get_formatter()->column_width(34);
    const std::vector<Subcommand> commands = subcommands();
    std::function<int()> run;
    for (const Subcommand& command : commands) {
        CLI::App& parent = command.parent.empty() ? app : *app.get_subcommand(command.parent);
        CLI::App& added = *parent.add_subcommand(command.name, command.help)->footer(command.examples);
        for (const Options::Option& option : command.options.all()) add_option(added, option);
        if (command.run) added.callback([&] { run = command.run; });
    }
    app.footer(commands.front().examples);

    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& done) {
        return app.exit(done);
    } catch (const CLI::ParseError& error) {
        throw UsageError(error.what());
    }
    if (!run) {
        std::fputs(app.help().c_str(), stderr);
        return kExitUsage;
    }
    // In the environment, so that child producers follow it too.
    if (const char* simd = std::getenv("PRESSFEED_SIMD")) rip::use_simd_target(simd);
    return run();
}

}  // namespace

int run_command_line(int argc, const char* const* argv) {
    try {
        return parse_and_run(argc, argv);
    } catch (const UsageError& error) {
        tell(std::string(error.what()) + " (see --help)");
        return kExitUsage;
    } catch (const std::exception& error) {
        tell(error.what());
        return kExitFailed;
    }
}

}  // namespace pressfeed::control
