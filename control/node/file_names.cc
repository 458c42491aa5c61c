#include "control/node/file_names.h"

#include <filesystem>
#include <map>

#include "control/protocol/job.h"
#include "io/error.h"

namespace pressfeed::control {
namespace {

bool is_there(const wire::Job& job, const std::string& name) {
    if (name.find_first_of(std::string_view("/\0", 2)) != std::string::npos || name.starts_with('.'))
        io::fail("'{}' is not a plain file name", name.c_str());
    return std::filesystem::exists(std::filesystem::symlink_status(in_folder(job, name)));
}

}  // namespace

void claim_names(wire::Job& job, const std::set<std::string>& taken) {
    constexpr int kMostTries = 10'000;
    if (job.format() == wire::Job::NONE) return;
    std::map<std::string, std::vector<int>> pages_of;
    for (int page = 0; page < job.pages_size(); ++page) pages_of[job.pages(page).stem()].push_back(page);
    std::set<std::string> ours;
    for (const auto& [stem, pages] : pages_of) {
        for (int attempt = 1;; ++attempt) {
            if (attempt == kMostTries)
                io::fail("{}: its files' names are taken; the printer file's names need {{stem}}", stem);
            std::string tried = attempt == 1 ? stem : fmt::format("{}-{}", stem, attempt);
            if (tried.starts_with('.')) tried[0] = '_';
            for (const int page : pages) job.mutable_pages(page)->set_stem(tried);
            bool free = !taken.contains(tried) && !ours.contains(tried) &&
                        (attempt == 1 || !pages_of.contains(tried));
            if (free && pages[0] == 0 && !manifest_name(job).empty())
                free = !is_there(job, manifest_name(job));
            for (const int page : pages) {
                for (const std::uint32_t ink : inks_of(job))
                    free = free && !is_there(job, plane_name(job, page, static_cast<int>(ink)));
            }
            if (free && ours.insert(tried).second) break;
        }
    }
}

}  // namespace pressfeed::control
