# The kernels need 128-bit blocks, so Highway's emulated vectors replace its one-lane target, and Arm
# uses NEON rather than the length-agnostic SVE.
highway = declare_dependency(
  dependencies: dependency('libhwy'),
  compile_args: ['-DHWY_BROKEN_EMU128=0', '-DHWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)'],
)
lcms = dependency('lcms2')
libjpeg = dependency('libjpeg')
libpng = dependency('libpng')
libtiff = dependency('libtiff-4', version: '>=4.5')
rip_needs = [io, highway, lcms, libjpeg, libpng, libtiff, dependency('libexif'), dependency('libdeflate'), dependency('zlib')]

blue_noise = custom_target(
  output: 'blue_noise_ranks.cc',
  capture: true,
  command: executable(
    'make_blue_noise',
    'screen/make_blue_noise.cc',
    include_directories: top,
    native: true,
    override_options: ['b_sanitize=none', 'optimization=3'],
  ),
)

rip = declare_dependency(
  dependencies: rip_needs,
  link_with: static_library(
    'rip',
    blue_noise,
    'chart/chart.cc',
    'colour/colour_kernels.cc',
    'colour/grid.cc',
    'colour/ink_limit.cc',
    'colour/profile.cc',
    'colour/separator.cc',
    'page.cc',
    'proof/drop_counter.cc',
    'proof/png_writer.cc',
    'proof/proof.cc',
    'renderer.cc',
    'scale/axis.cc',
    'scale/reducer.cc',
    'scale/widener.cc',
    'screen/screen.cc',
    'simd/targets.cc',
    'source/decode_window.cc',
    'source/exif.cc',
    'source/formats.cc',
    'source/inflate.cc',
    'source/jpeg.cc',
    'source/orientation.cc',
    'source/png.cc',
    'source/samples.cc',
    'source/source.cc',
    'source/tiff.cc',
    'source/tiff_file.cc',
    dependencies: rip_needs,
  ),
)
