#include "control/protocol/job.h"

#include <fmt/core.h>

#include <filesystem>

#include "rip/tone.h"

namespace pressfeed::control {

dataplane::Layout layout_of(const wire::Job& job) {
    std::vector<dataplane::Ink> inks;
    for (const std::string_view name : rip::kInkNames) {
        inks.push_back({{}, job.bits()});
        name.copy(inks.back().name.data(), name.size());
    }
    std::vector<dataplane::PageFormat> pages;
    for (const wire::Page& page : job.pages())
        pages.push_back({page.width(), page.height(), job.x_dpi(), job.y_dpi()});
    return {std::move(inks), std::move(pages), job.band_bytes()};
}

rip::Settings settings_of(const wire::Job& job) {
    return {static_cast<int>(job.bits()),
            {job.profile().begin(), job.profile().end()},
            static_cast<rip::Intent>(job.intent()),
            job.ink_limit(),
            job.nearest() ? rip::Filter::nearest : rip::Filter::bilinear};
}

dataplane::FileFormat file_format_of(const wire::Job& job) {
    return job.format() == wire::Job::RAW ? dataplane::FileFormat::raw : dataplane::FileFormat::tiff;
}

std::string page_label(const wire::Page& page) {
    return page.number() > 1 ? fmt::format("{}, page {}", page.path(), page.number()) : page.path();
}

std::string plane_path(const wire::Job& job, int page, const dataplane::Ink& ink) {
    return std::filesystem::path(job.folder()) /
           dataplane::plane_file_name(job.pages(page).name(), ink, file_format_of(job));
}

std::string preview_path(const wire::Job& job, int page) {
    std::filesystem::path path = job.preview();
    if (page == 0) return path;
    return path.replace_filename(
        fmt::format("{}_p{:04}{}", path.stem().native(), page + 1, path.extension().native()));
}

}  // namespace pressfeed::control
