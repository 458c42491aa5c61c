#include "control/cli/units.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <sstream>

namespace pressfeed::control {
namespace {

using Units = std::map<std::string, double>;

std::string lower_without_spaces(std::string text) {
    std::erase(text, ' ');
    std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
    return text;
}

double parse(const std::string& typed, const Units& units, const char* example) {
    std::string text = lower_without_spaces(typed);
    if (const std::size_t comma = text.find(','); comma != std::string::npos) {
        const std::size_t digits =
            std::min(text.find_first_not_of("0123456789", comma + 1), text.size()) - comma - 1;
        if (digits == 3 && !text.starts_with("0,")) {
            throw UsageError(fmt::format(
                "the comma in '{}' could mark thousands or decimals: leave it out or use a point", typed));
        }
        text[comma] = '.';
    }
    double number = 0;
    const char* end = text.data() + text.size();
    const auto [rest, error] = std::from_chars(text.data(), end, number);
    const auto unit = units.find({rest, end});
    if (error != std::errc() || unit == units.end() || !std::isfinite(number * unit->second) || number <= 0) {
        throw UsageError(fmt::format("expected {}, not '{}'", example, typed));
    }
    return number * unit->second;
}

Units byte_units() {
    Units units{{"", 1}, {"b", 1}};
    double decimal = 1;
    double binary = 1;
    for (const std::string prefix : {"k", "m", "g", "t"}) {
        units[prefix + "b"] = decimal *= 1000;
        units[prefix] = units[prefix + "ib"] = binary *= 1024;
        units[prefix + "bit"] = decimal / 8;
    }
    return units;
}

}  // namespace

double parse_inches(const std::string& text) {
    const Units units{{"in", 1},        {"inch", 1},      {"inches", 1},     {"\"", 1},       {"ft", 12},
                      {"mm", 1 / 25.4}, {"cm", 1 / 2.54}, {"m", 1 / 0.0254}, {"pt", 1.0 / 72}};
    return parse(text, units, "a length with its unit, such as 20in or 500mm");
}

double parse_signed_inches(const std::string& text) {
    const std::string length = lower_without_spaces(text);
    const std::size_t sign = length.starts_with('-') || length.starts_with('+') ? 1 : 0;
    const std::size_t after_zeros = std::min(length.find_first_not_of("0.,", sign), length.size());
    if (after_zeros > sign && std::isdigit(static_cast<unsigned char>(length[after_zeros])) == 0) return 0;
    return (length.starts_with('-') ? -1 : 1) * parse_inches(length.substr(sign));
}

double parse_bytes(const std::string& text) { return parse(text, byte_units(), "a size such as 4MiB"); }

double parse_bytes_per_second(const std::string& text) {
    for (const char* unclear : {"Kb/", "Mb/", "Gb/", "Tb/"}) {
        if (text.find(unclear) == std::string::npos) continue;
        throw UsageError(
            fmt::format("'{}' could be bits or bytes: write {}bit/s or {}B/s", text, *unclear, *unclear));
    }
    Units units;
    for (const auto& [name, bytes] : byte_units()) {
        if (!name.empty()) units[name] = units[name + "/s"] = bytes;
    }
    return parse(text, units, "a rate with its unit, such as 2GiB/s");
}

double parse_seconds(const std::string& text) {
    return parse(text, {{"us", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"min", 60}, {"h", 3600}, {"d", 86400}},
                 "a time with its unit, such as 250ms");
}

double parse_percent(const std::string& text) { return parse(text, {{"", 1}, {"%", 1}}, "a percentage"); }

std::uint32_t parse_count(const std::string& text, std::uint32_t least, std::uint32_t most) {
    std::uint32_t count = 0;
    const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), count);
    if (error != std::errc() || *rest != '\0' || count < least || count > most) {
        throw UsageError(fmt::format("expected a whole number from {} to {}, not '{}'", least, most, text));
    }
    return count;
}

std::string parse_endpoint(const std::string& text) {
    if (text.starts_with("ipc://")) return text;
    const std::size_t colon = text.rfind(':');
    if (colon == std::string::npos) throw UsageError(fmt::format("expected HOST:PORT, not '{}'", text));
    const std::string host = text.substr(0, colon);
    // ZeroMQ listens only on an address or an interface's name.
    return fmt::format("tcp://{}:{}", host.empty() || host == "localhost" ? "127.0.0.1" : host,
                       parse_count(text.substr(colon + 1), 1, 65535));
}

std::string parse_own_address(const std::string& text) {
    std::array<std::uint8_t, 16> bytes{};
    const std::string bare = text.substr(0, text.find('%'));  // Without an IPv6 zone.
    if (inet_pton(bare.find(':') == std::string::npos ? AF_INET : AF_INET6, bare.c_str(), bytes.data()) !=
            1 ||
        bytes == decltype(bytes){}) {
        throw UsageError(fmt::format("expected one IPv4 or IPv6 address of this host, not '{}'", text));
    }
    return text;
}

std::pair<double, double> parse_dpi(const std::string& text) {
    const auto one = [](const std::string& part) {
        const double dpi = parse(part, {{"", 1}, {"dpi", 1}}, "a resolution such as 1200 or 1200x600");
        if (dpi < 1 || dpi > 100'000) throw UsageError("must be from 1 to 100000");
        return dpi;
    };
    const std::size_t by = text.find_first_of("xX");
    if (by == std::string::npos) return {one(text), one(text)};
    return {one(text.substr(0, by)), one(text.substr(by + 1))};
}

std::pair<std::uint32_t, std::uint32_t> parse_sides(const std::string& text, std::uint32_t most) {
    const std::string sides = lower_without_spaces(text);
    const std::size_t by = sides.find('x');
    if (by == std::string::npos)
        throw UsageError(fmt::format("expected two numbers with an x between, not '{}'", text));
    return {parse_count(sides.substr(0, by), 1, most), parse_count(sides.substr(by + 1), 1, most)};
}

std::vector<std::pair<std::uint32_t, std::uint32_t>> parse_pages(const std::string& text) {
    constexpr std::uint32_t kMost = 1'000'000'000;
    std::vector<std::pair<std::uint32_t, std::uint32_t>> ranges;
    std::istringstream list(lower_without_spaces(text) + ',');
    for (std::string range; std::getline(list, range, ',');) {
        const std::size_t dash = range.find('-');
        const std::uint32_t first = parse_count(range.substr(0, dash), 1, kMost);
        ranges.emplace_back(first,
                            range.ends_with('-') ? 0 : parse_count(range.substr(dash + 1), first, kMost));
    }
    return ranges;
}

std::string format_bytes(double bytes) {
    const char* unit = "B";
    for (const char* larger : {"KiB", "MiB", "GiB", "TiB"}) {
        if (bytes < 999.5) break;
        bytes /= 1024;
        unit = larger;
    }
    return fmt::format("{:.3g} {}", bytes, unit);
}

std::string format_seconds(double seconds) {
    if (seconds < 60) return fmt::format("{:.{}f} s", seconds, seconds < 10 ? 2 : 0);
    const long whole = std::lround(seconds);
    if (whole < 3600) return fmt::format("{} min {} s", whole / 60, whole % 60);
    return fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

}  // namespace pressfeed::control
