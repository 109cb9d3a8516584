/* The mean dark, the mean of each group of flats, and which two groups each view lies between. */
#include "base/error.h"
#include "prepare/preparation-private.h"

enum { MOST_GROUPS = 8 };

typedef struct {
  ConiferRange flats;
  double place; /* in stored views */
} Group;

typedef struct {
  float *sum, *largest, *count;
} Totals;

static void add_frame (const Totals *totals, const float *frame, size_t pixels) {
  for (size_t i = 0; i < pixels; i++)
    if (isfinite (frame[i])) {
      totals->largest[i] = totals->count[i] > 0 ? MAX (totals->largest[i], frame[i]) : frame[i];
      totals->sum[i] += frame[i];
      totals->count[i]++;
    }
}

/* A zinger in one flat would be a ring in every slice. Only a value far above the rest is dropped, since
 * dropping every largest one would bias the mean. */
static float mean_without_zinger (float sum, float largest, float count, float jump) {
  float others = (sum - largest) / (count - 1);
  return count >= 3 && largest - others > jump ? others : sum / count;
}

static float typical_jump (const Totals *totals, size_t pixels) {
  double sum = 0, count = 0;
  for (size_t i = 0; i < pixels; i++)
    if (totals->count[i] >= 2) {
      sum += totals->largest[i] - (totals->sum[i] - totals->largest[i]) / (totals->count[i] - 1);
      count++;
    }
  return count > 0 ? (float) (sum / count) : 0;
}

static gboolean average_frames (const ConiferPreparation *self, ConiferRawKind kind, ConiferRange range,
                                float *mean, GCancellable *cancellable, GError **error) {
  size_t pixels = conifer_preparation_stored_pixels (self);
  int batch = conifer_batch_frames (&self->raw, pixels, range.count);
  g_autofree int *indices = g_new (int, batch);
  g_autofree float *memory = conifer_allocate (pixels, (batch + 2U) * sizeof (float), error);
  if (memory == NULL)
    return FALSE;
  Totals totals = { memset (mean, 0, pixels * sizeof (float)), memory, memory + pixels };
  float *frames = (float *) memset (memory, 0, 2 * pixels * sizeof (float)) + 2 * pixels;
  for (int done = 0; done < range.count; done += batch) {
    int count = MIN (batch, range.count - done);
    for (int i = 0; i < count; i++)
      indices[i] = range.first + done + i;
    if (g_cancellable_set_error_if_cancelled (cancellable, error)
        || !self->raw.read (self->raw.source, kind, indices, count, (ConiferRange){ 0, self->raw.rows },
                            frames, cancellable, error))
      return FALSE;
    for (int i = 0; i < count; i++)
      add_frame (&totals, frames + i * pixels, pixels);
  }
  float jump = 5 * typical_jump (&totals, pixels);
  for (size_t i = 0; i < pixels; i++)
    mean[i] = mean_without_zinger (totals.sum[i], totals.largest[i], totals.count[i], jump);
  return TRUE;
}

static double mean_of_finite (const float *values, size_t count) {
  double sum = 0, finite = 0;
  for (size_t i = 0; i < count; i++)
    if (isfinite (values[i])) {
      sum += values[i];
      finite++;
    }
  return finite > 0 ? sum / finite : 0;
}

/* Flats taken within a seventh of the scan of each other are one group. */
static int group_flats (const ConiferRawScan *raw, Group groups[MOST_GROUPS]) {
  int count = 0, opened_at = 0;
  for (int flat = 0; flat < raw->n_flats; flat++) {
    int place = raw->flat_places != NULL ? raw->flat_places[flat] : 0;
    if (count == 0 || (count < MOST_GROUPS && (place - opened_at) * (MOST_GROUPS - 1.0) >= raw->n_views)) {
      groups[count++] = (Group){ { flat, 0 }, 0 };
      opened_at = place;
    }
    Group *group = &groups[count - 1];
    group->flats.count++;
    group->place += (place - 0.5 - group->place) / group->flats.count;
  }
  return count;
}

static ConiferExposure exposure_between (const Group *groups, int n_groups, int stored_view) {
  int after = 0;
  while (after < n_groups && groups[after].place < stored_view)
    after++;
  if (after == 0 || after == n_groups)
    return (ConiferExposure){ MAX (0, after - 1), MAX (0, after - 1) };
  double share = (stored_view - groups[after - 1].place) / (groups[after].place - groups[after - 1].place);
  return (ConiferExposure){ after - 1, after, (float) share };
}

static gboolean average_darks (ConiferPreparation *self, GCancellable *cancellable, GError **error) {
  size_t pixels = conifer_preparation_stored_pixels (self);
  self->dark = conifer_allocate (pixels, sizeof (float), error);
  if (self->dark == NULL
      || !average_frames (self, CONIFER_RAW_DARK, (ConiferRange){ 0, self->raw.n_darks }, self->dark,
                          cancellable, error))
    return FALSE;
  self->mean_dark = (float) mean_of_finite (self->dark, pixels);
  return TRUE;
}

gboolean conifer_average_flats (ConiferPreparation *self, GCancellable *cancellable, GError **error) {
  if (self->raw.n_darks > 0 && !average_darks (self, cancellable, error))
    return FALSE;
  Group groups[MOST_GROUPS];
  self->n_flats = group_flats (&self->raw, groups);
  if (self->n_flats == 0)
    return TRUE;
  size_t pixels = conifer_preparation_stored_pixels (self);
  self->flats = conifer_allocate (pixels, self->n_flats * sizeof (float), error);
  if (self->flats == NULL)
    return FALSE;
  for (int g = 0; g < self->n_flats; g++) {
    float *flat = self->flats + g * pixels;
    if (!average_frames (self, CONIFER_RAW_FLAT, groups[g].flats, flat, cancellable, error))
      return FALSE;
    self->calibration.white_level += mean_of_finite (flat, pixels) / self->n_flats;
    float exposure = self->options.flat_exposure > 0 ? (float) self->options.flat_exposure : 1;
    for (size_t i = 0; i < pixels; i++)
      flat[i] = (flat[i] - (self->dark != NULL ? self->dark[i] : 0)) / exposure;
  }
  for (int view = 0; view < self->n_views; view++)
    self->exposures[view] = exposure_between (groups, self->n_flats, self->stored_views[view]);
  return TRUE;
}
