#include <dlfcn.h>

#include <filesystem>

#include "dataplane/transport/dpdk/device.h"
#include "io/error.h"

namespace pressfeed::dataplane::dpdk {

StartDevice* load_module() {
    // In the build folder, or where `meson install` puts it.
    const std::filesystem::path home = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    std::filesystem::path path = home / "dataplane" / "pressfeed-dpdk.so";
    if (!std::filesystem::exists(path)) path = home / PRESSFEED_MODULES_FROM_BINDIR / path.filename();
    void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    void* entry = module == nullptr ? nullptr : dlsym(module, "pressfeed_start_dpdk");
    if (entry == nullptr) io::fail("cannot load DPDK: {}", dlerror());
    return reinterpret_cast<StartDevice*>(entry);
}

}  // namespace pressfeed::dataplane::dpdk
