/* A pixel's wrong gain adds the same to its line integral in every view, which reconstructs as a ring. It
 * shows as a stripe in any mean of many views, where the sample has been blurred by its turning. */
#include "base/error.h"
#include "base/parallel.h"
#include "base/rounding.h"
#include "prepare/corrections/stripes.h"
#include "prepare/preparation-private.h"
#include "prepare/statistics.h"

#define USUAL_WIDTH 8.0

enum { LEAST_SECTORS = 3, MOST_VALUES = 32 << 20 };

typedef struct {
  ConiferSectors sectors;
  int n_views;
  const float *frames;
  int first, count;
} Work;

static int first_view_of (const Work *work, int sector) {
  return (int) CONIFER_DIVIDE_UP ((gint64) sector * work->n_views, work->sectors.count);
}

static void add_row (size_t row, void *context) {
  const Work *work = context;
  size_t columns = (size_t) work->sectors.columns, pixels = conifer_sectors_pixels (&work->sectors);
  for (int plane = 0; plane < work->count; plane++) {
    int sector = (int) ((gint64) (work->first + plane) * work->sectors.count / work->n_views);
    float share = 1 / (float) (first_view_of (work, sector + 1) - first_view_of (work, sector));
    const float *values = work->frames + plane * pixels + row * columns;
    float *means = work->sectors.means + sector * pixels + row * columns;
    for (size_t column = 0; column < columns; column++)
      means[column] += share * values[column];
  }
}

static void take_frames (const float *frames, int first, int count, void *data) {
  Work *work = data;
  work->frames = frames;
  work->first = first;
  work->count = count;
  conifer_parallel_for ((size_t) work->sectors.rows, add_row, work);
}

/* A picture of it, and then a row with what most pixels of each column have. */
static guint8 *roundness_new (const ConiferSectors *sectors, float *scratch) {
  size_t pixels = conifer_sectors_pixels (sectors), columns = (size_t) sectors->columns;
  guint8 *marks = g_new0 (guint8, pixels + columns);
  conifer_mark_round_detail (conifer_sectors_average (sectors, scratch), sectors->columns, sectors->rows,
                             marks);
  for (size_t x = 0; x < columns; x++)
    for (int flag = CONIFER_TWINNED; flag <= CONIFER_WOUND; flag *= 2) {
      int count = 0;
      for (size_t i = x; i < pixels; i += columns)
        count += (marks[i] & flag) != 0;
      marks[pixels + x] |= 2 * count > sectors->rows ? flag : 0;
    }
  return marks;
}

gboolean conifer_measure_rings (ConiferPreparation *self, GCancellable *cancellable, GError **error) {
  size_t pixels = (size_t) self->map.columns * (size_t) self->map.rows;
  int count = MIN (self->n_views, (int) CLAMP (MOST_VALUES / pixels, LEAST_SECTORS, CONIFER_MOST_SECTORS));
  g_autofree float *means = conifer_allocate (pixels, count * sizeof (float), error);
  self->rings = means != NULL ? conifer_allocate (pixels, sizeof (float), error) : NULL;
  if (self->rings == NULL)
    return FALSE;
  memset (means, 0, pixels * count * sizeof (float));
  ConiferRecipe *recipe = &self->recipes[CONIFER_STAGE_CORRECTED];
  Work work = { { self->map.columns, self->map.rows, count, means }, self->n_views };
  ConiferFramePass pass = { NULL, self->n_views, { 0, self->map.rows }, take_frames, &work };
  double width = self->options.rings.mode == CONIFER_AMOUNT_GIVEN ? CLAMP (self->options.rings.value, 1, 128)
                                                                  : USUAL_WIDTH;
  if (!conifer_preparation_pass (self, recipe, &pass, cancellable, error))
    return FALSE;
  gboolean is_old = self->options.rings_as_in_0_1;
  g_autofree guint8 *roundness = is_old ? g_new0 (guint8, pixels + (size_t) self->map.columns)
                                        : roundness_new (&work.sectors, self->rings);
  work.sectors.roundness = roundness;
  work.sectors.round_columns = roundness + pixels;
  memset (self->rings, 0, pixels * sizeof (float));
  if (!conifer_find_lone_stripes (&work.sectors, (int) ceil (width / 2), self->rings, error)
      || (!is_old && !conifer_find_crowded_specks (&work.sectors, self->rings, error))
      || !conifer_find_faint_stripes (&work.sectors, width, self->rings, error))
    return FALSE;
  if (self->shading != NULL)
    conifer_add_scaled (self->rings, self->shading, 1, pixels);
  self->calibration.ring_width = width;
  recipe->rings = self->rings;
  return TRUE;
}
