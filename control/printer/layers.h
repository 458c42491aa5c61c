#pragma once
#include "control/printer/document.h"

namespace pressfeed::control {

/// The tables of a printer file that apply to one medium and mode: the top, the mode, the medium, and that
/// medium's own table for the mode. A later one overrides those before it.
class Layers {
public:
    /// No file: nothing is set.
    Layers() = default;
    /// Checks the file's version, and the keys of every medium and mode. An empty name asks for the default.
    Layers(const std::string& path, const std::string& medium, const std::string& mode);

    [[nodiscard]] const Value* top() const { return file_.get(); }
    [[nodiscard]] const Value* find(const std::string& key) const;
    /// In a table such as [output].
    [[nodiscard]] const Value* find(const std::string& table, const std::string& key) const;
    /// What is said of this ink itself, or else of all inks.
    [[nodiscard]] const Value* of_ink(const std::string& ink, const std::string& key) const;
    [[nodiscard]] const Value* of_ink_alone(const std::string& ink, const std::string& key) const;
    /// The entries of a table in every layer, first to last.
    [[nodiscard]] std::vector<const Value*> entries(const std::string& table) const;

private:
    void choose(const std::string& kind, const std::string& name);

    std::shared_ptr<const Value> file_;
    std::vector<const Value*> layers_;
};

}  // namespace pressfeed::control
