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
    if (input.live()) {
        return std::make_shared<io::InputFile>(
            input.size(), [this, &input](std::uint64_t offset, io::Bytes out) {
                for (std::size_t done = 0; done < out.size();) {
                    const Block block = live_block(input, (offset + done) / kBlockBytes);
                    const std::size_t skipped = (offset + done) % kBlockBytes;
                    const std::size_t count = std::min(block->size() - skipped, out.size() - done);
                    std::copy_n(block->data() + skipped, count, &out[done]);
                    done += count;
                }
            });
    }
    if (cache_ == nullptr) io::fail("this producer has no cache");
    const std::shared_ptr<CachedInput> cached = noting_failure([&] { return cache_->open(input); });
    if (!page.has_drawn()) {
        return std::make_shared<io::InputFile>(
            input.size(), [this, cached](std::uint64_t offset, io::Bytes out) {
                noting_failure([&] { cached->fetch(offset, out.size(), client_); });
                cached->file()->read(offset, out);
            });
    }
    noting_failure([&] { cached->fetch(0, input.size(), client_); });
    return {new io::InputFile(cached->path()), [cached](io::InputFile* file) { delete file; }};
}

Block JobInputs::live_block(const wire::Input& input, std::uint64_t number) {
    constexpr std::size_t kRecent = 64;
    std::packaged_task<Block()> fetch([&] {
        auto block = std::make_shared<std::vector<std::uint8_t>>(block_size(input, number));
        client_.get(input, number, *block);
        return block;
    });
    std::unique_lock lock(mutex_);
    const auto known = std::ranges::find(recent_, number, &decltype(recent_)::value_type::first);
    const bool ours = known == recent_.end();
    const std::shared_future<Block> block =
        ours ? recent_.emplace_back(number, fetch.get_future()).second : known->second;
    if (recent_.size() > kRecent) recent_.pop_front();
    lock.unlock();
    if (ours) fetch();
    return noting_failure([&] { return block.get(); });
}

}  // namespace pressfeed::control
