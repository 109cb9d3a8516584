#include "solvers/blur/kernel.h"

#include <complex.h>

/* In standard deviations. */
static const double GAUSSIAN_RADIUS = 3;
/* Of a kernel's sum: what its border may hold along each axis, and be dropped. */
static const double NEGLIGIBLE_SHARE = 3e-5;

static double gaussian_at (int offset, double width) {
  return exp (-0.5 * offset * offset / (width * width));
}

/* Of the Gaussian's samples up to the radius. Sets their sum. */
static double sampled_variance (double width, int radius, double *sum) {
  double moment = 0;
  *sum = 0;
  for (int i = -radius; i <= radius; i++) {
    *sum += gaussian_at (i, width);
    moment += i * i * gaussian_at (i, width);
  }
  return moment / *sum;
}

/* Sampling and cutting a Gaussian both narrow it, so the width is sought that gives the right variance. */
ConiferKernel *conifer_kernel_new_gaussian (double deviation_pixels) {
  enum { BISECTIONS = 40 };
  int radius = MAX ((int) ceil (GAUSSIAN_RADIUS * deviation_pixels), 1), side = 2 * radius + 1;
  double low = 0, high = 2 * deviation_pixels + 1, width = 0, sum = 1;
  for (int i = 0; i < BISECTIONS; i++) {
    width = (low + high) / 2;
    *(sampled_variance (width, radius, &sum) < deviation_pixels * deviation_pixels ? &low : &high) = width;
  }
  ConiferKernel *kernel = conifer_kernel_new ((const int[]){ side, side, 1 });
  for (int i = 0; i < side * side; i++)
    kernel->taps[i] = (float) (gaussian_at (i % side - radius, width) * gaussian_at (i / side - radius, width)
                               / (sum * sum));
  return kernel;
}

ConiferMoments conifer_kernel_moments (const ConiferKernel *kernel) {
  ConiferMoments moments = { 0 };
  for (size_t i = 0; i < conifer_kernel_count (kernel); i++) {
    moments.sum += kernel->taps[i];
    moments.squares += (double) kernel->taps[i] * kernel->taps[i];
  }
  return moments;
}

/* No phases across the rows can do more than line up the rows' own gains. */
double *conifer_kernel_row_spectrum_new (const ConiferKernel *kernel, int length) {
  double *spectrum = g_new (double, length / 2 + 1);
  const float *end = kernel->taps + conifer_kernel_count (kernel);
  for (int k = 0; k <= length / 2; k++) {
    double complex turn = cexp (2 * G_PI * I * k / length);
    double gain = 0;
    for (const float *row = kernel->taps; row < end; row += kernel->size[0]) {
      double complex response = 0;
      for (int i = 0; i < kernel->size[0]; i++)
        response = response * turn + row[i];
      gain += cabs (response);
    }
    spectrum[k] = gain * gain;
  }
  return spectrum;
}

double conifer_kernel_magnitude (const ConiferKernel *kernel) {
  double sum = 0;
  for (size_t i = 0; i < conifer_kernel_count (kernel); i++)
    sum += fabsf (kernel->taps[i]);
  return sum;
}

static int index_along (const ConiferKernel *kernel, size_t tap, int axis) {
  for (int before = 0; before < axis; before++)
    tap /= (size_t) kernel->size[before];
  return (int) (tap % (size_t) kernel->size[axis]);
}

static int radius_needed (const ConiferKernel *kernel, int axis) {
  int radius = kernel->size[axis] / 2;
  g_autofree double *layers = g_new0 (double, radius + 1);
  for (size_t i = 0; i < conifer_kernel_count (kernel); i++)
    layers[abs (index_along (kernel, i, axis) - radius)] += fabsf (kernel->taps[i]);
  for (double spare = NEGLIGIBLE_SHARE * conifer_kernel_moments (kernel).sum;
       radius > 0 && layers[radius] <= spare;)
    spare -= layers[radius--];
  return radius;
}

ConiferKernel *conifer_kernel_new_trimmed (const ConiferKernel *kernel) {
  int size[3];
  for (int axis = 0; axis < 3; axis++)
    size[axis] = 2 * radius_needed (kernel, axis) + 1;
  ConiferKernel *trimmed = conifer_kernel_new (size);
  for (size_t i = 0; i < conifer_kernel_count (trimmed); i++) {
    size_t from = 0;
    for (int axis = 2; axis >= 0; axis--)
      from = from * (size_t) kernel->size[axis]
             + (size_t) (index_along (trimmed, i, axis) + (kernel->size[axis] - size[axis]) / 2);
    trimmed->taps[i] = kernel->taps[from];
  }
  return trimmed;
}
