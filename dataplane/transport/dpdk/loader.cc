#include <dlfcn.h>

#include <filesystem>

#include "dataplane/transport/dpdk/device.h"
#include "io/error.h"
#include "io/process/child.h"

namespace pressfeed::dataplane::dpdk {

StartDevice* load_module() {
    const std::filesystem::path path = io::find_module("dataplane/pressfeed-dpdk.so");
    void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    void* entry = module == nullptr ? nullptr : dlsym(module, "pressfeed_start_dpdk");
    if (entry == nullptr) io::fail("cannot load DPDK: {}", dlerror());
    return reinterpret_cast<StartDevice*>(entry);
}

}  // namespace pressfeed::dataplane::dpdk
