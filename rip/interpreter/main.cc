// pressfeed-interpreter: answers one pressfeed's requests about PDF and PostScript files, from a sandbox.
// It links Ghostscript, and so is under the GNU Affero General Public License.
#include <malloc.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>

#include "io/error.h"
#include "io/net/local_socket.h"
#include "io/process/sandbox.h"
#include "rip/document/channel.h"
#include "rip/interpreter/photo.h"
#include "rip/interpreter/postscript.h"
#include "rip/interpreter/profiler.h"
#include "rip/interpreter/rasteriser.h"

namespace pressfeed::rip::interpreter {
namespace {

using Clock = std::chrono::steady_clock;

/// Finds the rows that a layer paints in at all, from its silhouette.
class RowFinder final : public RowTaker {
public:
    explicit RowFinder(const StripFormat& format) : painted(format.height), format_(format) {}

    Rows wanted() override { return {row_, std::min(row_ + format_.rows, format_.height)}; }

    void take(std::uint8_t* row) override {
        const std::size_t bytes = io::divide_up(format_.width, 8);
        row[bytes - 1] &= 0xff << (8 * bytes - format_.width);
        // Devices of other depths may round an image's edge the other way.
        if (row[0] != 0 || std::memcmp(row, row + 1, bytes - 1) != 0)
            std::fill(painted.begin() + std::max(row_, 2U) - 2,
                      painted.begin() + std::min(row_ + 3, format_.height), true);
        ++row_;
    }

    std::vector<bool> painted;

private:
    StripFormat format_;
    std::uint32_t row_ = 0;
};

class Server final : RowTaker {
public:
    explicit Server(std::string scratch)
        : scratch_(std::move(scratch)), shared_(io::Memory::attach(io::receive_descriptor(socket_))) {}

    void serve() {
        receive();
        while (true) {
            try {
                if (request_.has_draw()) {
                    draw();  // It goes on until it has received a request for something else.
                    continue;
                }
                answer();
            } catch (const QPDFExc& error) {
                reply_.set_needs_password(error.getErrorCode() == qpdf_e_password);
                refuse("the file is damaged: " + error.getMessageDetail());
            } catch (const std::bad_alloc&) {
                refuse("it needs more memory than --page-memory allows");
            } catch (const std::exception& error) {
                refuse(error.what());
            }
            send_and_receive();
        }
    }

private:
    void receive() {
        if (!receive_message(socket_, request_)) _exit(0);
    }

    void send_and_receive() {
        send_message(socket_, reply_);
        reply_.Clear();
        receive();
    }

    void refuse(const std::string& reason) {
        reply_.set_error(reason);
        rasteriser_.reset();
    }

    void answer() {
        const std::string result = fmt::format("{}/{}", scratch_, kResultFile);
        if (request_.has_open()) {
            booklet_.reset();
            checked_.clear();
            file_.emplace(io::receive_descriptor(socket_), request_.open().password());
            for (const std::string& warning : file_->warnings()) reply_.add_warnings(warning);
        }
        if (request_.has_convert()) reply_ = convert_postscript(io::receive_descriptor(socket_), scratch_);
        if (request_.has_colour()) {
            colour_ = request_.colour();
            rasteriser_.reset();
        }
        if (request_.has_extract()) reply_ = extract_photo(file_.value().object(request_.extract()), result);
        if (request_.has_read()) reply_.set_data(decoded(file_.value().object(request_.read())));
        if (request_.has_version()) reply_.set_data(Ghostscript::version());
        if (!request_.has_survey()) return;
        reply_.set_page_count(file_.value().pages().size());
        for (const std::uint32_t number : request_.survey().pages())
            *reply_.add_pages() = profile_page(*file_, number, request_.survey().box());
    }

    void draw() {
        drawing_ = request_.draw().drawing();
        format_.emplace(drawing_);
        if (!rasteriser_ || ++drawings_ > kDrawingsPerGhostscript) {
            drawings_ = 0;
            booklet_.reset();
            rasteriser_.emplace(colour_, scratch_);
        }
        if (!booklet_ || booklet_->find(drawing_) == nullptr) {
            booklet_.emplace(file_.value(), request_.draw(), scratch_ + "/booklet.pdf");
            rasteriser_->open(scratch_ + "/booklet.pdf");
            painted_.clear();
        }
        page_ = booklet_->find(drawing_);
        for (const std::uint64_t image : page_->streams) {
            if (!checked_.contains(image)) check_stream(file_->object(image), scratch_ + "/image");
            checked_.insert(image);
        }
        // An overlay is mostly blank, and rows with spots are slow to get.
        const bool sparse =
            page_->has_silhouette &&
            (drawing_.layer() == Drawing::OVERLAY ? drawing_.depth() != BLACK : page_->spot_planes > 0);
        if (sparse && !painted_.contains(page_->index)) {
            RowFinder finder(*format_);
            rasteriser_->draw({drawing_, *page_, true}, finder);
            painted_[page_->index] = std::move(finder.painted);
        }
        writer_.reset();
        used_ = 0;
        rasteriser_->draw({drawing_, *page_}, *this);
    }

    Rows wanted() override {
        while (true) {
            if (!writer_) began_ = Clock::now();
            if (writer_) {
                if (const Rows rows = rest_of_strip(); rows.first < rows.end) return rows;
                reply_.add_strip_bytes(writer_->size());
                used_ += writer_->size();
            }
            const std::uint32_t done = reply_.strip_bytes_size();
            if (done > 0 && (done == request_.draw().count() || used_ > kEnoughBytes)) {
                if (!finish_reply()) return {};
                continue;
            }
            strip_ = request_.draw().first() + done;
            if (strip_ >= format_->strips || used_ + format_->largest() > kSharedBytes)
                io::fail("there is no room for strip {}", strip_);
            writer_.emplace(*format_, strip_, shared_.data() + used_);
        }
    }

    /// The next rows that need drawing, after any that are known to be blank.
    Rows rest_of_strip() {
        const std::uint32_t end = strip_ * format_->rows + format_->rows_of(strip_);
        Rows rows{strip_ * format_->rows + writer_->rows(), end};
        if (!painted_.contains(page_->index)) return rows;
        const std::vector<bool>& painted = painted_.at(page_->index);
        for (; rows.first < end && !painted[rows.first]; ++rows.first) writer_->add_blank();
        for (rows.end = rows.first; rows.end < end && painted[rows.end];) ++rows.end;
        return rows;
    }

    void take(std::uint8_t* row) override {
        drawing_.depth() == BLACK ? writer_->add_bits(row) : writer_->add_pixels(row);
    }

    /// True if the next request is for more of this drawing.
    bool finish_reply() {
        for (const auto& [font, stand_in] : rasteriser_->stand_ins()) {
            // The plan has told of those that were known to be missing.
            if (std::ranges::none_of(page_->missing_fonts, [&font = font](const std::string& known) {
                    return known.starts_with(font);
                }))
                reply_.add_warnings(fmt::format("the font '{}' is missing or damaged, so {} stands in for it",
                                                font, stand_in));
        }
        for (const std::string& warning : rasteriser_->warnings()) reply_.add_warnings(warning);
        reply_.set_drawing_seconds(std::chrono::duration<double>(Clock::now() - began_).count());
        writer_.reset();
        used_ = 0;
        send_and_receive();
        return request_.has_draw() &&
               request_.draw().drawing().SerializeAsString() == drawing_.SerializeAsString();
    }

    static constexpr std::size_t kEnoughBytes = 1 << 20;
    // Ghostscript keeps some memory from every page until it ends.
    static constexpr int kDrawingsPerGhostscript = 400;

    const io::Descriptor socket_{STDIN_FILENO, "standard input"};
    const std::string scratch_;
    const io::Memory shared_;
    Request request_;
    Reply reply_;
    std::optional<PdfFile> file_;
    std::optional<Booklet> booklet_;
    std::set<std::uint64_t> checked_;
    Request::Colour colour_;
    std::optional<Rasteriser> rasteriser_;
    int drawings_ = 0;

    Drawing drawing_;
    std::optional<StripFormat> format_;
    const Booklet::Page* page_ = nullptr;
    std::map<int, std::vector<bool>> painted_;  // By page of the booklet, if it is known: which rows.
    std::uint32_t strip_ = 0;
    std::optional<StripWriter> writer_;
    std::size_t used_ = 0;
    Clock::time_point began_;
};

}  // namespace
}  // namespace pressfeed::rip::interpreter

int main(int count, char** arguments) {
    using namespace pressfeed;
    try {
        if (count != 3) io::fail("this is a part of pressfeed, which starts it");
        const std::string scratch = arguments[1];
        std::signal(SIGINT, SIG_IGN);
        std::signal(SIGXFSZ, SIG_IGN);
        // Each page's buffers are freed and made again, and fresh memory costs more than drawing in it.
        mallopt(M_MMAP_THRESHOLD, 32 << 20);
        mallopt(M_TRIM_THRESHOLD, 128 << 20);
        close_range(3, ~0U, 0);
        // Ghostscript takes options and paths from the environment.
        clearenv();
        setenv("TMPDIR", scratch.c_str(), 1);
        io::check(chdir(scratch.c_str()), scratch);
        io::enter({{"/usr/lib", "/lib", "/usr/local/lib", "/etc/ld.so.cache", "/usr/share/ghostscript",
                    "/usr/share/color/icc/ghostscript", "/usr/share/fonts", "/usr/share/poppler",
                    "/var/lib/ghostscript"},
                   scratch,
                   std::stoull(arguments[2]),
                   std::uint64_t{64} << 30});
        rip::interpreter::Server(scratch).serve();
    } catch (const std::exception& error) {
        std::fputs(error.what(), stderr);
    }
    return 1;
}
