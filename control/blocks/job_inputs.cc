#include "control/blocks/job_inputs.h"

#include <algorithm>

#include "io/error.h"

namespace pressfeed::control {

template <typename Action>
auto JobInputs::noting_failure(Action action) {
    try {
        return action();
    } catch (...) {
        failed_ = true;
        throw;
    }
}

void JobInputs::complete(wire::Job& job) {
    if (!job.has_printer_input()) return;
    wire::Page part;
    part.set_input(job.printer_input());
    const std::shared_ptr<io::InputFile> file = open(part);
    std::vector<std::uint8_t> bytes(file->size());
    file->read(0, bytes);
    if (!job.mutable_printer()->ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
        io::fail("its printer is malformed");
}

std::shared_ptr<io::InputFile> JobInputs::open(const wire::Page& page) {
    if (!page.has_input()) {
        if (cache_ != nullptr) io::fail("a producer opens no path that a job names");
        return std::make_shared<io::InputFile>(page.drawn().converted().empty() ? page.path()
                                                                                : page.drawn().converted());
    }
    const wire::Input& input = inputs_.at(page.input());
    if (input.live())
        return std::make_shared<io::InputFile>(
            input.size(),
            [this, &input](std::uint64_t offset, io::Bytes out) { read_live(input, offset, out); });
    if (cache_ == nullptr) io::fail("this producer has no cache");
    const std::shared_ptr<CachedInput> cached = noting_failure([&] { return cache_->open(input); });
    if (!page.has_drawn()) {
        return std::make_shared<io::InputFile>(input.size(),
                                               [this, cached](std::uint64_t offset, io::Bytes out) {
                                                   fetch(cached, offset, out.size());
                                                   cached->file()->read(offset, out);
                                               });
    }
    noting_failure([&] { cached->fetch(0, input.size(), client_); });
    return {new io::InputFile(cached->path()), [cached](io::InputFile* file) { delete file; }};
}

void JobInputs::fetch(const std::shared_ptr<CachedInput>& cached, std::uint64_t offset, std::uint64_t size) {
    if (fetching.queued() && cached->claim_next_run(offset + size)) {
        fetching.offer([this, cached, next = io::round_up(offset + size, kRunBytes)] {
            const Stage::Timer timer(fetching);
            try {
                cached->fetch(next, 1, client_);
            } catch (const std::exception&) {
                // The band that needs it will meet the failure again.
            }
        });
    }
    const Stage::Timer timer(fetching);
    noting_failure([&] { cached->fetch(offset, size, client_); });
}

void JobInputs::read_live(const wire::Input& input, std::uint64_t offset, io::Bytes out) {
    constexpr std::uint64_t kBlocksAhead = 6;
    for (std::size_t done = 0; done < out.size();) {
        const std::uint64_t number = (offset + done) / kBlockBytes;
        const std::shared_future<Block> wanted = live_block(input, number, false);
        for (std::uint64_t next = number + 1;
             alone_ && fetching.queued() && next <= std::min(number + kBlocksAhead, block_count(input) - 1);
             ++next)
            live_block(input, next, true);
        const Block block = noting_failure([&] { return wanted.get(); });
        const std::size_t skipped = (offset + done) % kBlockBytes;
        const std::size_t count = std::min(block->size() - skipped, out.size() - done);
        std::copy_n(block->data() + skipped, count, &out[done]);
        done += count;
    }
}

std::shared_future<Block> JobInputs::live_block(const wire::Input& input, std::uint64_t number, bool ahead) {
    constexpr std::size_t kRecent = 128;
    std::unique_lock lock(mutex_);
    const auto known = std::ranges::find(recent_, number, &decltype(recent_)::value_type::first);
    if (known != recent_.end()) return known->second;
    const auto fetch = std::make_shared<std::packaged_task<Block()>>([this, &input, number] {
        const Stage::Timer timer(fetching);
        auto block = std::make_shared<std::vector<std::uint8_t>>(block_size(input, number));
        client_.get(input, number, *block);
        return block;
    });
    std::shared_future<Block> block = fetch->get_future();
    if (ahead && !fetching.offer([fetch] { (*fetch)(); })) return {};
    recent_.emplace_back(number, block);
    if (recent_.size() > kRecent) recent_.pop_front();
    lock.unlock();
    if (!ahead) (*fetch)();
    return block;
}

}  // namespace pressfeed::control
