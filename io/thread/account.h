#pragma once
#include <ctime>
#include <list>
#include <memory>
#include <mutex>

namespace pressfeed::io {

/// The processor time of one piece of work, over all the threads and processes that do it. Any thread may use
/// it.
class Account {
public:
    /// A thread's or a process's time goes to an account for as long as this exists. Without one it does
    /// nothing.
    class Member {
    public:
        /// This thread. It is then the account of those that it starts as Charged.
        explicit Member(std::shared_ptr<Account> account);
        /// A child process, to this thread's account.
        explicit Member(pid_t child);
        Member(const Member&) = delete;
        Member& operator=(const Member&) = delete;
        ~Member();

    private:
        friend class Account;

        void join();
        double take_seconds();

        std::shared_ptr<Account> account_;
        clockid_t clock_ = 0;
        double seen_ = 0;
    };

    /// This thread's, or null.
    static std::shared_ptr<Account> current();
    /// Since the last call.
    double take_seconds();

private:
    std::mutex mutex_;
    std::list<Member*> members_;
    double of_leavers_ = 0;
};

/// For a new thread: `work`, charged to the account of the thread that makes this.
template <typename Work>
struct Charged {
    explicit Charged(Work given) : work(std::move(given)) {}

    template <typename... Arguments>
    std::invoke_result_t<const Work&, Arguments...> operator()(Arguments... arguments) const {
        const Account::Member member(account);
        return work(arguments...);
    }

    Work work;
    std::shared_ptr<Account> account = Account::current();
};

}  // namespace pressfeed::io
