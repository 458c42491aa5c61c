#pragma once
#include <cstddef>
#include <cstdint>
#include <string>

#include "io/file/descriptor.h"

namespace pressfeed::io {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kPageBytes = 4096;
constexpr std::size_t kHugePageBytes = std::size_t{2} << 20;

template <typename T>
constexpr T divide_up(T value, std::size_t unit) {
    return static_cast<T>((value + unit - 1) / unit);
}

template <typename T>
constexpr T round_up(T value, std::size_t unit) {
    return static_cast<T>(divide_up(value, unit) * unit);
}

/// Page-aligned, zeroed memory straight from the kernel.
class Memory {
public:
    Memory() = default;
    /// Private to this process, on huge pages if it is large. Pages arrive when first used.
    explicit Memory(std::size_t bytes);
    /// Shared, and without a name in any file system, so that nothing outlives its last user.
    /// It takes reserved huge pages if there are enough for all of it.
    static Memory shared(std::size_t bytes);
    /// Maps what another process made with shared(), given its address(). Both run as one user.
    static Memory attach(const std::string& address);
    /// The same, given its descriptor().
    static Memory attach(Descriptor file);

    /// Memory that someone else frees.
    static Memory borrowed(Bytes bytes);

    Memory(Memory&& other) noexcept { *this = std::move(other); }
    Memory& operator=(Memory&& other) noexcept;
    ~Memory();

    [[nodiscard]] std::uint8_t* data() const { return bytes_.data(); }
    [[nodiscard]] Bytes bytes() const { return bytes_; }
    template <typename T>
    [[nodiscard]] T* as() const {
        return reinterpret_cast<T*>(data());
    }
    [[nodiscard]] std::string address() const;

    [[nodiscard]] int descriptor() const { return file_.get(); }

    /// Pages that arrive from now on come from this NUMA node while it has any, whoever touches them.
    void prefer_node(int node) const;
    /// Takes the page faults of the first `bytes` now, so that the hot path does not. Changes no byte.
    void touch(std::size_t bytes) const;

private:
    Memory(Descriptor file, std::size_t bytes);

    Descriptor file_;
    Bytes bytes_;
    bool borrowed_ = false;
};

}  // namespace pressfeed::io
