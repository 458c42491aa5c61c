#include "control/planning/gantt.h"

#include <fmt/core.h>

#include "io/text.h"

namespace pressfeed::control {
namespace {

constexpr double kLeft = 130;
constexpr double kPlot = 840;
constexpr double kLane = 22;
constexpr double kHead = 34;
constexpr double kFoot = 26;

/// A unit's name comes from a file. Its start stays text, whatever is in it.
std::string escaped(const std::string& name) {
    std::string text;
    const io::ConstBytes start(reinterpret_cast<const std::uint8_t*>(name.data()),
                               std::min<std::size_t>(name.size(), 18));
    for (const char c : io::to_utf8(start, "UTF-8"))
        text += c == '<'            ? "&lt;"
                : c == '&'          ? "&amp;"
                : c == '>'          ? "&gt;"
                : c >= 0 && c < ' ' ? " "
                                    : std::string(1, c);
    return text;
}

/// 1, 2 or 5 times a power of ten, for at most ten marks.
double step_for(double span) {
    const double power = std::pow(10, std::floor(std::log10(span / 10)));
    for (const double step : {power, 2 * power, 5 * power}) {
        if (span / step <= 10) return step;
    }
    return 10 * power;
}

std::string draw_panel(const Workload& workload, const Outcome& outcome, double span) {
    const double bottom = kHead + kLane * static_cast<double>(workload.units.size());
    std::string svg =
        fmt::format(R"(<text x="{}" y="24" class="title">{}: {} of {} in time, all done at {:g} s</text>)",
                    kLeft, outcome.policy->name, workload.tasks.size() - outcome.late.size(),
                    workload.tasks.size(), outcome.makespan);
    for (int mark = 0; mark * step_for(span) <= span; ++mark) {
        const double time = mark * step_for(span);
        svg +=
            fmt::format(R"(<path d="M{0:.1f} {1}V{2}"/><text x="{0:.1f}" y="{3}" class="mark">{4:g}</text>)",
                        kLeft + time / span * kPlot, kHead, bottom + 3, bottom + 16, time);
    }
    for (std::size_t unit = 0; unit < workload.units.size(); ++unit)
        svg += fmt::format(R"(<text x="{}" y="{}" class="unit">{}</text>)", kLeft - 8,
                           kHead + kLane * static_cast<double>(unit) + 15, escaped(workload.units[unit]));
    for (std::size_t i = 0; i < workload.tasks.size(); ++i) {
        const Task& task = workload.tasks[i];
        const Outcome::Run& run = outcome.runs[i];
        const double x = kLeft + run.start / span * kPlot;
        const double y = kHead + kLane * static_cast<double>(run.unit);
        const double width = (run.end - run.start) / span * kPlot;
        svg += fmt::format(
            "\n"
            R"(<rect x="{:.2f}" y="{}" width="{:.2f}" height="{}" class="{}"><title>task {}: {:g} to {:g} s, due at {:g}</title></rect>)",
            x, y + 2, width > 4 ? width - 1 : width, kLane - 4, run.end > task.deadline() ? "late" : "met",
            task.id, run.start, run.end, task.deadline());
        if (const std::string label = std::to_string(task.id);
            width > 8.0 * static_cast<double>(label.size()) + 4)
            svg += fmt::format(R"(<text x="{:.1f}" y="{}" class="task">{}</text>)", x + width / 2, y + 15,
                               label);
    }
    return svg;
}

}  // namespace

std::string draw_gantt(const Workload& workload, const std::vector<Outcome>& outcomes) {
    const double span = std::max(std::ranges::max(outcomes, {}, &Outcome::makespan).makespan, 1e-3);
    const double panel = kHead + kLane * static_cast<double>(workload.units.size()) + kFoot;
    std::string svg = fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" width="1000" height="{0}" viewBox="0 0 1000 {0}">
<style>svg {{ font: 12px sans-serif }} path {{ stroke: #ddd }} .title {{ font-weight: bold }} .mark, .task {{ text-anchor: middle }}
.unit {{ text-anchor: end }} .task {{ fill: white }} .met {{ fill: #1f6fb2 }} .late {{ fill: #c8500a }}</style>
<rect width="100%" height="100%" fill="white"/>
<text x="970" y="24" class="unit"><tspan class="met">&#9632; in time</tspan> <tspan class="late">&#9632; late</tspan></text>
)",
        panel * static_cast<double>(outcomes.size()));
    for (std::size_t i = 0; i < outcomes.size(); ++i)
        svg += fmt::format("<g transform=\"translate(0 {})\">{}</g>\n", panel * static_cast<double>(i),
                           draw_panel(workload, outcomes[i], span));
    return svg + "</svg>\n";
}

}  // namespace pressfeed::control
