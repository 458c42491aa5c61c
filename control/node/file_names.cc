#include "control/node/file_names.h"

#include <filesystem>
#include <map>

#include "control/protocol/job.h"
#include "io/error.h"
#include "io/random.h"

namespace pressfeed::control {
namespace {

bool is_there(const wire::Job& job, const std::string& name) {
    if (name.find_first_of(std::string_view("/\0", 2)) != std::string::npos || name.starts_with('.'))
        io::fail("'{}' is not a plain file name", name.c_str());
    return std::filesystem::exists(std::filesystem::symlink_status(in_folder(job, name)));
}

}  // namespace

FileNames::Claim FileNames::claim(wire::Job& job) {
    constexpr int kMostTries = 100;
    if (job.format() == wire::Job::NONE) return nullptr;
    const std::lock_guard lock(mutex_);
    std::erase_if(claims_, [](const Claim::weak_type& claim) { return claim.expired(); });
    std::set<std::string> taken;
    for (const Claim::weak_type& other : claims_) {
        if (const Claim stems = other.lock()) taken.insert(stems->begin(), stems->end());
    }
    std::map<std::string, std::vector<int>> pages_of;
    for (int page = 0; page < job.pages_size(); ++page) pages_of[job.pages(page).stem()].push_back(page);
    std::set<std::string> ours;
    for (const auto& [stem, pages] : pages_of) {
        for (int attempt = 1;; ++attempt) {
            if (attempt == kMostTries)
                io::fail("{}: its files' names are taken; the printer file's names need {{stem}}", stem);
            // A label may be printed a million times, and counting up to that would take seconds.
            const std::uint64_t number = attempt < 10 ? attempt : 10 + io::random_number() % 1'000'000'000;
            std::string tried = attempt == 1 ? stem : fmt::format("{}-{}", stem, number);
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
    Claim claim = std::make_shared<std::set<std::string>>(std::move(ours));
    claims_.push_back(claim);
    return claim;
}

}  // namespace pressfeed::control
