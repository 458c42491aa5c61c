// The module's entry: starts DPDK's environment and hands out its ports.
#include <rte_dev.h>
#include <rte_eal.h>
#include <rte_errno.h>
#include <rte_ethdev.h>
#include <rte_interrupts.h>
#include <rte_log.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <mutex>

#include "dataplane/transport/dpdk/ethdev_port.h"
#include "io/error.h"
#include "io/thread/threads.h"

namespace pressfeed::dataplane::dpdk {
namespace {

/// DPDK explains a failure in its log and not in its result, so the log's first lines go into our message.
class Log {
public:
    static void capture() {
        std::FILE* stream = fopencookie(nullptr, "w", {nullptr, write, nullptr, nullptr});
        rte_openlog_stream(stream);
    }

    static std::string take() {
        const std::lock_guard lock(mutex_);
        std::string text = std::exchange(text_, {});
        while (text.ends_with('\n')) text.pop_back();
        std::ranges::replace(text, '\n', ';');
        return text.empty() ? "" : " (" + text + ")";
    }

private:
    static ssize_t write(void* /*cookie*/, const char* bytes, std::size_t count) {
        const std::lock_guard lock(mutex_);
        if (text_.size() < 400) text_.append(bytes, count);
        return static_cast<ssize_t>(count);
    }

    static inline std::mutex mutex_;
    static inline std::string& text_ = *new std::string;  // DPDK's threads log while the program exits.
};

class Eal final : public Device {
public:
    explicit Eal(std::vector<std::string> arguments) : arguments_(std::move(arguments)) {
        arguments_.insert(arguments_.begin(), {"pressfeed", "--no-telemetry", "--log-level=*:error"});
        std::vector<char*> words;
        for (std::string& argument : arguments_) words.push_back(argument.data());
        Log::capture();
        // The EAL pins its caller to one processor, which the threads that we start later would inherit.
        const std::vector<int> cpus = io::allowed_cpus();
        const int result = rte_eal_init(static_cast<int>(words.size()), words.data());
        io::pin_thread(cpus);
        if (result < 0) io::fail("DPDK cannot start: {}{}", rte_strerror(rte_errno), Log::take());
    }
    Eal(const Eal&) = delete;
    Eal& operator=(const Eal&) = delete;
    ~Eal() override { Eal::stop(); }

    Port& open(const std::string& vdev, std::size_t mtu) override {
        try {
            Log::take();
            return *ports_.emplace_back(make_ethdev_port(vdev.empty() ? only_port() : add_port(vdev), mtu));
        } catch (const std::exception& error) {
            io::fail("{}{}", error.what(), Log::take());
        }
    }

    void serve(int fd, std::function<void()> poll) override {
        poll_ = std::move(poll);
        event_ = rte_intr_instance_alloc(RTE_INTR_INSTANCE_F_PRIVATE);
        rte_intr_fd_set(event_, fd);
        rte_intr_type_set(event_, RTE_INTR_HANDLE_EXT);  // The EAL then leaves the descriptor unread.
        const std::lock_guard lock(polling_);
        if (rte_intr_callback_register(event_, on_event, this) != 0) io::fail("DPDK cannot start polling");
    }

    void stop() override {
        if (event_ == nullptr) return;
        stopping_ = true;
        rte_intr_callback_unregister_sync(event_, on_event, this);
        const std::lock_guard lock(polling_);
        rte_intr_instance_free(std::exchange(event_, nullptr));
    }

private:
    static void on_event(void* context) {
        Eal& self = *static_cast<Eal*>(context);
        if (rte_lcore_id() == LCORE_ID_ANY) rte_thread_register();  // Gives this thread a cache of buffers.
        const std::lock_guard lock(self.polling_);
        if (!self.stopping_) self.poll_();
    }

    static std::uint16_t only_port() {
        const int count = rte_eth_dev_count_avail();
        if (count != 1)
            io::fail("the EAL arguments must give one port, with -a or --vdev, and they give {}", count);
        return rte_eth_find_next(0);
    }

    static std::uint16_t add_port(const std::string& vdev) {
        const std::string name = vdev.substr(0, vdev.find(','));
        std::uint16_t port = 0;
        if (rte_dev_probe(vdev.c_str()) != 0 || rte_eth_dev_get_port_by_name(name.c_str(), &port) != 0) {
            io::fail("DPDK cannot add the port {}", name);
        }
        return port;
    }

    std::vector<std::string> arguments_;  // The EAL keeps pointers into them.
    std::vector<std::unique_ptr<Port>> ports_;
    std::function<void()> poll_;
    std::mutex polling_;
    std::atomic<bool> stopping_{false};
    rte_intr_handle* event_ = nullptr;
};

}  // namespace

extern "C" __attribute__((visibility("default"))) Device* pressfeed_start_dpdk(
    const std::vector<std::string>& eal_arguments) {
    return new Eal(eal_arguments);
}

}  // namespace pressfeed::dataplane::dpdk
