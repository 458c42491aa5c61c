// pressfeed-interpreter: answers one pressfeed's requests about PDF and PostScript files, from a sandbox.
// It links Ghostscript, and so is under the GNU Affero General Public License.
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>

#include "io/error.h"
#include "io/net/local_socket.h"
#include "io/process/sandbox.h"
#include "rip/document/channel.h"
#include "rip/interpreter/page_writer.h"
#include "rip/interpreter/photo.h"
#include "rip/interpreter/postscript.h"
#include "rip/interpreter/profiler.h"
#include "rip/interpreter/rasteriser.h"

namespace pressfeed::rip::interpreter {
namespace {

using Clock = std::chrono::steady_clock;

/// Finds the strips that a layer paints in at all, from its silhouette.
class StripFinder final : public RowTaker {
public:
    explicit StripFinder(const StripFormat& format) : format_(format) {}

    Rows wanted() override {
        if (painted_.size() == format_.strips) return {};
        painted_.push_back(false);
        return {row_, row_ + format_.rows_of(painted_.size() - 1)};
    }

    void take(std::uint8_t* row) override {
        const std::size_t bytes = io::divide_up(format_.width, 8);
        row[bytes - 1] &= 0xff << (8 * bytes - format_.width);
        if (row[0] != 0 || std::memcmp(row, row + 1, bytes - 1) != 0) rows_.push_back(row_);
        ++row_;
    }

    /// Devices of other depths may round an image's edge the other way.
    std::vector<bool> with_margins() {
        for (const std::uint32_t row : rows_) {
            for (const std::uint32_t near :
                 {std::max(row, 2U) - 2, row, std::min(row + 2, format_.height - 1)})
                painted_[near / format_.rows] = true;
        }
        return painted_;
    }

private:
    StripFormat format_;
    std::vector<bool> painted_;
    std::vector<std::uint32_t> rows_;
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
            scanned_.reset();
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
        if (!request_.has_survey()) return;
        scanned_.reset();
        reply_.set_page_count(file_.value().pages().size());
        for (const std::uint32_t number : request_.survey().pages())
            *reply_.add_pages() = profile_page(*file_, number, request_.survey().box());
    }

    void draw() {
        drawing_ = request_.draw().drawing();
        format_.emplace(drawing_);
        if (!scanned_ || id_of(scanned_->dictionary) != drawing_.page()) {
            scanned_.reset();
            painted_.clear();
            scanned_ = file_.value().scan(drawing_.page(), 0);
        }
        if (!rasteriser_) rasteriser_.emplace(colour_, scratch_);
        const std::string path = scratch_ + "/page.pdf";
        for (const Object& image : write_page(*scanned_, file_->catalogue(), drawing_, path)) {
            if (!checked_.contains(id_of(image))) check_jpeg_image(image, scratch_ + "/image");
            checked_.insert(id_of(image));
        }
        // Drawing a blank strip in colour costs as much as the silhouette of a quarter of the page.
        overlay_ = drawing_.layer() == Drawing::OVERLAY;
        Drawing found = drawing_;
        found.clear_on_ink();
        if (overlay_ && (painted_.empty() || found.SerializeAsString() != found_.SerializeAsString())) {
            StripFinder finder(*format_);
            rasteriser_->draw({drawing_, path, false, 0, true}, finder);
            painted_ = finder.with_margins();
            found_ = found;
        }
        writer_.reset();
        used_ = 0;
        rasteriser_->draw({drawing_, path, !overlay_ && scanned_->content.marks.transparency,
                           spot_planes(*scanned_, drawing_)},
                          *this);
    }

    Rows wanted() override {
        while (true) {
            if (writer_) reply_.add_strip_bytes(writer_->size());
            if (writer_) used_ += writer_->size();
            if (!writer_) began_ = Clock::now();
            const std::uint32_t done = reply_.strip_bytes_size();
            if (done > 0 && (done == request_.draw().count() || used_ > kEnoughBytes)) {
                if (!finish_reply()) return {};
                continue;
            }
            const std::uint32_t strip = request_.draw().first() + done;
            if (strip >= format_->strips || used_ + format_->largest() > kSharedBytes)
                io::fail("there is no room for strip {}", strip);
            writer_.emplace(*format_, strip, shared_.data() + used_);
            if (!overlay_ || painted_[strip])
                return {strip * format_->rows, strip * format_->rows + format_->rows_of(strip)};
            while (writer_->rows() < format_->rows_of(strip)) writer_->add_blank();
        }
    }

    void take(std::uint8_t* row) override {
        drawing_.depth() == BLACK ? writer_->add_bits(row) : writer_->add_pixels(row);
    }

    /// True if the next request is for more of this drawing.
    bool finish_reply() {
        for (const auto& [font, stand_in] : rasteriser_->stand_ins()) {
            const auto& fonts = scanned_->content.marks.fonts;
            // The plan has told of those that were known to be missing.
            if (std::ranges::none_of(fonts, [&font = font](const auto& known) {
                    return !known.second.embedded() && known.first.starts_with(font);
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

    const io::Descriptor socket_{STDIN_FILENO, "standard input"};
    const std::string scratch_;
    const io::Memory shared_;
    Request request_;
    Reply reply_;
    std::optional<PdfFile> file_;
    std::optional<ScannedPage> scanned_;
    std::set<std::uint64_t> checked_;
    Request::Colour colour_;
    std::optional<Rasteriser> rasteriser_;

    Drawing drawing_;
    std::optional<StripFormat> format_;
    bool overlay_ = false;
    Drawing found_;  // The overlay whose strips are in painted_.
    std::vector<bool> painted_;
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
