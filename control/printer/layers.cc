#include "control/printer/layers.h"

#include <algorithm>

#include "control/cli/units.h"
#include "io/error.h"
#include "io/text.h"

namespace pressfeed::control {
namespace {

using Keys = std::vector<std::string>;

constexpr std::uint32_t kVersion = 1;

Keys join(Keys a, const Keys& b) {
    a.insert(a.end(), b.begin(), b.end());
    return a;
}

const std::vector<Value>& entries_of(const Value& table, const char* key) {
    static const std::vector<Value> kNone;
    const Value* found = table.find(key);
    return found == nullptr ? kNone : found->entries();
}

void check_keys(const Value& layer, const Keys& own_keys, const Keys& inks) {
    const Keys for_any_ink{"bits", "drops", "caps", "overlap", "curve", "limit", "screen", "gains", "price"};
    const Keys for_one_ink{"light_of", "strength", "peak",   "fade_end", "generate",
                           "choke",    "in_total", "offset", "colour"};
    const Keys general{"dpi",    "width", "rate",     "profile", "link",  "intent", "total_limit",
                       "filter", "inks",  "channels", "ink",     "spots", "heads",  "output"};
    layer.allow_only(join(join(own_keys, general), for_any_ink));
    if (const Value* heads = layer.find("heads")) heads->allow_only({"nozzles", "overlap"});
    if (const Value* output = layer.find("output"))
        output->allow_only({"row_padding", "word_order", "polarity", "compression", "names", "manifest"});
    if (const Value* tables = layer.find("ink")) tables->allow_only(inks);
    for (const Value& ink : entries_of(layer, "ink")) ink.allow_only(join(for_any_ink, for_one_ink));
    for (const Value& mode : entries_of(layer, "mode")) check_keys(mode, {}, inks);
    for (const Value& medium : entries_of(layer, "medium"))
        check_keys(medium, {"mode", "default_mode"}, inks);
}

}  // namespace

Layers::Layers(const std::string& path, const std::string& medium, const std::string& mode)
    : file_(std::make_shared<Value>(Value::parse_file(path))), layers_{file_.get()} {
    const Value* version = file_->find("version");
    if (version == nullptr)
        file_->refuse(fmt::format("expected 'version = {}' before the first table", kVersion));
    if (version->count(1, 1000) != kVersion) version->refuse("this file is for a later release of pressfeed");
    Keys inks;
    for (const Value& ink : entries_of(*file_, "ink")) inks.push_back(ink.key);
    if (const Value* listed = file_->find("inks")) {
        inks.clear();
        for (const Value& name : listed->items()) inks.push_back(name.text());
    }
    check_keys(*file_, {"version", "name", "medium", "mode", "default_medium", "default_mode"}, inks);
    choose("medium", medium);
    choose("mode", mode);
}

void Layers::choose(const std::string& kind, const std::string& name) {
    Keys known;
    for (const Value* table : entries(kind)) {
        if (std::ranges::find(known, io::folded(table->key), io::folded) == known.end())
            known.push_back(table->key);
    }
    const Value* preset = find("default_" + kind);
    std::string chosen = name;
    if (chosen.empty() && preset != nullptr) chosen = known.at(preset->choice(known));
    if (chosen.empty() && known.size() == 1) chosen = known[0];
    if (chosen.empty() && known.empty()) return;
    if (std::ranges::find(known, io::folded(chosen), io::folded) == known.end())
        throw UsageError(known.empty()
                             ? fmt::format("--{0}: the printer file has no {0}", kind)
                             : fmt::format("--{}: this printer needs {}", kind, list_choices(known)));
    for (std::size_t i = layers_.size(); i-- > 0;) {
        const Value* tables = layers_[i]->find(kind);
        if (const Value* table = tables == nullptr ? nullptr : tables->find(chosen))
            layers_.insert(layers_.begin() + static_cast<std::ptrdiff_t>(i) + 1, table);
    }
}

const Value* Layers::find(const std::string& key) const {
    const Value* last = nullptr;
    for (const Value* layer : layers_) {
        if (const Value* found = layer->find(key)) last = found;
    }
    return last;
}

const Value* Layers::find(const std::string& table, const std::string& key) const {
    const Value* last = nullptr;
    for (const Value* entry : entries(table)) {
        if (io::folded(entry->key) == io::folded(key)) last = entry;
    }
    return last;
}

const Value* Layers::of_ink_alone(const std::string& ink, const std::string& key) const {
    const Value* last = nullptr;
    for (const Value* table : entries("ink")) {
        if (io::folded(table->key) == io::folded(ink) && table->find(key) != nullptr) last = table->find(key);
    }
    return last;
}

const Value* Layers::of_ink(const std::string& ink, const std::string& key) const {
    const Value* own = of_ink_alone(ink, key);
    return own != nullptr ? own : find(key);
}

std::vector<const Value*> Layers::entries(const std::string& table) const {
    std::vector<const Value*> all;
    for (const Value* layer : layers_) {
        for (const Value& entry : entries_of(*layer, table.c_str())) all.push_back(&entry);
    }
    return all;
}

}  // namespace pressfeed::control
