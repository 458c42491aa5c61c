#include "rip/colour/profile.h"

#include <lcms2.h>

#include <algorithm>

#include "io/error.h"
#include "io/file/input_file.h"

namespace pressfeed::rip {
namespace {

constexpr std::size_t kHeaderBytes = 128;
constexpr std::uint64_t kMaxProfileBytes = 64 << 20;

cmsColorSpaceSignature signature_of(ColourSpace space) {
    if (space == ColourSpace::grey) return cmsSigGrayData;
    return space == ColourSpace::rgb ? cmsSigRgbData : cmsSigCmykData;
}

}  // namespace

Profile::Profile(void* handle) {
    if (handle == nullptr) io::fail("not a valid ICC profile");
    handle_.reset(handle, cmsCloseProfile);
}

Profile::Profile(const ProfileBytes& bytes, ColourSpace space)
    : Profile(bytes.size() < kHeaderBytes ? nullptr : cmsOpenProfileFromMem(bytes.data(), bytes.size())) {
    if (cmsGetDeviceClass(get()) == cmsSigLinkClass) io::fail("a device link, not a {} profile", name(space));
    if (cmsGetColorSpace(get()) != signature_of(space)) io::fail("not a {} profile", name(space));
}

Profile Profile::srgb() { return Profile(cmsCreate_sRGBProfile()); }

Profile Profile::lab() { return Profile(cmsCreateLab4Profile(nullptr)); }

ProfileBytes read_output_profile(const std::string& path) {
    try {
        const io::InputFile file(path);
        if (file.size() > kMaxProfileBytes) io::fail("too large for an ICC profile");
        ProfileBytes bytes(file.size());
        file.read(0, bytes);
        const Profile profile(bytes, ColourSpace::cmyk);
        if (cmsReadTag(profile.get(), cmsSigBToA0Tag) == nullptr) {
            io::fail("the profile is damaged or has no table for printing");
        }
        return bytes;
    } catch (const std::exception& error) {
        io::fail("{}: {}", path, error.what());
    }
}

bool same_profile(const ProfileBytes& a, const ProfileBytes& b) {
    return a.size() == b.size() && a.size() > kHeaderBytes &&
           std::equal(a.begin() + kHeaderBytes, a.end(), b.begin() + kHeaderBytes);
}

ProfileBytes make_gamma_profile(double gamma, const std::array<double, 8>* chromaticities) {
    const std::shared_ptr<cmsToneCurve> curve(cmsBuildGamma(nullptr, gamma), cmsFreeToneCurve);
    cmsHPROFILE made = nullptr;
    if (chromaticities == nullptr) {
        made = cmsCreateGrayProfile(cmsD50_xyY(), curve.get());
    } else {
        const auto& xy = *chromaticities;
        const cmsCIExyY white{xy[0], xy[1], 1};
        const cmsCIExyYTRIPLE primaries{{xy[2], xy[3], 1}, {xy[4], xy[5], 1}, {xy[6], xy[7], 1}};
        const std::array curves{curve.get(), curve.get(), curve.get()};
        made = cmsCreateRGBProfile(&white, &primaries, curves.data());
    }
    if (made == nullptr) io::fail("its gamma or chromaticities are impossible");
    const std::shared_ptr<void> profile(made, cmsCloseProfile);
    cmsUInt32Number size = 0;
    cmsSaveProfileToMem(made, nullptr, &size);
    ProfileBytes bytes(size);
    cmsSaveProfileToMem(made, bytes.data(), &size);
    return bytes;
}

Transform::Transform(const Profile& from, std::uint32_t from_format, const Profile& to,
                     std::uint32_t to_format, Intent intent, std::uint32_t flags) {
    if (intent != Intent::absolute) flags |= cmsFLAGS_BLACKPOINTCOMPENSATION;
    cmsHTRANSFORM made = cmsCreateTransform(from.get(), from_format, to.get(), to_format,
                                            static_cast<cmsUInt32Number>(intent), flags | cmsFLAGS_NOCACHE);
    if (made == nullptr) io::fail("the ICC profile is damaged or lacks a table that this conversion needs");
    handle_.reset(made, cmsDeleteTransform);
}

void Transform::apply(const void* in, void* out, std::size_t pixels) const {
    cmsDoTransform(handle_.get(), in, out, pixels);
}

}  // namespace pressfeed::rip
