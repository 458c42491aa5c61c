#include "io/process/child.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "io/error.h"
#include "io/thread/threads.h"

namespace pressfeed::io {

namespace {

constexpr const char* kWhat = "cannot start a child process";

}  // namespace

std::filesystem::path find_module(const std::filesystem::path& built) {
    const std::filesystem::path home = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    return exists(home / built) ? home / built : home / PRESSFEED_MODULES_FROM_BINDIR / built.filename();
}

Child::Child(const std::vector<std::string>& arguments, const std::string& input,
             const std::vector<int>& cpus) {
    const Descriptor input_file(memfd_create("input", MFD_CLOEXEC), kWhat);
    check(pwrite(input_file.get(), input.data(), input.size(), 0), kWhat);
    start("/proc/self/exe", program_invocation_name, arguments, input_file.get(), cpus);
}

Child::Child(const std::string& program, const std::vector<std::string>& arguments, const Descriptor& input) {
    check(access(program.c_str(), X_OK), program);
    start(program.c_str(), program.c_str(), arguments, input.get(), allowed_cpus());
}

void Child::start(const char* program, const char* name, const std::vector<std::string>& arguments, int input,
                  const std::vector<int>& cpus) {
    messages_ = Descriptor(memfd_create("messages", MFD_CLOEXEC), kWhat);
    std::vector<char*> argv{const_cast<char*>(name)};
    for (const std::string& argument : arguments) argv.push_back(const_cast<char*>(argument.c_str()));
    argv.push_back(nullptr);

    const pid_t parent = getpid();
    pid_ = check(fork(), kWhat);
    if (pid_ > 0) return;
    pin_thread(cpus);
    // The child keeps this thread's blocked signals, so Ctrl-C reaches the parent alone.
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent && dup2(input, STDIN_FILENO) >= 0 &&
        dup2(messages_.get(), STDOUT_FILENO) >= 0 && dup2(messages_.get(), STDERR_FILENO) >= 0) {
        execv(program, argv.data());
    }
    _exit(127);
}

void Child::stop() {
    if (pid_ < 0) return;
    const Descriptor process(static_cast<int>(syscall(SYS_pidfd_open, pid_, 0)), "cannot wait for a child");
    kill(pid_, SIGTERM);
    wait_readable({process.get()}, std::chrono::seconds(1));
}

int Child::end() {
    if (pid_ > 0) {
        kill(pid_, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(pid_, &status_, 0));
    }
    pid_ = -1;
    return status_;
}

std::string Child::messages() const {
    std::string text(900, '\0');
    text.resize(check(pread(messages_.get(), text.data(), text.size(), 0), "cannot read a child's messages"));
    return text;
}

bool Child::ended() {
    if (pid_ > 0 && waitpid(pid_, &status_, WNOHANG) != 0) pid_ = -1;
    return pid_ < 0;
}

}  // namespace pressfeed::io
