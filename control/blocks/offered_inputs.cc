#include "control/blocks/offered_inputs.h"

#include <algorithm>

#include "control/blocks/cache.h"
#include "control/protocol/job.h"
#include "io/error.h"
#include "rip/page.h"

namespace pressfeed::control {

OfferedInputs::OfferedInputs(wire::Job& job, const std::string& host, std::shared_ptr<LiveSource> live)
    : live_(std::move(live)) {
    if (live_) *job.add_inputs() = live_->input();
    std::map<std::string, int> numbers;  // By path.
    for (wire::Page& page : *job.mutable_pages()) {
        const std::string path = page.drawn().converted().empty() ? page.path() : page.drawn().converted();
        if (page.has_drawn()) page.mutable_drawn()->clear_converted();
        const auto [entry, first] = numbers.try_emplace(path, live_ ? 0 : job.inputs_size());
        page.set_input(entry->second);
        if (!first || live_) continue;
        io::naming(page.path(), [&] {
            const auto file = std::make_shared<io::InputFile>(path);
            files_[(*job.add_inputs() = describe_input(*file)).id()] = file;
            if (file->revision() != page.revision()) io::fail("the file changed while it was being read");
        });
    }
    if (live_ && job.pages_size() == 1 && job.turn() == io::Turn().number() &&
        !revisits_rows(settings_of(job.printer()), placement_of(job.pages(0))))
        read_in_order_ = job.pages(0);
    if (job.queued()) offer_printer(job);
    server_.emplace(host, [this](const std::string& id, std::uint64_t number) { return find(id, number); });
    job.set_source(server_->address());
}

void OfferedInputs::offer_printer(wire::Job& job) {
    wire::Printer& printer = *job.mutable_printer();
    const auto file = std::make_shared<io::InputFile>(
        printer.ByteSizeLong(), [bytes = printer.SerializeAsString()](std::uint64_t offset, io::Bytes out) {
            bytes.copy(reinterpret_cast<char*>(out.data()), out.size(), offset);
        });
    job.set_printer_input(job.inputs_size());
    files_[(*job.add_inputs() = describe_input(*file)).id()] = file;
    printer.clear_profile();
    printer.clear_link();
    for (wire::Ink& ink : *printer.mutable_inks()) ink.clear_screen(), ink.clear_gains();
}

OfferedInputs::~OfferedInputs() {
    if (live_) live_->close();  // The server's threads may be waiting for it.
}

Block OfferedInputs::find(const std::string& id, std::uint64_t number) const {
    if (live_ && id == live_->input().id()) return live_->block(number);
    const auto found = files_.find(id);
    if (found == files_.end() || number >= io::divide_up(found->second->size(), kBlockBytes))
        io::fail("there is no such block");
    const io::InputFile& file = *found->second;
    auto bytes = std::make_shared<std::vector<std::uint8_t>>(
        std::min<std::uint64_t>(kBlockBytes, file.size() - number * kBlockBytes));
    file.read(number * kBlockBytes, *bytes);
    return bytes;
}

void OfferedInputs::note_progress(double share_done) {
    if (!read_in_order_) return;
    // Filters and chokes look at rows above a band, though never so far.
    constexpr double kReach = 512;
    const wire::Run& along = read_in_order_->along();
    const double scale = static_cast<double>(along.count()) / along.printed();
    const double row = (share_done * read_in_order_->height() - along.before() - kReach) * scale - 16;
    if (row > 0) live_->release_above(along.first() + static_cast<std::uint32_t>(row));
}

}  // namespace pressfeed::control
