#include "control/cli/options.h"

#include <fmt/core.h>
#include <strings.h>

#include "control/cli/units.h"

namespace pressfeed::control {

void Options::add(Text name, Text kind, Text help, Take take, Count count) {
    options_.push_back({name, kind, help, std::move(take), count});
}

void Options::add(Text name, Text kind, Text help, Text preset, const Take& take) {
    if (preset.empty()) return add(name, kind, help, take);
    take(preset);
    add(name, kind, fmt::format("{} [{}]", help, preset), take);
}

void Options::add_choice(Text name, const std::vector<std::string>& choices, Text help, Text preset,
                         const std::function<void(int)>& take, Count count) {
    std::string kind;
    for (const std::string& choice : choices) kind += (kind.empty() ? "" : "|") + choice;
    add(name, kind, help, preset, [choices, kind, take](Text text) {
        for (std::size_t i = 0; i < choices.size(); ++i) {
            if (strcasecmp(text.c_str(), choices[i].c_str()) == 0) return take(static_cast<int>(i));
        }
        throw UsageError(fmt::format("expected {}, not '{}'", kind, text));
    });
    options_.back().count = count;
}

void Options::add_flag(Text name, Text help, bool& flag) {
    add(
        name, "", help, [&flag](Text) { flag = true; }, Count::flag);
}

}  // namespace pressfeed::control
