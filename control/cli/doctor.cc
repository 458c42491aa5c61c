#include "control/cli/doctor.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "control/cli/units.h"
#include "dataplane/transport/dpdk/device.h"
#include "io/numa/placement.h"
#include "io/process/sandbox.h"
#include "io/thread/threads.h"
#include "io/uring/uring.h"
#include "rip/document/interpreter.h"
#include "rip/simd/targets.h"

namespace pressfeed::control {
namespace {

namespace fs = std::filesystem;

std::string first_line(const fs::path& path) {
    std::string line;
    std::getline(std::ifstream(path), line);
    return line;
}

Finding simd() {
    const std::string best = rip::simd_targets().front();
    const bool wide = best.starts_with("AVX") || best.starts_with("Neon");
    return {"SIMD", best,
            wide
                ? ""
                : "use a processor with AVX2; in a virtual machine, pass the host's processor model through"};
}

Finding uring() {
    try {
        io::Uring ring(1);
        io_uring_probe* probe = io_uring_get_probe_ring(ring.get());
        const bool zero_copy = probe != nullptr && io_uring_opcode_supported(probe, IORING_OP_SEND_ZC) != 0;
        io_uring_free_probe(probe);
        if (zero_copy) return {"io_uring", "available, with zero-copy sends"};
        return {"io_uring", "available, without zero-copy sends", "run Linux 6.2 or later"};
    } catch (const std::exception& error) {
        return {"io_uring", error.what(),
                "set the sysctl kernel.io_uring_disabled to 0, and allow io_uring in a container's seccomp "
                "profile; until then use --transport socket"};
    }
}

Finding lockable_memory() {
    rlimit limit{};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    if (limit.rlim_cur == RLIM_INFINITY || geteuid() == 0) return {"lockable memory", "no limit"};
    return {
        "lockable memory", format_bytes(static_cast<double>(limit.rlim_cur)),
        limit.rlim_cur >= 128 << 20
            ? ""
            : "bands beyond it are sent by splice, not from registered buffers: raise memlock to 128 MiB in "
              "/etc/security/limits.conf, or LimitMEMLOCK in a systemd unit"};
}

Finding huge_pages() {
    const std::string mode = first_line("/sys/kernel/mm/transparent_hugepage/enabled");
    const bool transparent = !mode.empty() && mode.find("[never]") == std::string::npos;
    const long reserved =
        std::atol(first_line("/sys/kernel/mm/hugepages/hugepages-2048kB/free_hugepages").c_str());
    std::string remedy = reserved > 0 ? "" : "DPDK on a card needs reserved ones: sysctl vm.nr_hugepages=512";
    if (!transparent && reserved == 0)
        remedy += "; for rings, write madvise to /sys/kernel/mm/transparent_hugepage/enabled";
    return {"huge pages",
            fmt::format("transparent ones are {}; {} reserved ones of 2 MiB are free",
                        transparent ? "on" : "off", reserved),
            remedy};
}

Finding numa() {
    const io::Topology topology = io::discover_topology();
    const io::Placement placement = io::place_near(std::nullopt);
    const bool all = std::ranges::count_if(topology, [](const io::NumaNode& node) {
                         return !node.cpus.empty();
                     }) <= std::ssize(placement.groups);
    return {"NUMA",
            fmt::format("{} node(s); {} processor(s) allowed, on {} of them", topology.size(),
                        io::allowed_cpus().size(), placement.groups.size()),
            all ? ""
                : "threads cannot follow a card on the other nodes: widen the CPU set (taskset, or "
                  "CPUAffinity in a systemd unit)"};
}

Finding documents() {
    if (!fs::exists(io::find_module(rip::document::kInterpreterProgram)))
        return {"PDF", "pressfeed-interpreter is missing", "build or install all of pressfeed again"};
    if (io::can_confine_files()) return {"PDF", "Ghostscript is confined by Landlock and seccomp"};
    return {"PDF", "the kernel has no Landlock, so only Ghostscript's own checks keep a job from other files",
            "boot Linux 5.13 or later with landlock in its lsm= list"};
}

Finding dpdk() {
    try {
        dataplane::dpdk::load_module();
        return {"DPDK", "loads; --transport dpdk can run on memif"};
    } catch (const std::exception& error) {
        return {"DPDK", error.what(), "run scripts/setup, which installs DPDK, and build again"};
    }
}

Finding dpdk_ports() {
    std::string cards;
    bool usable = false;
    std::error_code ignored;
    for (const auto& device : fs::directory_iterator("/sys/bus/pci/devices", ignored)) {
        if (!first_line(device.path() / "class").starts_with("0x0200")) continue;
        const std::string driver = fs::read_symlink(device.path() / "driver", ignored).filename();
        // NVIDIA's cards are shared with the kernel, and need no binding.
        const bool ready = driver == "vfio-pci" || driver == "uio_pci_generic" || driver == "igb_uio" ||
                           driver == "mlx5_core";
        usable = usable || ready;
        cards +=
            fmt::format("{}{} ({}, node {})", cards.empty() ? "" : ", ", device.path().filename().native(),
                        driver.empty() ? "no driver" : driver, first_line(device.path() / "numa_node"));
    }
    if (cards.empty())
        return {"DPDK ports", "no PCI Ethernet card",
                "fit one, or use a kernel interface with --eal '--vdev net_af_xdp0,iface=NAME'"};
    return {"DPDK ports", cards,
            usable ? ""
                   : "turn the IOMMU on and give DPDK a spare card: dpdk-devbind.py --bind=vfio-pci ADDRESS"};
}

}  // namespace

std::vector<Finding> examine_host() {
    return {simd(), uring(), lockable_memory(), huge_pages(), numa(), documents(), dpdk(), dpdk_ports()};
}

}  // namespace pressfeed::control
