#include "dataplane/transport/dpdk/device.h"
#include "io/process/module.h"

namespace pressfeed::dataplane::dpdk {

StartDevice* load_module() {
    return io::load_function<StartDevice>("dataplane/pressfeed-dpdk.so", "pressfeed_start_dpdk");
}

}  // namespace pressfeed::dataplane::dpdk
