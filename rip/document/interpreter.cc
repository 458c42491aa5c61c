#include "rip/document/interpreter.h"

#include <sys/socket.h>
#include <sys/wait.h>

#include <cmath>
#include <cstring>

#include "io/error.h"
#include "io/net/local_socket.h"
#include "rip/document/channel.h"

namespace pressfeed::rip::document {

namespace fs = std::filesystem;

Interpreter::Interpreter(const Limits& limits)
    : seconds_(limits.seconds()),
      scratch_(limits.scratch().empty() ? fs::temp_directory_path() : fs::path(limits.scratch())),
      shared_(io::Memory::shared(kSharedBytes)) {
    const char* what = "cannot start the interpreter";
    std::array<int, 2> ends{};
    io::check(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), what);
    socket_ = io::Descriptor(ends[0], what);
    const io::Descriptor theirs(ends[1], what);
    const auto microseconds = static_cast<std::int64_t>(std::ceil(seconds_ * 1e6));
    const timeval patience{microseconds / 1'000'000, microseconds % 1'000'000};
    for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
        io::check(setsockopt(socket_.get(), SOL_SOCKET, option, &patience, sizeof patience), what);
    io::send_descriptor(socket_, shared_.descriptor());
    process_.emplace(
        io::find_module(kInterpreterProgram),
        std::vector<std::string>{fs::absolute(scratch_.hidden()), std::to_string(limits.memory())}, theirs);
    charged_.emplace(process_->pid());
}

Reply Interpreter::ask(const Request& request, const io::InputFile* file) {
    Reply reply;
    errno = 0;
    if (!send_message(socket_, request) || (file != nullptr && !io::send_descriptor(socket_, file->fd())) ||
        !receive_message(socket_, reply))
        explain_silence(errno == EAGAIN);
    if (reply.needs_password()) throw NeedsPassword();
    if (!reply.error().empty()) throw std::runtime_error(reply.error());
    return reply;
}

Reply Interpreter::open(const io::InputFile& file, const std::string& password) {
    Request request;
    request.mutable_open()->set_password(password);
    return ask(request, &file);
}

File Interpreter::take_result() {
    const fs::path path = scratch_.hidden() / kResultFile;
    File file = std::make_shared<io::InputFile>(path);
    fs::remove(path);
    return file;
}

void Interpreter::interrupt() const { shutdown(socket_.get(), SHUT_RDWR); }

void Interpreter::explain_silence(bool timed_out) {
    alive_ = false;
    const int status = process_->end();
    if (timed_out) io::fail("the interpreter was stopped after {:g} s; see --page-timeout", seconds_);
    if (WIFSIGNALED(status)) io::fail("the interpreter crashed: {}", sigdescr_np(WTERMSIG(status)));
    io::fail("the interpreter ended: {}", process_->messages());
}

}  // namespace pressfeed::rip::document
