/* The connected pieces of one phase. Voxels that share a face, an edge or a corner are connected.
 *
 * A label is kept for each run of set bits in a row, so this takes a bit for each voxel and four bytes for
 * each run. Once made, any thread may read it. */
#pragma once

#include "analysis/mask.h"

/* Pieces count from 1, in the order of their first voxels. */
#define CONIFER_LABEL_NONE 0U           /* the other phase, or air that reaches a face of the volume */
#define CONIFER_LABEL_SPECK G_MAXUINT32 /* a piece too small to count */

typedef struct {
  ConiferMask mask;
  guint32 *first_runs; /* of each row, and then their number */
  guint32 *runs;       /* their labels */
  guint32 n_pieces;
  size_t n_specks;
} ConiferLabels;

gboolean conifer_labels_init (ConiferLabels *labels, const ConiferField *field, double threshold,
                              ConiferPhase phase, int fewest_voxels, const ConiferMonitor *monitor,
                              GError **error);
/* The second half of that, for labels that have only their mask. */
gboolean conifer_labels_connect (ConiferLabels *labels, ConiferPhase phase, int fewest_voxels,
                                 const ConiferMonitor *monitor, GError **error);
void conifer_labels_clear (ConiferLabels *labels);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ConiferLabels, conifer_labels_clear)

/* Of a voxel inside the volume. */
guint32 conifer_labels_at (const ConiferLabels *labels, int column, int row, int slice);

typedef struct {
  int first, end; /* columns; the end is the first one beyond it */
} ConiferSpan;

/* Room for the runs of any row, for g_free (). */
ConiferSpan *conifer_labels_new_spans (const ConiferLabels *labels);
/* Fills in a row's runs, and returns how many it has. `first_run` gets the index of the first. */
int conifer_labels_spans (const ConiferLabels *labels, int row, int slice, ConiferSpan *spans,
                          guint32 *first_run);
