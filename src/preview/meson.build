core_sources += files(
  'browse.c',
  'slice-band.c',
  'trial-slice.c',
)
