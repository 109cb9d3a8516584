core_sources += files(
  'gzip-slices.c',
  'hdf5-volume.c',
  'metaimage-volume.c',
  'nifti-volume.c',
  'npy-volume.c',
  'nrrd-volume.c',
  'text-array.c',
  'tiff-volume.c',
  'vgi-volume.c',
  'volume-format.c',
  'volume-reader.c',
  'volume-writer.c',
  'zarr-array.c',
  'zarr-reader.c',
  'zarr-writer.c',
)
cc.has_header('nifti/nifti1.h', required: true)
