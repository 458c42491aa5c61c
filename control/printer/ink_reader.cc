#include "control/printer/ink_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "control/cli/units.h"
#include "io/text.h"

namespace pressfeed::control {
namespace {

constexpr double kBuiltInPicolitres = 12;
constexpr double kMaxChokeInches = 2 / 25.4;
constexpr double kMaxOffset = 1'000'000;

class InkReader {
public:
    InkReader(const Layers& layers, const PrinterRequest& request, LoadedPrinter& loaded,
              CalibrationFiles& files, wire::Ink& ink)
        : layers_(layers), request_(request), loaded_(loaded), files_(files), ink_(ink) {}

    void read() {
        read_drops();
        read_role();
        read_look();
        if (const Value* price = get("price")) ink_.set_price(price->number(0, 1e9));
        if (const Value* screen = get("screen");
            screen != nullptr && io::folded(screen->text()) != "bluenoise") {
            const rip::ThresholdArray array =
                screen->explain([&] { return CalibrationFiles::thresholds(use(*screen)); });
            ink_.set_screen_width(array.size.width);
            ink_.mutable_screen()->Add(array.values.begin(), array.values.end());
        }
        if (request_.uncalibrated) return;
        if (const Value* limit = get("limit")) ink_.set_limit(limit->share(1, 100));
        if (const Value* counted = get("in_total")) ink_.set_outside_total(!counted->flag());
        if (const Value* curve = get("curve")) read_curve(*curve);
        if (const Value* table = get("gains")) {
            const auto gains = table->explain([&] { return files_.gains(use(*table), ink_.name()); });
            if (gains) ink_.mutable_gains()->Add(gains->begin(), gains->end());
            require_column(gains.has_value(), *table);
        }
    }

    /// Across and along, in pixels.
    [[nodiscard]] std::array<double, 2> offset() const {
        const Value* given = get("offset");
        if (given == nullptr) return {};
        const std::vector<Value> sides = given->items();
        if (sides.size() != 2) given->expected("[across, along]");
        return {pixels(sides[0], loaded_.printer.x_dpi()), pixels(sides[1], loaded_.printer.y_dpi())};
    }

private:
    [[nodiscard]] const Value* get(const char* key) const { return layers_.of_ink(ink_.name(), key); }

    const std::string& use(const Value& file) { return loaded_.files.emplace_back(file.path()); }

    static double pixels(const Value& value, double dpi) {
        if (value.is_number()) return std::round(value.number(-kMaxOffset, kMaxOffset));
        const double result =
            std::round(value.explain([&] { return parse_signed_inches(value.text()); }) * dpi);
        if (std::abs(result) > kMaxOffset) value.expected("at most a million pixels");
        return result;
    }

    void read_drops() {
        const Value* bits = get("bits");
        const std::uint32_t own_bits = bits == nullptr ? 2 : 1U << bits->choice({"1", "2", "4", "8"});
        const Value* drops = get("drops");
        const std::vector<Value> sizes = drops == nullptr ? std::vector<Value>() : drops->items();
        const int codes = (1 << own_bits) - 1;
        double largest = 0;
        for (const Value& size : sizes) {
            const double picolitres = size.number(0, 10'000);
            if (picolitres > 0 && picolitres <= largest)
                size.expected("volumes that rise with the code, or 0 for a size that is not used");
            largest = std::max(largest, picolitres);
        }
        if (drops != nullptr && largest == 0) drops->refuse("expected at least one volume above 0");
        ink_.set_solid_picolitres(drops == nullptr ? kBuiltInPicolitres : largest);
        if (drops != nullptr && drops->is_list() && std::ssize(sizes) > (own_bits == 8 ? 1 : codes))
            drops->expected(fmt::format("at most {} volume(s) for {} at {} bit(s)", own_bits == 8 ? 1 : codes,
                                        ink_.name(), own_bits));

        ink_.set_bits(request_.bits.value_or(own_bits));
        if (ink_.bits() == 8 || ink_.bits() == 1) return;
        if (ink_.bits() != own_bits) {
            if (sizes.size() > 1)
                loaded_.warnings.emplace_back(
                    "--bits differs from the printer file, so its drop sizes are taken as evenly spaced");
            return;
        }
        const bool listed = drops != nullptr && drops->is_list();
        for (int code = 1; code <= (listed ? std::ssize(sizes) : codes); ++code) {
            wire::Drop& drop = *ink_.add_drops();
            drop.set_picolitres(listed ? sizes[code - 1].number(0, 10'000)
                                       : ink_.solid_picolitres() * code / codes);
            drop.set_cap(for_size("caps", code, 5).value_or(1));
            drop.set_overlap(for_size("overlap", code, 0).value_or(0));
        }
        if (const Value* caps = get("caps"); caps != nullptr && caps->is_list()) {
            const auto solid = std::ranges::max_element(ink_.drops(), {}, &wire::Drop::picolitres);
            if (solid->cap() < 1) caps->refuse("the largest drop takes no cap; use the ink's limit instead");
        }
    }

    /// From a list by code, or one value for every size.
    [[nodiscard]] std::optional<double> for_size(const char* key, std::size_t code, double least) const {
        const Value* given = get(key);
        if (given == nullptr) return std::nullopt;
        const std::vector<Value> values = given->items();
        if (values.size() >= 1U << ink_.bits()) given->expected("no more values than there are drop sizes");
        if (!given->is_list()) return given->share(least, 100);
        return code <= values.size() ? std::optional(values[code - 1].share(least, 100)) : std::nullopt;
    }

    void read_role() {
        const Value* dark = get("light_of");
        const Value* generate = get("generate");
        for (const auto& [key, needs] :
             {std::pair("strength", "light_of"), {"peak", "light_of"}, {"fade_end", "light_of"}}) {
            if (get(key) != nullptr && get(needs) == nullptr)
                get(key)->refuse(fmt::format("it needs {} as well", needs));
        }
        if (request_.uncalibrated) return;
        if (const Value* choke = get("choke")) {
            ink_.set_choke_inches(choke->explain([&] { return parse_signed_inches(choke->text()); }));
            if (ink_.choke_inches() < 0 || ink_.choke_inches() > kMaxChokeInches + 1e-9)
                choke->expected("from 0mm to 2mm");
        }
        if (generate != nullptr) {
            ink_.set_generate(generate->choice({"no", "alpha", "coverage", "flood"}));
            if (ink_.generate() != 0 && (ink_.has_channel() || dark != nullptr))
                generate->refuse("a process ink cannot be generated");
        }
        if (dark != nullptr) read_light(*dark);
    }

    void read_light(const Value& dark_name) {
        const wire::Ink* dark = find_ink(loaded_.printer, dark_name.text());
        if (dark == nullptr || !dark->has_channel() || dark->has_light() || ink_.has_channel())
            dark_name.expected("the name of another ink, which is one of the profile's channels");
        const Value* strength = get("strength");
        if (strength == nullptr)
            dark_name.refuse(
                "it needs strength as well: the percentage of the dark ink that looks like a solid of this "
                "one");
        wire::Light light;
        light.set_strength(strength->share(2, 95));
        light.set_peak(get("peak") == nullptr ? 1 : get("peak")->share(10, 100));
        light.set_fade_end(
            get("fade_end") == nullptr
                ? 1
                : get("fade_end")->share(std::floor(100 * light.strength() * light.peak()) + 1, 100));
        for (const wire::Ink& other : loaded_.printer.inks()) {
            if (!other.has_light() || other.channel() != dark->channel()) continue;
            const double order =
                (other.light().strength() - light.strength()) *
                (other.light().strength() * other.light().peak() - light.strength() * light.peak());
            if (order <= 0)
                strength->refuse(fmt::format("of this ink and {}, one must be the stronger, also at its peak",
                                             other.name()));
        }
        ink_.set_channel(dark->channel());
        *ink_.mutable_light() = light;
    }

    void read_look() {
        const Value* colour = get("colour");
        const std::string name = io::folded(ink_.name());
        const bool unseen =
            std::ranges::any_of(std::array{"white", "varnish", "clear", "gloss", "primer"},
                                [&](const char* word) { return name.find(word) != std::string::npos; });
        if (colour == nullptr && (ink_.has_channel() || unseen)) return;
        const std::string text = colour == nullptr ? "#808080" : colour->text();
        if (colour != nullptr && (text.size() != 7 || text[0] != '#' ||
                                  text.find_first_not_of("0123456789abcdefABCDEF", 1) != std::string::npos))
            colour->expected("a colour such as \"#ff6a13\"");
        for (std::size_t at = 1; at < 7; at += 2)
            ink_.add_look(std::stoi(text.substr(at, 2), nullptr, 16) / 255.0);
    }

    void read_curve(const Value& given) {
        std::optional<rip::Curve> curve;
        if (given.is_list()) {
            Table table{{"", ""}, {}};
            for (const Value& point : given.items()) {
                const std::vector<Value> pair = point.items();
                if (pair.size() != 2)
                    point.expected("pairs of percentages, such as [[0, 0], [50, 38], [100, 100]]");
                const double least =
                    table.rows.empty() ? 0 : table.rows.back().cells[0].value_or(Table::Cell{}).value + 0.001;
                table.rows.push_back({point.line(),
                                      {Table::Cell{pair[0].number(least, 100), false},
                                       Table::Cell{pair[1].number(0, 100), false}}});
            }
            if (table.rows.empty()) return;
            curve = given.explain([&] { return make_curve(table, 1); });
        } else {
            curve = given.explain([&] { return files_.curve(use(given), ink_.name()); });
            require_column(curve.has_value(), given);
        }
        for (const auto& [input, output] : curve.value_or(rip::Curve()).points) {
            ink_.add_curve(input);
            ink_.add_curve(output);
        }
    }

    /// A table for all inks need not have the spot and generated ones.
    void require_column(bool found, const Value& file) const {
        if (!found && (ink_.has_channel() || layers_.of_ink_alone(ink_.name(), file.key) != nullptr))
            file.refuse(fmt::format("{}: expected a column headed {}", file.path(), ink_.name()));
    }

    const Layers& layers_;
    const PrinterRequest& request_;
    LoadedPrinter& loaded_;
    CalibrationFiles& files_;
    wire::Ink& ink_;
};

}  // namespace

void read_inks(const Layers& layers, const PrinterRequest& request, LoadedPrinter& loaded) {
    CalibrationFiles files;
    std::vector<std::array<double, 2>> offsets;
    std::array<double, 2> least{kMaxOffset, kMaxOffset};
    for (wire::Ink& ink : *loaded.printer.mutable_inks()) {
        InkReader reader(layers, request, loaded, files, ink);
        reader.read();
        offsets.push_back(reader.offset());
        least = {std::min(least[0], offsets.back()[0]), std::min(least[1], offsets.back()[1])};
    }
    // Only the differences matter, and a plane has no room before its first pixel.
    for (int ink = 0; ink < std::ssize(offsets); ++ink) {
        loaded.printer.mutable_inks(ink)->set_offset_across(
            static_cast<std::uint32_t>(offsets[ink][0] - least[0]));
        loaded.printer.mutable_inks(ink)->set_offset_along(
            static_cast<std::uint32_t>(offsets[ink][1] - least[1]));
    }
    loaded.warnings.erase(std::unique(loaded.warnings.begin(), loaded.warnings.end()), loaded.warnings.end());
}

wire::Ink* find_ink(wire::Printer& printer, const std::string& name) {
    for (wire::Ink& ink : *printer.mutable_inks()) {
        if (io::folded(ink.name()) == io::folded(name)) return &ink;
    }
    return nullptr;
}

}  // namespace pressfeed::control
