/* The views of a scan that face one another, in order of angle and with their rows averaged in
 * bands: all that finding the axis needs, in a few tens of megabytes. Private to this folder. */
#pragma once

#include "prepare/alignment/axis.h"

typedef struct {
  double angle_deg; /* ascending, within a turn of the first */
  double shift[2];  /* in prepared columns and rows */
  double sunk_rows; /* on a helix: how much lower the axis's points appear than from the middle of the scan */
  int prepared_view;
} ConiferStackedView;

/* The views' pixels, binned and smoothed. */
typedef struct {
  int column_bin, row_bin, columns, rows;
  float *values; /* a zero follows the last */
} ConiferStackLevel;

static inline float *conifer_stack_picture (const ConiferStackLevel *level, int view) {
  return level->values + (size_t) view * level->rows * level->columns;
}

enum { CONIFER_STACK_LEVELS = 4 };

typedef struct {
  ConiferOrbit orbit; /* in prepared pixels */
  int n_views;        /* 0 where no rays face each other */
  ConiferStackedView *views;
  double step_deg;
  gboolean full_turn, has_shifts;
  gboolean is_curved; /* the detector is, and its pictures are not flattened */
  /* In laminography no rays face each other, but the mean of a turn is its own mirror image. The stack then
   * holds that picture twice, as two opposite views of a parallel beam. */
  gboolean is_mean;
  int n_levels;
  ConiferStackLevel levels[CONIFER_STACK_LEVELS]; /* from every column to about a hundred */
} ConiferViewStack;

gboolean conifer_view_stack_read (ConiferViewStack *self, const ConiferPreparation *preparation,
                                  const ConiferAxisSearch *search, GCancellable *cancellable, GError **error);
void conifer_view_stack_clear (ConiferViewStack *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ConiferViewStack, conifer_view_stack_clear)

/* The picture at an angle is first + share x (second - first). */
typedef struct {
  int first, second;
  float share;
} ConiferViewBlend;

/* FALSE where the scan has no views near enough. It reaches a little beyond the ends, which joins the last
 * view of half a turn to the first. */
gboolean conifer_view_stack_blend (const ConiferViewStack *self, double angle_deg, ConiferViewBlend *blend);
