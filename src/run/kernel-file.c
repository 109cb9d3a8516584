#include "run/kernel-file.h"

#include "io/file-error.h"
#include "solvers/blur/kernel.h"

#include <glib/gi18n-lib.h>

/* Far more than anyone could wait for. */
enum { MOST_TAPS = 1 << 25 };

/* Of the sum of the magnitudes: a sum below this is lost in their rounding. */
static const double LEAST_SUM = 1e-4;

static gboolean check_shape (const char *path, const ConiferGrid *grid, GError **error) {
  const int *size = grid->size;
  if (size[0] % 2 == 0 || size[1] % 2 == 0 || size[2] % 2 == 0)
    return conifer_fail_input (
        error, path,
        _ ("a kernel of %d × %d × %d has no middle element to be its origin; pad it with zeros to odd sizes"),
        size[0], size[1], size[2]);
  return conifer_grid_voxels (grid) <= MOST_TAPS
         || conifer_fail_input (error, path,
                                _ ("a kernel of %d × %d × %d is too large; crop it about its middle"),
                                size[0], size[1], size[2]);
}

static gboolean check_taps (const char *path, const ConiferKernel *kernel, GError **error) {
  double sum = conifer_kernel_moments (kernel).sum;
  if (!isfinite (sum))
    return conifer_fail_input (error, path, _ ("the kernel holds a value that is not a finite number"));
  return sum > LEAST_SUM * conifer_kernel_magnitude (kernel)
         || conifer_fail_input (
             error, path, _ ("the kernel’s values add up to %.3g, and a blur’s add up to more than zero"),
             sum);
}

static gboolean check_fit (const char *path, const int size[3], const int array_size[3], GError **error) {
  return (size[0] <= array_size[0] && size[1] <= array_size[1] && size[2] <= array_size[2])
         || conifer_fail_input (error, path,
                                _ ("a kernel of %d × %d × %d does not fit in an array of %d × %d × %d"),
                                size[0], size[1], size[2], array_size[0], array_size[1], array_size[2]);
}

ConiferKernel *conifer_kernel_read (const ConiferVolumeReader *reader, const char *path,
                                    const int array_size[3], gboolean normalise, GError **error) {
  const ConiferGrid *grid = conifer_volume_reader_get_grid (reader);
  if (!check_shape (path, grid, error))
    return NULL;
  g_autofree ConiferKernel *stored = conifer_kernel_new (grid->size);
  if (!conifer_volume_reader_read (reader, (ConiferRange){ 0, grid->size[2] }, stored->taps, NULL, error)
      || !check_taps (path, stored, error))
    return NULL;
  g_autofree ConiferKernel *kernel = conifer_kernel_new_trimmed (stored);
  double sum = conifer_kernel_moments (kernel).sum;
  for (size_t i = 0; normalise && i < conifer_kernel_count (kernel); i++)
    kernel->taps[i] = (float) (kernel->taps[i] / sum);
  return check_fit (path, kernel->size, array_size, error) ? g_steal_pointer (&kernel) : NULL;
}
