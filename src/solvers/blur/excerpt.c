#include "solvers/blur/excerpt.h"

#include "base/error.h"
#include "engine/convolution/convolution.h"

/* A box has at most so many elements, unless that would leave it fewer than so many kernels long. */
enum { MOST_ELEMENTS = 1 << 17, FEWEST_KERNELS = 3, PLACES_AN_AXIS = 3 };

ConiferGeometry *conifer_blurred_geometry_new (const int size[3], const ConiferKernel *kernel,
                                               ConiferGrid *grid) {
  *grid = (ConiferGrid){ .voxel_mm = 1 };
  for (int axis = 0; axis < 3; axis++)
    grid->size[axis] = size[axis] + kernel->size[axis] - 1;
  ConiferOrbit orbit = { CONIFER_BEAM_PARALLEL,
                         size[0],
                         size[1],
                         .pixel_width_mm = 1,
                         .pixel_height_mm = 1,
                         .centre_column = (size[0] - 1) / 2.0,
                         .centre_row = (size[1] - 1) / 2.0 };
  return conifer_geometry_new_orbit (&orbit, NULL, size[2]);
}

static size_t count_of (const int size[3]) {
  return (size_t) size[0] * (size_t) size[1] * (size_t) size[2];
}

static void choose_size (const int whole[3], const ConiferKernel *kernel, int size[3]) {
  memcpy (size, whole, 3 * sizeof *size);
  while (count_of (size) > MOST_ELEMENTS) {
    int longest = 0;
    for (int axis = 1; axis < 3; axis++)
      if ((double) size[axis] / kernel->size[axis] > (double) size[longest] / kernel->size[longest])
        longest = axis;
    if (size[longest] <= FEWEST_KERNELS * kernel->size[longest])
      return;
    size[longest] -= MAX (size[longest] / 16, 1);
  }
}

static double variance_of (const float *values, size_t count) {
  double sum = 0, squares = 0;
  for (size_t i = 0; i < count; i++) {
    double value = values[i] - values[0];
    sum += value;
    squares += value * value;
  }
  return (squares - sum * sum / (double) count) / (double) count;
}

/* A few boxes are evenly spread, and read together, in one pass. */
static float *liveliest_box_new (ConiferArray *whole, const int size[3], GError **error) {
  const int *whole_size = conifer_array_get_size (whole);
  int places[3], n_boxes = 1;
  for (int axis = 0; axis < 3; axis++) {
    places[axis] = MIN (2 * whole_size[axis] / size[axis] - 1, PLACES_AN_AXIS);
    n_boxes *= places[axis];
  }
  size_t count = count_of (size);
  g_autofree float *values = conifer_allocate (count, (size_t) n_boxes * sizeof (float), error);
  g_autofree ConiferSample *samples = g_new (ConiferSample, n_boxes);
  for (int i = 0; i < n_boxes && values != NULL; i++) {
    samples[i] = (ConiferSample){ .count = { size[0], size[1], size[2] },
                                  .unit = 1,
                                  .values = values + (size_t) i * count };
    for (int axis = 0, rest = i; axis < 3; rest /= places[axis++])
      samples[i].first[axis] =
          (2 * (rest % places[axis]) + 1) * (whole_size[axis] - size[axis]) / (2 * places[axis]);
  }
  if (values == NULL || !conifer_array_sample (whole, samples, n_boxes, error))
    return NULL;
  const float *liveliest = values;
  double most = 0;
  for (const float *one = values; one < values + (size_t) n_boxes * count; one += count) {
    double variance = variance_of (one, count);
    liveliest = variance > most ? one : liveliest;
    most = MAX (most, variance);
  }
  memmove (values, liveliest, count * sizeof *values);
  return g_steal_pointer (&values);
}

gboolean conifer_excerpt_init (ConiferSlab *slab, const ConiferProblem *problem, GError **error) {
  const int *whole = conifer_array_get_size (problem->model.data);
  int size[3];
  *slab = (ConiferSlab){ 0 };
  choose_size (whole, problem->options.kernel, size);
  if (2 * count_of (size) > count_of (whole))
    return TRUE;
  ConiferGrid grid;
  g_autoptr (ConiferGeometry) geometry = conifer_blurred_geometry_new (size, problem->options.kernel, &grid);
  ConiferArraysNeeded arrays = conifer_solver_arrays_needed (&problem->options);
  ConiferNeeds needs = { arrays.volumes, arrays.projections, .only_convolves = TRUE };
  /* Without room for it, the whole is tried in its own arrays. */
  slab->engine = conifer_engine_new_like (problem->model.engine, geometry, &grid, needs, NULL);
  if (slab->engine == NULL)
    return TRUE;
  /* Before its arrays are made, since they take the memory that the whole's engine works in. */
  g_autofree float *box = liveliest_box_new (problem->model.data, size, error);
  if (box == NULL)
    return FALSE;
  slab->measured = conifer_array_new (slab->engine, CONIFER_SPACE_PROJECTIONS, error);
  slab->image = slab->measured != NULL ? conifer_array_new (slab->engine, CONIFER_SPACE_VOLUME, error) : NULL;
  return slab->image != NULL && conifer_array_set_values (slab->measured, box, error);
}
