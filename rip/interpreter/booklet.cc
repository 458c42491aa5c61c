#include "rip/interpreter/booklet.h"

#include "io/error.h"
#include "rip/interpreter/page_writer.h"

namespace pressfeed::rip::interpreter {
namespace {

// Most of a booklet's pages are drawn by other interpreters, so copying their images would be a waste.
constexpr std::streamoff kEnoughBytes = 4 << 20;

std::string key_of(Drawing drawing) {
    if (drawing.layer() == Drawing::OVERLAY) drawing.clear_on_ink();
    return drawing.SerializeAsString();
}

}  // namespace

Booklet::Booklet(PdfFile& file, const Request::Draw& order, const std::string& path) {
    std::remove(path.c_str());  // ext4 would write a file that is truncated to the disk at once.
    out_.open(path, std::ios::binary);
    out_ << "%PDF-1.7\n";
    const std::size_t catalogue = reserve();
    const std::size_t tree = reserve();
    std::string kids;
    const auto add_page = [&](const Drawing& drawing) {
        if (find(drawing) != nullptr) return;
        const std::size_t number = reserve();
        Page page = write_page(*this, file.scan(drawing.page(), 0), drawing, number, tree);
        page.index = static_cast<int>(pages_.size());
        pages_[key_of(drawing)] = page;
        kids += fmt::format("{} 0 R ", number);
    };
    add_page(order.drawing());
    for (const Drawing& drawing : order.later()) {
        if (out_.tellp() > kEnoughBytes) break;
        const std::map<std::uint64_t, std::size_t> whole = shared;
        try {
            add_page(drawing);
        } catch (const std::exception&) {
            shared = whole;
            break;  // That page's own turn will come.
        }
    }
    add(tree, fmt::format("<</Type/Pages/Count {}/Kids[{}]>>", pages_.size(), kids));
    write_catalogue(*this, file.catalogue(), catalogue, tree);

    const std::streamoff table = out_.tellp();
    out_ << fmt::format("xref\n0 {}\n0000000000 65535 f \n", offsets_.size() + 1);
    for (const std::streamoff offset : offsets_)
        out_ << fmt::format("{:010} 00000 {} \n", offset, offset == 0 ? 'f' : 'n');
    out_ << fmt::format("trailer\n<</Size {}/Root {} 0 R>>\nstartxref\n{}\n%%EOF\n", offsets_.size() + 1,
                        catalogue, table);
    if (!out_.flush()) io::fail_system("cannot write the page in the scratch folder");
}

const Booklet::Page* Booklet::find(const Drawing& drawing) const {
    const auto found = pages_.find(key_of(drawing));
    return found == pages_.end() ? nullptr : &found->second;
}

std::size_t Booklet::reserve() {
    offsets_.push_back(0);
    return offsets_.size();
}

void Booklet::add(std::size_t number, const std::string& text, std::optional<std::string_view> data) {
    offsets_[number - 1] = out_.tellp();
    out_ << number << " 0 obj\n";
    if (data) out_ << "<<" << text << "/Length " << data->size() << ">>stream\n" << *data << "\nendstream";
    out_ << (data ? "" : text) << "\nendobj\n";
}

}  // namespace pressfeed::rip::interpreter
