/* A scan made small enough to reconstruct in a blink: some of its views, binned to a few dozen columns. */
#pragma once

#include "prepare/preparation.h"

typedef struct {
  int columns, rows, n_views;
  int bin, row_bin; /* in prepared pixels */
  int *views;       /* which of the prepared ones */
  float *values;    /* line integrals, by view, then row, then column */
  /* The same under a tent along the rows. Binning turns windings and other fine detail into beats, which do
   * not turn as a sample does. The tent holds those down, but its neighbours share their noise. */
  float *softened;
  double noise;      /* the variance of a typical one */
  double mean_noise; /* its mean over all, which starved rays raise far above that */
} ConiferMiniature;

gboolean conifer_miniature_read (ConiferMiniature *self, const ConiferPreparation *preparation,
                                 GCancellable *cancellable, GError **error);
/* With several times the columns and views, but few, high rows: to measure angles by, not to reconstruct. */
gboolean conifer_miniature_read_wide (ConiferMiniature *self, const ConiferPreparation *preparation,
                                      ConiferRange rows, GCancellable *cancellable, GError **error);
/* Half as wide and high, with up to half the views. */
ConiferMiniature conifer_miniature_halve (const ConiferMiniature *self);
/* Gives every view the same mean, which undoes flicker where no air shows it. */
void conifer_miniature_level (ConiferMiniature *self);
/* Moves each picture back by its shift. They are in prepared pixels: across and down, by prepared view. */
void conifer_miniature_steady (ConiferMiniature *self, const double *shifts);
void conifer_miniature_clear (ConiferMiniature *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ConiferMiniature, conifer_miniature_clear)

static inline float *conifer_miniature_row (const ConiferMiniature *self, int view, int row) {
  return self->values + ((size_t) view * self->rows + row) * self->columns;
}

static inline float *conifer_miniature_soft_row (const ConiferMiniature *self, int view, int row) {
  return self->softened + ((size_t) view * self->rows + row) * self->columns;
}

static inline size_t conifer_miniature_cells (const ConiferMiniature *self) {
  return (size_t) self->columns * self->rows;
}

/* Between the cells of a picture of its size, whose edges go on outside it. */
float conifer_miniature_sample (const ConiferMiniature *self, const float *picture, double x, double y);

/* The view with the least contrast. It is blank where it has served as the flat. */
typedef struct {
  gboolean is_amid; /* it shows next to nothing, and the others are both brighter and darker than it */
  double level;     /* NAN unless it shows nothing but noise as well */
} ConiferBlank;

ConiferBlank conifer_miniature_find_blank (const ConiferMiniature *self);

/* The skewness of the small things that turn: above 0 where they are grains, and below where they are pores.
 */
double conifer_miniature_graininess (const ConiferMiniature *self);
