lcms = dependency('lcms2')
libjpeg = dependency('libjpeg')
libpng = dependency('libpng')
rip_needs = [io, lcms, libjpeg, libpng, dependency('libexif'), dependency('libdeflate'), dependency('zlib')]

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
    'rotate/spool.cc',
    'rotate/tiff_rotation.cc',
    'rotate/turned_image.cc',
    'scale/axis.cc',
    'scale/reducer.cc',
    'scale/widener.cc',
    'screen/screen.cc',
    'simd/targets.cc',
    'source/decode_window.cc',
    'source/exif.cc',
    'source/formats.cc',
    'source/jpeg.cc',
    'source/png.cc',
    'source/samples.cc',
    'source/source.cc',
    'source/tiff/decoder.cc',
    'source/tiff/file.cc',
    'source/tiff/inflate.cc',
    'source/tiff/pieces.cc',
    'source/tiff/rows.cc',
    dependencies: rip_needs,
  ),
)
