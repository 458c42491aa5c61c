#include "io/process/interrupts.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>

namespace pressfeed::io {

Interrupts::Interrupts() {
    // These two become errors of the write that caused them, so that files are still cleaned up.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);

    sigset_t set;
    sigemptyset(&set);
    for (const int number : {SIGINT, SIGQUIT, SIGTERM, SIGCHLD}) sigaddset(&set, number);
    struct sigaction hang_up {};
    sigaction(SIGHUP, nullptr, &hang_up);
    if (hang_up.sa_handler != SIG_IGN) sigaddset(&set, SIGHUP);  // Under nohup it stays ignored.
    sigset_t inherited;
    pthread_sigmask(SIG_BLOCK, &set, &inherited);
    // The terminal signals a whole group. A Child finds these blocked, and leaves them to its parent.
    for (const int number : {SIGINT, SIGQUIT, SIGHUP}) {
        if (sigismember(&inherited, number) == 1) sigdelset(&set, number);
    }
    signals_ = Descriptor(signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK), "signalfd");
}

void Interrupts::release() {
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

bool Interrupts::stop_requested() const {
    bool stop = false;
    signalfd_siginfo signal{};
    while (read(fd(), &signal, sizeof signal) > 0) stop = stop || signal.ssi_signo != SIGCHLD;
    return stop;
}

}  // namespace pressfeed::io
