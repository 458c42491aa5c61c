#pragma once
#include "rip/interpreter/content.h"

namespace pressfeed::rip::interpreter {

/// Reads the content of one file's pages. What pages share is read once.
class Scanner {
public:
    /// `annotations` are those that print. Throws if the page is damaged.
    Content scan_page(const Object& page, const Object& resources, const std::vector<Object>& annotations,
                      double area);

    /// Of the content that it keeps.
    [[nodiscard]] std::size_t kept_bytes() const { return kept_bytes_; }

private:
    class Pass;
    using Kept = std::map<std::uint64_t, std::shared_ptr<const Content>>;

    std::shared_ptr<const Content> scan_stream(const Object& stream, const Object& resources,
                                               const Pass& caller);

    Kept kept_;
    Kept of_page_;  // Those that borrow their callers' resources.
    std::size_t kept_bytes_ = 0;
};

}  // namespace pressfeed::rip::interpreter
