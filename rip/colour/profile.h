#pragma once
#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "rip/source/image.h"

namespace pressfeed::rip {

/// The values are those of the ICC specification.
enum class Intent { perceptual = 0, relative = 1, saturation = 2, absolute = 3 };

/// Ghostscript's SWOP profile, where Debian installs it.
constexpr const char* kBuiltInProfile = "/usr/share/color/icc/ghostscript/default_cmyk.icc";

/// An ICC profile, parsed by Little CMS.
class Profile {
public:
    /// Throws if `bytes` are not a profile.
    explicit Profile(const ProfileBytes& bytes);
    /// Throws unless it describes sources in `space`.
    Profile(const ProfileBytes& bytes, ColourSpace space);
    /// The same for a printer's, which may be missing if the printer has only a device link.
    static Profile of_printer(const ProfileBytes& bytes);
    /// For a source that has none: sRGB, its grey, Lab at D50, or the built-in printer's.
    static Profile assumed_for(ColourSpace space);
    static Profile srgb();
    static Profile lab();

    [[nodiscard]] void* get() const { return handle_.get(); }
    [[nodiscard]] bool is_link() const;
    [[nodiscard]] bool takes(ColourSpace space) const;
    /// Of its device or, for a link, of its output.
    [[nodiscard]] std::size_t ink_count() const;
    /// Little CMS's format for amounts of those inks, in which 0 is paper.
    [[nodiscard]] std::uint32_t ink_format(std::uint32_t sample_bytes) const;

private:
    explicit Profile(void* handle);

    std::shared_ptr<void> handle_;
};

/// Reads a printer's profile or a device link, and checks that it can separate into inks. Errors name the
/// file.
ProfileBytes read_output_profile(const std::string& path);

/// Whether a printer's profile or a device link leaves open what its inks are.
bool is_n_colour(const ProfileBytes& bytes);

/// True if two profiles differ at most in their headers, which programs rewrite when they embed one.
bool same_profile(const ProfileBytes& a, const ProfileBytes& b);

/// A matrix profile, or a grey one if `chromaticities` (x, y of white, red, green, blue) is null.
ProfileBytes make_gamma_profile(double gamma, const std::array<double, 8>* chromaticities);

/// A Little CMS transform that any number of threads may use at once.
class Transform {
public:
    /// Formats and flags are those of cmsCreateTransform. Black points are matched except for `absolute`.
    Transform(const Profile& from, std::uint32_t from_format, const Profile& to, std::uint32_t to_format,
              Intent intent, std::uint32_t flags);

    /// Through a device link.
    Transform(const Profile& link, std::uint32_t from_format, std::uint32_t to_format);

    void apply(const void* in, void* out, std::size_t pixels) const;

private:
    explicit Transform(void* handle);

    std::shared_ptr<void> handle_;
};

}  // namespace pressfeed::rip
