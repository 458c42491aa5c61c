#include "tests/support/program.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <thread>

#include "io/error.h"

namespace pressfeed::test {

using namespace std::chrono_literals;

Names operator+(Names a, const Names& b) {
    a.insert(a.end(), b.begin(), b.end());
    return a;
}

std::string Result::text(const std::string& pointer) const {
    const auto value = nlohmann::json::parse(out).at(nlohmann::json::json_pointer(pointer));
    return value.is_string() ? value.get<std::string>() : value.dump();
}

bool Result::has(const std::string& pointer) const {
    return nlohmann::json::parse(out).contains(nlohmann::json::json_pointer(pointer));
}

Names Result::hashes() const {
    if (status != 0) io::fail("status {}: {}", status, err);
    Names found;
    const auto report = nlohmann::json::parse(out);
    for (const auto& page : report.at("pages")) {
        for (const auto& ink : page.at("inks")) found.push_back(ink.at("xxh3"));
    }
    return found;
}

Process::Process(const Names& command) {
    std::vector<char*> arguments;
    for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
    arguments.push_back(nullptr);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, 0, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, 1, (streams_ / "out").c_str(), O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_addopen(&files, 2, (streams_ / "err").c_str(), O_WRONLY | O_CREAT, 0600);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    const int error = posix_spawnp(&pid_, arguments[0], &files, &attributes, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&files);
    if (error != 0) io::fail_system(command[0], error);
}

Process::~Process() {
    if (pid_ == 0) return;
    kill(-pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
}

bool Process::ended() const {
    siginfo_t child{};
    return waitid(P_PID, pid_, &child, WEXITED | WNOHANG | WNOWAIT) != 0 || child.si_pid != 0;
}

std::vector<pid_t> Process::children() const {
    std::vector<pid_t> found;
    for (const std::string& name : list_folder("/proc")) {
        if (std::isdigit(name[0]) != 0 && std::stoi(name) != pid_ && getpgid(std::stoi(name)) == pid_)
            found.push_back(std::stoi(name));
    }
    return found;
}

Result Process::wait() {
    int status = 0;
    await([&] { return waitpid(pid_, &status, WNOHANG) == pid_; });
    const pid_t group = std::exchange(pid_, 0);
    if (WIFEXITED(status) && kill(-group, SIGKILL) == 0) io::fail("a child process was left behind");
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_text(streams_ / "out"),
            read_text(streams_ / "err")};
}

Result run(const Names& command) { return Process(command).wait(); }

Result print(const Names& arguments) { return run(Names{kPressfeed, "print", "--json"} + arguments); }

void await(const std::function<bool()>& condition) {
    const auto deadline = std::chrono::steady_clock::now() + 120s;
    while (!condition()) {
        if (std::chrono::steady_clock::now() > deadline) io::fail("waited two minutes in vain");
        std::this_thread::sleep_for(2ms);
    }
}

}  // namespace pressfeed::test
