#include "prepare/checks/thumbnails.h"

#include "base/error.h"
#include "base/rounding.h"

enum { MOST_COLUMNS = 256 };

typedef struct {
  ConiferThumbnails *thumbnails;
  int frame_columns, column_bin, row_bin;
} Work;

static float *values_of (const ConiferThumbnails *self, size_t view) {
  return self->values + view * 2 * self->cells;
}

static void shrink_frame (const float *frame, int place, void *data) {
  const Work *work = data;
  int cells = work->thumbnails->cells, columns = work->thumbnails->columns;
  float *values = memset (values_of (work->thumbnails, (size_t) place), 0, sizeof (float) * 2 * cells);
  float share = 2 / (float) (work->column_bin * work->row_bin);
  for (int y = 0; y < cells / columns * work->row_bin; y++) {
    const float *row = frame + (size_t) y * work->frame_columns;
    float *line = values + (size_t) (y / work->row_bin) * columns;
    float *even = line + y % 2 * (size_t) cells, *odd = line + (1 - y % 2) * (size_t) cells;
    for (int cell = 0; cell < columns; cell++)
      for (int x = cell * work->column_bin; x < (cell + 1) * work->column_bin; x += 2) {
        even[cell] += share * row[x];
        odd[cell] += share * row[x + 1];
      }
  }
}

gboolean conifer_thumbnails_read (ConiferThumbnails *self, const ConiferPreparation *preparation,
                                  const int *views, int n_views, ConiferRange rows, int lines,
                                  GCancellable *cancellable, GError **error) {
  Work work = { self, preparation->map.columns };
  work.column_bin = 2 * MAX (2, CONIFER_DIVIDE_UP (work.frame_columns, 2 * MOST_COLUMNS));
  work.row_bin = MIN (rows.count, MAX (8, CONIFER_DIVIDE_UP (rows.count, lines)));
  self->columns = work.frame_columns / work.column_bin;
  self->cells = self->columns * (rows.count / work.row_bin);
  self->values = conifer_allocate ((size_t) n_views, sizeof (float) * 2 * self->cells, error);
  ConiferRecipe recipe = preparation->recipes[CONIFER_STAGE_NORMALISED];
  recipe.zinger_threshold = 0.1f;
  ConiferFramePass pass = { views, n_views, rows, .each = shrink_frame, .data = &work };
  return self->values != NULL && conifer_preparation_pass (preparation, &recipe, &pass, cancellable, error);
}

void conifer_thumbnails_clear (ConiferThumbnails *self) {
  g_clear_pointer (&self->values, g_free);
}

ConiferChange conifer_thumbnails_change (const ConiferThumbnails *self, int one, int other) {
  int cells = self->cells;
  const float *a = values_of (self, one), *b = values_of (self, other);
  double product = 0, scatter = 0;
  for (int i = 0; i + 2 < cells; i++) {
    int j = cells + i;
    double black = a[i + 2] - a[i] - b[i + 2] + b[i], white = a[j + 2] - a[j] - b[j + 2] + b[j];
    product += black * white;
    scatter += 0.5 * (black - white) * (black - white) * (black * black + white * white) / 2;
  }
  return (ConiferChange){ product / cells, sqrt (scatter) / cells };
}
