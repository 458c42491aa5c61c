#include "dataplane/transport/transport.h"

#include "dataplane/transport/dpdk/endpoint.h"
#include "dataplane/transport/shm.h"
#include "dataplane/transport/tcp/tcp.h"

namespace pressfeed::dataplane {

std::unique_ptr<Sender> make_sender(const TransportOptions& options) {
    if (options.name == "dpdk") return dpdk::make_sender(options);
    return options.name == "shm" ? make_shm_sender() : make_tcp_sender(options);
}

std::unique_ptr<Receiver> make_receiver(const TransportOptions& options) {
    if (options.name == "dpdk") return dpdk::make_receiver(options);
    return options.name == "shm" ? make_shm_receiver() : make_tcp_receiver(options);
}

}  // namespace pressfeed::dataplane
