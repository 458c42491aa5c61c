#include "io/process/sandbox.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <memory>

#include "io/error.h"
#include "io/file/descriptor.h"

namespace pressfeed::io {
namespace {

constexpr const char* kWhat = "cannot make the sandbox";

long landlock_version() {
    return syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

void confine_files(const Sandbox& sandbox) {
    constexpr std::uint64_t kRead = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
    const std::uint64_t truncate = landlock_version() >= 3 ? 1 << 14 : 0;  // Newer than Debian 12's headers.
    const landlock_ruleset_attr everything{((LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1) | truncate};
    const Descriptor rules(
        static_cast<int>(syscall(SYS_landlock_create_ruleset, &everything, sizeof everything, 0)), kWhat);
    const auto allow = [&](const std::string& path, std::uint64_t access) {
        const int fd = open(path.c_str(), O_PATH | O_CLOEXEC);
        if (fd < 0) return;
        const Descriptor place(fd, kWhat);
        const landlock_path_beneath_attr rule{
            std::filesystem::is_directory(path) ? access : access & LANDLOCK_ACCESS_FS_READ_FILE, fd};
        check(syscall(SYS_landlock_add_rule, rules.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0), kWhat);
    };
    for (const std::string& path : sandbox.readable) allow(path, kRead);
    allow(sandbox.writable, kRead | truncate | LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_MAKE_REG |
                                LANDLOCK_ACCESS_FS_REMOVE_FILE);
    check(syscall(SYS_landlock_restrict_self, rules.get(), 0), kWhat);
}

void allow_only_computing() {
    const std::unique_ptr<void, void (*)(void*)> filter(seccomp_init(SCMP_ACT_ERRNO(EPERM)), seccomp_release);
    for (const char* call : {"read",           "write",        "readv",       "writev",
                             "pread64",        "pwrite64",     "lseek",       "open",
                             "openat",         "close",        "dup",         "fcntl",
                             "stat",           "fstat",        "lstat",       "newfstatat",
                             "statx",          "access",       "faccessat",   "readlink",
                             "readlinkat",     "getcwd",       "getdents64",  "unlink",
                             "unlinkat",       "ftruncate",    "sendto",      "recvfrom",
                             "recvmsg",        "poll",         "ppoll",       "brk",
                             "mmap",           "munmap",       "mremap",      "mprotect",
                             "madvise",        "futex",        "sched_yield", "clock_gettime",
                             "gettimeofday",   "getrusage",    "times",       "sysinfo",
                             "getrandom",      "getpid",       "gettid",      "getuid",
                             "geteuid",        "getgid",       "getegid",     "rt_sigaction",
                             "rt_sigprocmask", "rt_sigreturn", "sigaltstack", "restart_syscall",
                             "exit",           "exit_group"}) {
        // A call that this architecture lacks needs no rule.
        seccomp_rule_add(filter.get(), SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(call), 0);
    }
    const scmp_arg_cmp itself{0, SCMP_CMP_EQ, static_cast<scmp_datum_t>(getpid()), 0};
    seccomp_rule_add_array(filter.get(), SCMP_ACT_ALLOW, SCMP_SYS(tgkill), 1, &itself);  // For abort().
    if (const int error = seccomp_load(filter.get()); error < 0) fail_system(kWhat, -error);
}

void limit(__rlimit_resource resource, std::uint64_t most) {
    rlimit limits{};
    getrlimit(resource, &limits);
    limits.rlim_cur = limits.rlim_max = std::min<rlim_t>(most, limits.rlim_cur);
    check(setrlimit(resource, &limits), kWhat);
}

}  // namespace

bool can_confine_files() { return landlock_version() > 0; }

void enter(const Sandbox& sandbox) {
    std::uint64_t data_pages = 0;
    std::ifstream sizes("/proc/self/statm");
    for (int field = 0; field < 6; ++field) sizes >> data_pages;
    limit(RLIMIT_DATA, data_pages * getpagesize() + sandbox.memory);
    limit(RLIMIT_FSIZE, sandbox.file_bytes);
    limit(RLIMIT_CORE, 0);
    check(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), kWhat);
    if (can_confine_files()) confine_files(sandbox);
    allow_only_computing();
}

}  // namespace pressfeed::io
