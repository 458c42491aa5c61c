#pragma once
#include <functional>
#include <string>
#include <vector>

namespace pressfeed::control {

/// A command's options, as plain data. Only command_line.cc gives them to CLI11, whose header is heavy.
class Options {
public:
    using Text = const std::string&;
    /// Turns what was typed into a setting, or throws UsageError.
    using Take = std::function<void(Text)>;
    enum class Count { optional, required, any, at_least_one, flag };

    struct Option {
        std::string name;  // Without dashes, it is positional.
        std::string kind;
        std::string help;
        Take take;
        Count count;
    };

    void add(Text name, Text kind, Text help, Take take, Count count = Count::optional);
    /// `preset`, unless it is empty, is taken now and shows in the help.
    void add(Text name, Text kind, Text help, Text preset, const Take& take);
    /// `take` gets the choice's place in the list.
    void add_choice(Text name, const std::vector<std::string>& choices, Text help, Text preset,
                    const std::function<void(int)>& take, Count count = Count::optional);
    void add_flag(Text name, Text help, bool& flag);

    [[nodiscard]] const std::vector<Option>& all() const { return options_; }

private:
    std::vector<Option> options_;
};

struct Subcommand {
    std::string parent;  // Empty at the top.
    std::string name;
    std::string help;
    std::string examples;
    Options options;
    std::function<int()> run;  // Returns the exit status. Empty for a command that only has subcommands.
};

/// Every command of the program. Each holds the settings that its options write to.
std::vector<Subcommand> subcommands();
std::vector<Subcommand> cluster_subcommands();
std::vector<Subcommand> planning_subcommands();

}  // namespace pressfeed::control
