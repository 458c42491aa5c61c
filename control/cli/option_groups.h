#pragma once
#include "control/cli/cluster_commands.h"
#include "control/cli/commands.h"
#include "control/cli/options.h"

namespace pressfeed::control {

using Text = Options::Text;
using Count = Options::Count;

// Values that several options take. Each throws UsageError outside its range.

double within(double value, double least, double most, const char* range);
double rate_of(Text text);
double wait_of(Text text);
double share_of(Text text);
std::chrono::microseconds microseconds_of(Text text);
std::string path_ending(Text text, const char* extension);
std::string short_name(Text text);
std::size_t memory_of(Text text);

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

// Options that belong together. What they are given to set outlives them.

void add_turn_options(Options& options, Text angle_option, TurnChoice& choice);
void add_spool_options(Options& options, wire::Job& job);
void add_output_options(Options& options, wire::Job& job, bool& wants_files, Text driver_wait);
void add_printer_choice(Options& options, PrinterRequest& printer);
void add_printer_options(Options& options, PrinterRequest& printer);
void add_page_options(Options& options, PageChoice& pages, rip::document::Limits& limits);
void add_sheet_options(Options& options, PrintRequest& request);
void add_link_options(Options& options, dataplane::TransportOptions& transport);
void add_threads_option(Options& options, std::uint32_t& threads);
void add_key_option(Options& options, std::string& key_file);
void add_scheduler_option(Options& options, std::string& endpoints, Text preset);
void add_queue_options(Options& options, wire::Job& job, Destination& to);
void add_delivery_options(Options& options, wire::Job& job, ClusterOptions& cluster, bool* at_nominal_rate);

/// All that `print` is told, and so those that look ahead to it.
struct PrintSettings {
    /// Once they are all known.
    void settle();

    PrintRequest request;
    Destination to;
    bool json = false;
    bool wants_files = false;
    TurnChoice turn;
};
Options print_options(PrintSettings& settings, Text files_help);

}  // namespace pressfeed::control
