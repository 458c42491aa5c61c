#include "rip/simd/targets.h"

#include <hwy/targets.h>
#include <strings.h>

#include "io/error.h"

namespace pressfeed::rip {
namespace {

// Kept from the first call, since Highway reports only the chosen target once one has been chosen.
const std::vector<std::int64_t>& targets() {
    static const std::vector<std::int64_t> all = hwy::SupportedAndGeneratedTargets();
    return all;
}

}  // namespace

std::vector<std::string> simd_targets() {
    std::vector<std::string> names;
    for (const std::int64_t target : targets()) names.emplace_back(hwy::TargetName(target));
    return names;
}

void use_simd_target(const std::string& name) {
    std::string known;
    for (const std::int64_t target : targets()) {
        if (strcasecmp(name.c_str(), hwy::TargetName(target)) == 0)
            return hwy::SetSupportedTargetsForTest(target);
        known += fmt::format(" {}", hwy::TargetName(target));
    }
    io::fail("this processor has no SIMD target '{}', only{}", name, known);
}

}  // namespace pressfeed::rip
