#pragma once
#include "io/file/staging_folder.h"
#include "io/memory/memory.h"
#include "io/process/child.h"
#include "io/thread/account.h"
#include "rip/document/document.pb.h"
#include "rip/source/decoder.h"

namespace pressfeed::rip::document {

constexpr const char* kInterpreterProgram = "rip/interpreter/pressfeed-interpreter";

struct NeedsPassword : std::runtime_error {
    NeedsPassword()
        : runtime_error("it needs a password, and none or a wrong one was given; see --password-file") {}
};

/// A running pressfeed-interpreter. It has the files that it is handed, and serves one job. The thread that
/// makes it must outlive it.
class Interpreter {
public:
    explicit Interpreter(const Limits& limits);

    /// Throws the reply's error, or says how the process ended. `file` goes with the request.
    Reply ask(const Request& request, const io::InputFile* file = nullptr);
    Reply open(const io::InputFile& file, const std::string& password);
    /// The file that the last request made.
    File take_result();
    [[nodiscard]] io::ConstBytes shared() const { return shared_.bytes(); }

    /// False once it has crashed or been stopped.
    [[nodiscard]] bool alive() const { return alive_; }
    /// Any thread may end a request that is under way.
    void interrupt() const;

private:
    [[noreturn]] void explain_silence(bool timed_out);

    double seconds_;
    io::StagingFolder scratch_;
    io::Memory shared_;
    io::Descriptor socket_;
    std::optional<io::Child> process_;
    std::optional<io::Account::Member> charged_;
    bool alive_ = true;
};

}  // namespace pressfeed::rip::document
