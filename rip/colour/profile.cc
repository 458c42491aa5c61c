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
    return std::array{cmsSigGrayData, cmsSigRgbData, cmsSigLabData, cmsSigCmykData}[static_cast<int>(space)];
}

cmsColorSpaceSignature ink_space(const Profile& profile) {
    return profile.is_link() ? cmsGetPCS(profile.get()) : cmsGetColorSpace(profile.get());
}

void require_printing(const Profile& profile) {
    const int space = _cmsLCMScolorSpace(ink_space(profile));
    if (space != PT_GRAY && space != PT_CMY && space != PT_CMYK && (space < PT_MCH1 || space > PT_MCH15))
        io::fail("not a profile for inks: it must be grey, CMYK or N-colour");
    const bool grey_curve = space == PT_GRAY && cmsReadTag(profile.get(), cmsSigGrayTRCTag) != nullptr;
    if (!grey_curve &&
        cmsReadTag(profile.get(), profile.is_link() ? cmsSigAToB0Tag : cmsSigBToA0Tag) == nullptr)
        io::fail("the profile is damaged or has no table for printing");
    if (profile.is_link() && !profile.takes(ColourSpace::rgb) && !profile.takes(ColourSpace::cmyk))
        io::fail("a device link must start from RGB or CMYK");
}

}  // namespace

Profile::Profile(void* handle) {
    if (handle == nullptr) io::fail("not a valid ICC profile");
    handle_.reset(handle, cmsCloseProfile);
}

Profile::Profile(const ProfileBytes& bytes)
    : Profile(bytes.size() < kHeaderBytes ? nullptr : cmsOpenProfileFromMem(bytes.data(), bytes.size())) {}

Profile::Profile(const ProfileBytes& bytes, ColourSpace space) : Profile(bytes) {
    if (is_link()) io::fail("a device link, not a {} profile", name(space));
    if (!takes(space)) io::fail("not a {} profile", name(space));
}

Profile Profile::of_printer(const ProfileBytes& bytes) {
    if (bytes.empty())
        io::fail("the device link does not take these colours, so the printer needs a profile as well");
    return Profile(bytes);
}

Profile Profile::assumed_for(ColourSpace space) {
    if (space == ColourSpace::grey) return Profile(make_gamma_profile(2.2, nullptr));
    if (space == ColourSpace::cmyk) return Profile(read_output_profile(kBuiltInProfile));
    return space == ColourSpace::rgb ? srgb() : lab();
}

bool Profile::is_link() const { return cmsGetDeviceClass(get()) == cmsSigLinkClass; }

bool Profile::takes(ColourSpace space) const { return cmsGetColorSpace(get()) == signature_of(space); }

std::size_t Profile::ink_count() const { return cmsChannelsOf(ink_space(*this)); }

std::uint32_t Profile::ink_format(std::uint32_t sample_bytes) const {
    const std::uint32_t format = (is_link() ? cmsFormatterForPCSOfProfile
                                            : cmsFormatterForColorspaceOfProfile)(get(), sample_bytes, FALSE);
    return format | FLAVOR_SH(ink_space(*this) == cmsSigGrayData ? 1 : 0);
}

Profile Profile::srgb() { return Profile(cmsCreate_sRGBProfile()); }

Profile Profile::lab() { return Profile(cmsCreateLab4Profile(nullptr)); }

ProfileBytes read_output_profile(const std::string& path) {
    return io::naming(path, [&] {
        const io::InputFile file(path);
        if (file.size() > kMaxProfileBytes) io::fail("too large for an ICC profile");
        ProfileBytes bytes(file.size());
        file.read(0, bytes);
        require_printing(Profile(bytes));
        return bytes;
    });
}

bool is_n_colour(const ProfileBytes& bytes) {
    return _cmsLCMScolorSpace(ink_space(Profile(bytes))) >= PT_MCH1;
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

Transform::Transform(void* handle) {
    if (handle == nullptr) io::fail("the ICC profile is damaged or lacks a table that this conversion needs");
    handle_.reset(handle, cmsDeleteTransform);
}

Transform::Transform(const Profile& from, std::uint32_t from_format, const Profile& to,
                     std::uint32_t to_format, Intent intent, std::uint32_t flags)
    : Transform(cmsCreateTransform(
          from.get(), from_format, to.get(), to_format, static_cast<cmsUInt32Number>(intent),
          flags | cmsFLAGS_NOCACHE | (intent == Intent::absolute ? 0 : cmsFLAGS_BLACKPOINTCOMPENSATION))) {}

Transform::Transform(const Profile& link, std::uint32_t from_format, std::uint32_t to_format)
    : Transform(cmsCreateTransform(link.get(), from_format, nullptr, to_format, INTENT_PERCEPTUAL,
                                   cmsFLAGS_NOCACHE | cmsFLAGS_NOOPTIMIZE)) {}

void Transform::apply(const void* in, void* out, std::size_t pixels) const {
    cmsDoTransform(handle_.get(), in, out, pixels);
}

}  // namespace pressfeed::rip
