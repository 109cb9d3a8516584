/* The closed pores of a volume, or its grains, counted and measured. It never changes, and any thread may use
 * it.
 */
#pragma once

#include "analysis/labels.h"
#include "analysis/threshold.h"

enum { CONIFER_SIZE_BINS = 24 };

typedef enum {
  CONIFER_COUNT_PORES,         /* air that reaches no face of the volume */
  CONIFER_COUNT_GRAINS,        /* separate pieces of material */
  CONIFER_COUNT_PARTED_GRAINS, /* the same, cut apart at narrow necks */
  CONIFER_N_COUNTS,
} ConiferCount;

/* As in flags and files. */
extern const char *const conifer_count_names[CONIFER_N_COUNTS];
/* In any case. */
gboolean conifer_count_from_name (const char *name, ConiferCount *count);

typedef struct {
  double volume_mm3, diameter_mm; /* that of the equal sphere */
  ConiferVec3 centre_mm;
  double sphericity; /* the equal sphere's area over its own */
  guint64 voxels;    /* those beyond the threshold */
  gboolean is_cut;   /* a grain that reaches a face of the volume */
} ConiferPiece;

typedef struct {
  ConiferGrid grid;
  ConiferPhase phase; /* air for pores */
  ConiferThreshold threshold;
  ConiferLabels labels;
  ConiferPiece *pieces; /* the largest first; label 1 is pieces[0] */
  size_t n_pieces;
  double material_mm3, pieces_mm3;
  double porosity; /* closed pores over material and closed pores; NaN for grains */
  /* Of the diameters, in equal bins from 0. */
  size_t histogram[CONIFER_SIZE_BINS];
  int n_bins;                /* up to the largest piece */
  gboolean last_bin_is_open; /* it holds a few pieces far larger than the rest */
  double bin_mm;
} ConiferCensus;

ConiferCensus *conifer_census_take (const ConiferField *field, const ConiferThreshold *threshold,
                                    ConiferCount count, int fewest_voxels, const ConiferMonitor *monitor,
                                    GError **error);
ConiferCensus *conifer_census_ref (const ConiferCensus *census);
void conifer_census_unref (ConiferCensus *census);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferCensus, conifer_census_unref)

/* The piece that holds a voxel, or NULL. The voxel may lie outside the grid. */
const ConiferPiece *conifer_census_piece_at (const ConiferCensus *census, int column, int row, int slice);

/* The least of 1, 2 and 5 times a power of ten that is no less than the number. */
double conifer_round_step_above (double number);
