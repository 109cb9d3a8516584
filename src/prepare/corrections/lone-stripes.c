/* A lone stripe stands far off the straight line that its two sides lie on, by the same amount in every
 * sector. An edge or a wall has no such line, a feature that turns does not keep its height, and a thin tube
 * has a twin across the axis. */
#include "base/error.h"
#include "base/parallel.h"
#include "device/correction.h"
#include "prepare/corrections/stripes.h"
#include "prepare/statistics.h"

#include <math.h>

enum {
  SIDE = 3,
  MOST_WIDTH = 8,
  MOST_SPECK_WIDTH = 2, /* anything wider must run down the detector, or it may be the sample on the axis */
};

#define SIGNIFICANCE 5

typedef struct {
  const ConiferSectors *sectors;
  int widest;
  float *found;      /* 0 where there is no stripe */
  const float *mean; /* of the sectors; only for search_by_medians () */
} Work;

/* Sets a run's heights above the line through its sides, and returns how far the sides stray from it. */
static float fit_sides (const float *run, int width, float *heights) {
  float middle = (float) (width - 1) / 2, level = 0, moment = 0, inertia = 0, misfit = 0;
  for (int i = 1; i <= SIDE; i++) {
    float arm = middle + (float) i;
    level += (run[-i] + run[width - 1 + i]) / (2 * SIDE);
    moment += arm * (run[width - 1 + i] - run[-i]);
    inertia += 2 * arm * arm;
  }
  for (int i = -SIDE; i < width + SIDE; i++) {
    float height = run[i] - level - moment / inertia * ((float) i - middle);
    if (i >= 0 && i < width)
      heights[i] = height;
    else
      misfit += height * height;
  }
  return sqrtf (misfit / (2 * SIDE - 2));
}

static gboolean is_steady (const ConiferSectors *sectors, size_t pixel, int width, const float *heights) {
  int agreeing = 0;
  for (int sector = 0; sector < sectors->count; sector++) {
    float own[MOST_WIDTH];
    fit_sides (sectors->means + sector * conifer_sectors_pixels (sectors) + pixel, width, own);
    for (int i = 0; i < width; i++)
      agreeing += fabsf (own[i] - heights[i]) < 0.4f * fabsf (heights[i]);
  }
  return 3 * agreeing >= 2 * sectors->count * width;
}

/* The scatter of a row's pixels, from third differences, which curved slopes do not reach. */
static float roughness (const float *row, int count) {
  g_autofree float *sizes = g_new (float, count);
  for (int i = 0; i + 3 < count; i++)
    sizes[i] = fabsf (row[i + 3] - row[i] + 3 * (row[i + 1] - row[i + 2]));
  return conifer_median (sizes, (size_t) MAX (0, count - 3)) / (0.6745f * sqrtf (20));
}

static gboolean has_twin (const guint8 *roundness, int width) {
  int count = 0;
  for (int i = 0; i < width; i++)
    count += (roundness[i] & CONIFER_TWINNED) != 0;
  return 2 * count >= width;
}

static void search_row (size_t y, void *context) {
  const Work *work = context;
  const ConiferSectors *sectors = work->sectors;
  size_t start = y * sectors->columns;
  g_autofree float *mean = g_new0 (float, sectors->columns);
  for (int sector = 0; sector < sectors->count; sector++)
    for (int x = 0; x < sectors->columns; x++)
      mean[x] +=
          sectors->means[sector * conifer_sectors_pixels (sectors) + start + x] / (float) sectors->count;
  float least_misfit = MAX (roughness (mean, sectors->columns), 1e-4f);
  for (int width = 1; width <= work->widest; width++)
    for (int x = SIDE; x + width + SIDE <= sectors->columns; x++) {
      float heights[MOST_WIDTH], misfit = fit_sides (mean + x, width, heights);
      gboolean stripe = TRUE;
      for (int i = 0; i < width; i++)
        stripe &=
            work->found[start + x + i] == 0 && fabsf (heights[i]) > SIGNIFICANCE * MAX (misfit, least_misfit);
      if (!stripe || has_twin (sectors->roundness + start + x, width)
          || !is_steady (sectors, start + x, width, heights))
        continue;
      for (int i = 0; i < width; i++) {
        work->found[start + x + i] = heights[i];
        mean[x + i] -= heights[i];
      }
    }
}

typedef struct {
  const ConiferSectors *pictures;
  float *profiles;
} Collapse;

/* The sum of the median step between each two columns: what runs down the detector stays, and little else. */
static void collapse_sector (size_t sector, void *context) {
  const Collapse *collapse = context;
  size_t columns = (size_t) collapse->pictures->columns, rows = (size_t) collapse->pictures->rows;
  const float *picture = collapse->pictures->means + sector * columns * rows;
  float *profile = collapse->profiles + sector * columns;
  g_autofree float *steps = g_new (float, rows);
  for (size_t x = 1; x < columns; x++) {
    for (size_t y = 0; y < rows; y++)
      steps[y] = picture[y * columns + x] - picture[y * columns + x - 1];
    profile[x] = profile[x - 1] + conifer_median (steps, rows);
  }
}

/* A core or a pin on the axis runs through many rows, but there are clear rows that plainly lack it. */
static gboolean is_absent_somewhere (const ConiferSectors *sectors, int column, int width, float height) {
  int clear = 0, absent = 0;
  for (size_t y = 0; y < (size_t) sectors->rows; y++) {
    float own[MOST_WIDTH];
    if (SIGNIFICANCE * fit_sides (sectors->means + y * sectors->columns + column, width, own)
        < fabsf (height)) {
      clear++;
      absent += own[0] / height < 0.4f;
    }
  }
  return 6 * absent > clear;
}

static void drop_partial_columns (const ConiferSectors *sectors, float *found) {
  for (int x = SIDE, width; x < sectors->columns - SIDE; x += MAX (1, width)) {
    for (width = 0; width < MOST_WIDTH && found[x + width] != 0;)
      width++;
    if (width > 0 && is_absent_somewhere (sectors, x, width, found[x]))
      memset (found + x, 0, width * sizeof (float));
  }
}

static float above_column (const ConiferSectors *sectors, const float *picture, size_t x, int y) {
  float values[5];
  for (int i = 0; i < 5; i++)
    values[i] = picture[(size_t) conifer_reflect_index (y + i - 2, sectors->rows) * sectors->columns + x];
  float own = values[2];
  return own - conifer_median (values, 5);
}

/* Of the pixels beside this one: their median, and their scatter about it. */
static float median_of_sides (const float *at, float *scatter) {
  float sides[2 * SIDE];
  for (int i = 0; i < SIDE; i++) {
    sides[i] = at[-1 - i];
    sides[SIDE + i] = at[1 + i];
  }
  float median = conifer_median (sides, G_N_ELEMENTS (sides));
  for (size_t i = 0; i < G_N_ELEMENTS (sides); i++)
    sides[i] = fabsf (sides[i] - median);
  *scatter = conifer_median (sides, G_N_ELEMENTS (sides)) / 0.6745f;
  return median;
}

/* Specks that crowd each other, or lie where the sample curves the row, have no straight sides. Medians down
 * the column and then along the row still leave them standing. */
static void search_by_medians (size_t y, void *context) {
  const Work *work = context;
  const ConiferSectors *sectors = work->sectors;
  size_t columns = (size_t) sectors->columns;
  const float *row = work->mean + y * columns;
  g_autofree float *heights = g_new (float, columns);
  for (size_t x = 0; x < columns; x++)
    heights[x] = above_column (sectors, work->mean, x, (int) y);
  float least_scatter = MAX (roughness (row, sectors->columns), 1e-4f);
  for (size_t x = SIDE; x + SIDE < columns; x++) {
    if (fabsf (heights[x]) < SIGNIFICANCE * least_scatter
        || has_twin (sectors->roundness + y * columns + x, 1))
      continue;
    float scatter, height = heights[x] - median_of_sides (heights + x, &scatter);
    int agreeing = 0;
    for (int sector = 0; sector < sectors->count; sector++) {
      const float *picture = sectors->means + sector * conifer_sectors_pixels (sectors);
      agreeing += fabsf (above_column (sectors, picture, x, (int) y) - heights[x]) < 0.4f * fabsf (height);
    }
    if (fabsf (height) > SIGNIFICANCE * MAX (scatter, least_scatter) && 3 * agreeing >= 2 * sectors->count
        && (row[x] - 0.5f * (row[x - 1] + row[x + 1])) / height > 0.3f)
      work->found[y * columns + x] = height;
  }
}

/* A speck stands out from the rows around it too, or is found again in the next. Otherwise it is one row of
 * an upright feature that happened to fit. */
static gboolean is_speck (const ConiferSectors *sectors, const float *found, size_t x, int y) {
  size_t columns = (size_t) sectors->columns, here = y * columns + x;
  size_t above = conifer_reflect_index (y - 1, sectors->rows) * columns + x;
  size_t below = conifer_reflect_index (y + 1, sectors->rows) * columns + x;
  float height = 0;
  for (int sector = 0; sector < sectors->count; sector++) {
    const float *picture = sectors->means + sector * conifer_sectors_pixels (sectors);
    height += (picture[here] - 0.5f * (picture[above] + picture[below])) / (float) sectors->count;
  }
  return found[above] != 0 || found[below] != 0 || height / found[here] > 0.4f;
}

/* With a stride of 0, `found` is one row that stands for all. */
static void move_to_stripes (const ConiferSectors *sectors, const float *found, size_t stride,
                             float *stripes) {
  size_t columns = (size_t) sectors->columns;
  for (size_t y = 0; y < (size_t) sectors->rows; y++)
    for (size_t x = 0; x < columns; x++) {
      float height = found[y * stride + x];
      stripes[y * columns + x] += height;
      for (int sector = 0; height != 0 && sector < sectors->count; sector++)
        sectors->means[sector * conifer_sectors_pixels (sectors) + y * columns + x] -= height;
    }
}

gboolean conifer_find_lone_stripes (const ConiferSectors *sectors, int widest, float *stripes,
                                    GError **error) {
  size_t pixels = conifer_sectors_pixels (sectors), columns = (size_t) sectors->columns;
  g_autofree float *found = conifer_allocate (pixels, sizeof (float), error);
  if (found == NULL)
    return FALSE;
  g_autofree float *profiles = g_new0 (float, columns * sectors->count);
  conifer_parallel_for ((size_t) sectors->count, collapse_sector, &(Collapse){ sectors, profiles });
  ConiferSectors collapsed = { sectors->columns, 1, sectors->count, profiles, sectors->round_columns };
  search_row (
      0, &(Work){ &collapsed, CLAMP (widest, 1, MOST_WIDTH), memset (found, 0, columns * sizeof (float)) });
  drop_partial_columns (sectors, found);
  move_to_stripes (sectors, found, 0, stripes);

  Work specks = { sectors, MIN (widest, MOST_SPECK_WIDTH), memset (found, 0, pixels * sizeof (float)) };
  conifer_parallel_for ((size_t) sectors->rows, search_row, &specks);
  for (size_t i = 0; i < pixels; i++)
    if (found[i] != 0 && !is_speck (sectors, found, i % columns, (int) (i / columns)))
      found[i] = 0;
  move_to_stripes (sectors, found, columns, stripes);
  return TRUE;
}

gboolean conifer_find_crowded_specks (const ConiferSectors *sectors, float *stripes, GError **error) {
  size_t pixels = conifer_sectors_pixels (sectors);
  g_autofree float *found = conifer_allocate (2 * pixels, sizeof (float), error);
  if (found == NULL)
    return FALSE;
  memset (found, 0, pixels * sizeof (float));
  const float *mean = conifer_sectors_average (sectors, found + pixels);
  conifer_parallel_for ((size_t) sectors->rows, search_by_medians,
                        &(Work){ sectors, .found = found, .mean = mean });
  move_to_stripes (sectors, found, (size_t) sectors->columns, stripes);
  return TRUE;
}
