#include "control/printer/printer.h"

#include <algorithm>
#include <set>

#include "control/cli/units.h"
#include "control/printer/ink_reader.h"
#include "control/protocol/job.h"
#include "io/error.h"
#include "io/text.h"

namespace pressfeed::control {
namespace {

using Names = std::vector<std::string>;

class PrinterReader {
public:
    explicit PrinterReader(const PrinterRequest& request)
        : request_(request),
          layers_(request.file.empty() ? Layers() : Layers(request.file, request.medium, request.mode)) {
        if (request.file.empty() && !(request.medium + request.mode).empty())
            throw UsageError("--medium and --mode need --printer");
        loaded.files.push_back(request.file);
        read_general();
        name_inks();
        read_profiles();
        assign_channels();
        read_inks(layers_, request, loaded);
        read_spots();
        read_heads();
        read_output();
    }

    LoadedPrinter loaded;

private:
    template <typename Parse>
    auto parsed(const char* key, Parse parse) const -> std::optional<decltype(parse(""))> {
        const Value* value = layers_.find(key);
        if (value == nullptr) return std::nullopt;
        const std::string& text = value->text();
        return value->explain([&] { return parse(text); });
    }

    [[nodiscard]] int chosen(const Value* value, const Names& choices, int preset) const {
        return value == nullptr ? preset : value->choice(choices);
    }

    void read_general() {
        const auto [across, along] =
            request_.dpi.value_or(parsed("dpi", parse_dpi).value_or(std::pair(600.0, 600.0)));
        printer_.set_x_dpi(across);
        printer_.set_y_dpi(along);
        loaded.width_inches = parsed("width", parse_inches);
        loaded.rate = parsed("rate", parse_bytes_per_second).value_or(0);
        printer_.set_intent(request_.intent.value_or(chosen(layers_.find("intent"), kIntentNames, 1)));
        printer_.set_filter(request_.filter.value_or(chosen(layers_.find("filter"), kFilterNames, 1)));
        printer_.set_average_line_art(request_.average_line_art);
        const Value* limit = layers_.find("total_limit");
        const double own_limit = limit == nullptr ? 3.2 : limit->share(100, 100 * dataplane::kMaxInks);
        printer_.set_ink_limit(
            request_.ink_limit.value_or(request_.uncalibrated ? dataplane::kMaxInks : own_limit));
    }

    void name_inks() {
        if (layers_.top() == nullptr) return;
        const auto add = [this](const Value& where, const std::string& name) {
            const bool fits =
                !name.empty() && name.size() < sizeof(dataplane::Ink::name) &&
                std::ranges::none_of(name, [](unsigned char c) { return c == '/' || c == '\\' || c < ' '; });
            if (!fits || io::folded(name) == "process" || io::folded(name) == "omit")
                where.refuse("expected an ink's name of 1 to 31 bytes, without slashes");
            if (find_ink(printer_, name) != nullptr) where.refuse(name + " is listed twice");
            if (printer_.inks_size() == dataplane::kMaxInks) where.refuse("expected at most 16 inks");
            printer_.add_inks()->set_name(name);
        };
        if (const Value* listed = layers_.find("inks")) {
            for (const Value& name : listed->items()) add(name, name.text());
        } else if (const Value* tables = layers_.top()->find("ink")) {
            for (const Value& table : tables->entries()) add(table, table.key);
        }
        if (printer_.inks().empty())
            layers_.top()->refuse(
                R"(expected inks = ["Cyan", ...], or a table such as [ink.Cyan] for each ink)");
    }

    void take_profile(const std::string& path) {
        const rip::ProfileBytes bytes = rip::read_output_profile(loaded.files.emplace_back(path));
        const rip::Profile profile(bytes);
        (profile.is_link() ? printer_.mutable_link() : printer_.mutable_profile())
            ->assign(bytes.begin(), bytes.end());
        (profile.is_link() ? link_channels_ : channels_) = profile.ink_count();
    }

    void read_profiles() {
        for (const char* key : {"profile", "link"}) {
            if (const Value* file = layers_.find(key))
                file->explain([&] { return take_profile(file->path()); });
        }
        if (!request_.profile.empty()) {
            printer_.clear_link();
            link_channels_ = 0;
            take_profile(request_.profile);
        }
        const bool built_in = layers_.top() == nullptr;
        if (channels_ == 0 && link_channels_ == 0 && !built_in && !has_process_inks() &&
            candidates().size() == 1) {
            const rip::ProfileBytes grey = rip::make_gamma_profile(2.2, nullptr);
            printer_.set_profile(grey.data(), grey.size());
            channels_ = 1;
        }
        if (channels_ == 0 && (link_channels_ == 0 || (built_in && link_channels_ == 4)))
            take_profile(rip::kBuiltInProfile);
        if (channels_ == 0) channels_ = link_channels_;
        if (link_channels_ != 0 && link_channels_ != channels_)
            complain(
                fmt::format("the device link gives {} inks and the profile {}", link_channels_, channels_));
        for (std::size_t i = 0; built_in && i < channels_; ++i)
            printer_.add_inks()->set_name(channels_ == 1   ? "Black"
                                          : channels_ == 4 ? rip::kProcessNames[i]
                                                           : fmt::format("Ink{}", i + 1));
    }

    [[noreturn]] void complain(const std::string& problem) const {
        for (const char* key : {"channels", "link", "profile", "inks"}) {
            if (const Value* value = layers_.find(key)) value->refuse(problem);
        }
        io::fail("{}: {}", request_.file.empty() ? request_.profile : request_.file, problem);
    }

    bool has_process_inks() {
        return std::ranges::all_of(rip::kProcessNames,
                                   [this](const char* name) { return find_ink(printer_, name) != nullptr; });
    }

    /// The inks that could be a profile's channels.
    [[nodiscard]] Names candidates() const {
        Names names;
        for (const wire::Ink& ink : printer_.inks()) {
            if (layers_.of_ink(ink.name(), "light_of") == nullptr &&
                layers_.of_ink(ink.name(), "generate") == nullptr)
                names.push_back(ink.name());
        }
        return names;
    }

    void assign_channels() {
        Names names = candidates();
        if (const Value* listed = layers_.find("channels")) {
            const Names allowed = std::exchange(names, {});
            for (const Value& name : listed->items()) names.push_back(allowed[name.choice(allowed)]);
        } else if (channels_ == 4 && has_process_inks()) {
            names.assign(rip::kProcessNames.begin(), rip::kProcessNames.end());
        } else if (channels_ == 1 && find_ink(printer_, "Black") != nullptr) {
            names.assign(1, rip::kProcessNames.back());
        } else if (channels_ == 4) {
            names.clear();  // The order of a CMYK profile is fixed, and need not be the file's.
        }
        if (names.size() != channels_ || std::set(names.begin(), names.end()).size() != channels_)
            complain(fmt::format(
                "the profile has {} channel(s){}; expected channels = [...] with one ink for each, in the "
                "profile's order",
                channels_, channels_ == 4 ? ", for inks named Cyan, Magenta, Yellow and Black" : ""));
        for (std::size_t channel = 0; channel < channels_; ++channel)
            find_ink(printer_, names[channel])->set_channel(channel);
    }

    void read_spots() {
        Names targets{"process", "omit"};
        for (const wire::Ink& ink : printer_.inks()) targets.push_back(ink.name());
        const auto add = [this](const std::string& spot, const std::string& target) {
            wire::SpotRule& rule = *printer_.add_spots();
            rule.set_spot(io::folded(spot));
            rule.set_target(target);
        };
        for (const Value* rule : layers_.entries("spots")) add(rule->key, targets[rule->choice(targets)]);
        for (const auto& [spot, target] : request_.spots) {
            if (std::ranges::find(targets, io::folded(target), io::folded) == targets.end())
                throw UsageError(fmt::format("--spot: expected {}, not '{}'", list_choices(targets), target));
            add(spot, target);
        }
    }

    void read_heads() {
        const Value* nozzles = layers_.find("heads", "nozzles");
        const Value* overlap = layers_.find("heads", "overlap");
        if (nozzles != nullptr) printer_.set_head_nozzles(nozzles->count(16, rip::kMaxWidth));
        if (overlap == nullptr) return;
        if (nozzles == nullptr) overlap->refuse("it needs nozzles as well");
        for (const Value& joint : overlap->items())
            printer_.add_head_overlaps(joint.count(0, std::min(printer_.head_nozzles() / 2, 1024U)));
    }

    void read_output() {
        wire::Output& output = *printer_.mutable_output();
        const auto get = [this](const char* key) { return layers_.find("output", key); };
        output.set_word_bytes(1U << chosen(get("word_order"), {"bytes", "le16", "le32", "le64"}, 0));
        output.set_row_multiple(
            std::max(output.word_bytes(),
                     1U << chosen(get("row_padding"), {"8", "16", "32", "64", "128", "256", "512"}, 0)));
        output.set_inverted(chosen(get("polarity"), {"positive", "negative"}, 0) == 1);
        output.set_manifest(get("manifest") == nullptr || get("manifest")->flag());
        output.set_compression(chosen(get("compression"), {"none", "packbits", "lzw", "deflate", "g4"}, 0));
        if (output.compression() == 4 &&
            std::ranges::any_of(printer_.inks(), [](const wire::Ink& ink) { return ink.bits() > 1; }))
            get("compression")->refuse("g4 is only for inks of 1 bit");

        const Value* names = get("names");
        output.set_names(names == nullptr ? "{stem}_p{page}_{ink}" : names->text());
        if (names == nullptr) return;
        std::string rest = output.names();
        for (const std::string_view field : {"{stem}", "{page}", "{ink}", "{number}"}) {
            for (std::size_t at = 0; (at = rest.find(field)) != std::string::npos;)
                rest.erase(at, field.size());
        }
        const bool tells_inks_apart = output.names().find("{ink}") != std::string::npos ||
                                      output.names().find("{number}") != std::string::npos;
        if (rest.find_first_of(std::string_view("{}/\0", 4)) != std::string::npos || !tells_inks_apart)
            names->expected("a file name with {ink} or {number}, and perhaps {stem} and {page}");
    }

    const PrinterRequest& request_;
    const Layers layers_;
    wire::Printer& printer_ = loaded.printer;
    std::size_t channels_ = 0;
    std::size_t link_channels_ = 0;
};

}  // namespace

LoadedPrinter load_printer(const PrinterRequest& request) { return PrinterReader(request).loaded; }

}  // namespace pressfeed::control
