#include "io/process/child.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "io/error.h"
#include "io/thread/threads.h"

namespace pressfeed::io {

Child::Child(const std::vector<std::string>& arguments, const std::string& input,
             const std::vector<int>& cpus) {
    const char* what = "cannot start a child process";
    const Descriptor input_file(memfd_create("input", MFD_CLOEXEC), what);
    check(pwrite(input_file.get(), input.data(), input.size(), 0), what);
    messages_ = Descriptor(memfd_create("messages", MFD_CLOEXEC), what);
    std::vector<char*> argv{program_invocation_name};
    for (const std::string& argument : arguments) argv.push_back(const_cast<char*>(argument.c_str()));
    argv.push_back(nullptr);

    const pid_t parent = getpid();
    pid_ = check(fork(), what);
    if (pid_ > 0) return;
    pin_thread(cpus);
    // The child keeps this thread's blocked signals, so Ctrl-C reaches the parent alone.
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent &&
        dup2(input_file.get(), STDIN_FILENO) >= 0 && dup2(messages_.get(), STDERR_FILENO) >= 0) {
        execv("/proc/self/exe", argv.data());
    }
    _exit(127);
}

Child::~Child() {
    if (pid_ < 0) return;
    kill(pid_, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
}

std::string Child::messages() const {
    std::string text(900, '\0');
    text.resize(check(pread(messages_.get(), text.data(), text.size(), 0), "cannot read a child's messages"));
    return text;
}

bool Child::ended() {
    if (pid_ > 0 && waitpid(pid_, nullptr, WNOHANG) != 0) pid_ = -1;
    return pid_ < 0;
}

}  // namespace pressfeed::io
