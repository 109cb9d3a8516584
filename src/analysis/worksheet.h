/* What a user has set up to measure in a sample: gauges, a frame and a threshold. It is kept beside the
 * project, as NAME.measurements. A plain value, for one thread at a time. */
#pragma once

#include "analysis/census.h"
#include "analysis/gauge.h"
#include "analysis/pose.h"

enum { CONIFER_USUAL_FEWEST_VOXELS = 8, CONIFER_MOST_FEWEST_VOXELS = 1000000000 };

typedef struct {
  GArray *gauges; /* of ConiferGauge; removing one frees its name */
  ConiferPose pose;
  double threshold; /* NaN for automatic */
  ConiferCount count;
  int fewest_voxels; /* in a pore or grain that counts */
} ConiferWorksheet;

ConiferWorksheet *conifer_worksheet_new (void);
ConiferWorksheet *conifer_worksheet_copy (const ConiferWorksheet *sheet);
void conifer_worksheet_free (ConiferWorksheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferWorksheet, conifer_worksheet_free)

/* As it was when new. */
gboolean conifer_worksheet_is_empty (const ConiferWorksheet *sheet);
gboolean conifer_worksheet_equal (const ConiferWorksheet *a, const ConiferWorksheet *b);
/* Copies the gauge. Without a name it gets a free one, such as "Ruler 2". Returns its index. */
guint conifer_worksheet_add (ConiferWorksheet *sheet, const ConiferGauge *gauge);

static inline ConiferGauge *conifer_worksheet_gauge (const ConiferWorksheet *sheet, guint index) {
  return &g_array_index (sheet->gauges, ConiferGauge, index);
}

/* A ConiferReading for each gauge, with regions set against the last background. Of a field in a file, only
 * the slices near one gauge are in memory at a time. A field in memory cannot fail. */
GArray *conifer_worksheet_measure (const ConiferWorksheet *sheet, const ConiferField *field, GError **error);

/* For a volume or a project. */
char *conifer_worksheet_path_beside (const char *path);
/* Where there is no such file, the sheet is empty. */
ConiferWorksheet *conifer_worksheet_read (const char *path, GError **error);
/* An empty sheet makes no new file. */
gboolean conifer_worksheet_write (const ConiferWorksheet *sheet, const char *path, gboolean overwrite,
                                  GError **error);
