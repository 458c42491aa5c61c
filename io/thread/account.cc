#include "io/thread/account.h"

#include <pthread.h>

#include <utility>

namespace pressfeed::io {
namespace {

thread_local std::weak_ptr<Account> this_threads;

}  // namespace

std::shared_ptr<Account> Account::current() { return this_threads.lock(); }

double Account::take_seconds() {
    const std::lock_guard lock(mutex_);
    double seconds = std::exchange(of_leavers_, 0);
    for (Member* member : members_) seconds += member->take_seconds();
    return seconds;
}

Account::Member::Member(std::shared_ptr<Account> account) : account_(std::move(account)) {
    this_threads = account_;
    pthread_getcpuclockid(pthread_self(), &clock_);
    join();
}

Account::Member::Member(pid_t child) : account_(current()) {
    if (clock_getcpuclockid(child, &clock_) != 0) account_.reset();
    join();
}

void Account::Member::join() {
    if (!account_) return;
    const std::lock_guard lock(account_->mutex_);
    account_->members_.push_back(this);
}

Account::Member::~Member() {
    if (!account_) return;
    const std::lock_guard lock(account_->mutex_);
    account_->of_leavers_ += take_seconds();
    account_->members_.remove(this);
}

double Account::Member::take_seconds() {
    timespec time{};
    if (clock_gettime(clock_, &time) != 0) return 0;  // The process has ended.
    const double now = static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
    return now - std::exchange(seen_, now);
}

}  // namespace pressfeed::io
