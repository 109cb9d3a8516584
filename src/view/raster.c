#include "view/raster.h"

#include "base/portable.h"

#include <math.h>

/* The run of image pixels behind one screen pixel, along one axis. All inner ones have the same weight. */
typedef struct {
  int first, last;
  float first_weight, inner_weight, last_weight;
} Footprint;

/* A box filter, in pixels from the image's edge. One pixel wide, it is linear interpolation. */
static Footprint find_footprint (double centre, double width, int count) {
  double start = CLAMP (centre - width / 2, 0, count), end = CLAMP (centre + width / 2, 0, count);
  int first = MIN ((int) start, count - 1), last = MAX ((int) ceil (end) - 1, first);
  if (first == last)
    return (Footprint){ first, last, 0.5f, 0, 0.5f };
  double weight = 1 / (end - start);
  return (Footprint){ first, last, (float) ((first + 1 - start) * weight), (float) weight,
                      (float) ((end - last) * weight) };
}

static Footprint *find_footprints (double start, double length, int image_count, int screen_count,
                                   gboolean smooth) {
  Footprint *footprints = g_new0 (Footprint, screen_count);
  double step = length / screen_count, width = smooth ? fmax (step, 1) : step;
  for (int i = 0; i < screen_count; i++)
    footprints[i] = find_footprint (start + (i + 0.5) * step, width, image_count);
  return footprints;
}

CONIFER_VECTORISED
static void blend_rows (const ConiferImage *image, const Footprint *rows, int first, int last,
                        float *restrict line) {
  const float *top = image->values + (size_t) rows->first * (size_t) image->width;
  const float *bottom = image->values + (size_t) rows->last * (size_t) image->width;
  for (int i = first; i <= last; i++)
    line[i] = rows->first_weight * top[i] + rows->last_weight * bottom[i];
  for (const float *inner = top + image->width; inner < bottom; inner += image->width)
    for (int i = first; i <= last; i++)
      line[i] += rows->inner_weight * inner[i];
}

static float blend_columns (const float *line, const Footprint *columns) {
  float value = columns->first_weight * line[columns->first] + columns->last_weight * line[columns->last];
  for (int i = columns->first + 1; i < columns->last; i++)
    value += columns->inner_weight * line[i];
  return value;
}

void conifer_raster_draw (const ConiferImage *image, ConiferRect window, const ConiferShading *shading,
                          int width, int height, ConiferColour *pixels) {
  double across = image->width / image->bounds.width, down = image->height / image->bounds.height;
  Footprint *columns = find_footprints ((window.left - image->bounds.left) * across, window.width * across,
                                        image->width, width, shading->smooth);
  Footprint *rows = find_footprints ((window.top - image->bounds.top) * down, window.height * down,
                                     image->height, height, shading->smooth);
  float *line = g_new0 (float, image->width);
  const ConiferColour *colours = conifer_colour_map_colours (shading->colour_map);
  const float last_step = CONIFER_COLOUR_STEPS - 1;
  const ConiferColour tint = { 40, 150, 255, 80 };
  float low = (float) shading->levels.low, threshold = shading->tints ? (float) shading->threshold : NAN;
  float gain = (float) (last_step / (shading->levels.high - shading->levels.low));

  for (int y = 0; y < height; y++) {
    blend_rows (image, &rows[y], columns[0].first, columns[width - 1].last, line);
    for (int x = 0; x < width; x++) {
      float value = blend_columns (line, &columns[x]), step = (value - low) * gain + 0.5f;
      ConiferColour colour = isnan (step) ? (ConiferColour){ 0 } : colours[(int) CLAMP (step, 0, last_step)];
      *pixels++ = value >= threshold ? conifer_colour_tint (colour, tint, tint.alpha) : colour;
    }
  }
  g_free (line);
  g_free (rows);
  g_free (columns);
}
