#pragma once
#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace pressfeed::control {

/// The call itself is wrong: exit status 2.
class UsageError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// Quantities as people type them: any letter case, a space before the unit, a decimal point or comma.
// Each is above zero. Anything else, or anything that could mean two things, throws UsageError.

double parse_inches(const std::string& text);
/// The one exception: it may be zero, which needs no unit, or negative.
double parse_signed_inches(const std::string& text);
double parse_bytes(const std::string& text);
double parse_bytes_per_second(const std::string& text);
double parse_seconds(const std::string& text);
double parse_percent(const std::string& text);
std::uint32_t parse_count(const std::string& text, std::uint32_t least, std::uint32_t most);
/// "HOST:PORT" as a ZeroMQ endpoint. An "ipc://" endpoint passes as it is.
std::string parse_endpoint(const std::string& text);
/// One IPv4 or IPv6 address that others can connect to, so not a wildcard.
std::string parse_own_address(const std::string& text);
/// "1200" or "1200x600": across, then along the page.
std::pair<double, double> parse_dpi(const std::string& text);
/// "125000x64000": two whole numbers.
std::pair<std::uint32_t, std::uint32_t> parse_sides(const std::string& text, std::uint32_t most);
/// "1-3,7,10-": ranges, where a last page of 0 is the file's last.
std::vector<std::pair<std::uint32_t, std::uint32_t>> parse_pages(const std::string& text);

/// Such as "366 MiB" or "3.63 GiB".
std::string format_bytes(double bytes);
/// Such as "0.25 s" or "3 min 20 s".
std::string format_seconds(double seconds);

}  // namespace pressfeed::control
