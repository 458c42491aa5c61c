#pragma once
#include <string>
#include <vector>

namespace pressfeed::rip {

/// The instruction sets that the kernels can use on this processor, best first, by Highway's names.
std::vector<std::string> simd_targets();

/// Makes the kernels use one of them, in any letter case, instead of the best. No kernel may be running.
void use_simd_target(const std::string& name);

}  // namespace pressfeed::rip
