/* A volume's whole analysis, and the files that it gives. For one thread at a time; all of it is slow. */
#pragma once

#include "analysis/census.h"
#include "analysis/thickness.h"
#include "analysis/worksheet.h"
#include "io/writing/destination.h"

/* A volume that is only to be looked at is binned to this. */
enum { CONIFER_MOST_VOXELS_TO_SHOW = 1 << 27 };

typedef enum {
  CONIFER_EXPORT_TABLE,
  CONIFER_EXPORT_SURFACE,
  CONIFER_EXPORT_LABELS,
  CONIFER_EXPORT_REPORT,
  CONIFER_EXPORT_READINGS,
  CONIFER_EXPORT_THICKNESS,
} ConiferExport;

/* Fill in the first part, which are borrowed. The rest is worked out when it is first needed. */
typedef struct {
  ConiferField field;
  const ConiferWorksheet *sheet;
  const char *path;              /* of the volume, which no export replaces; NULL if it has no file */
  const ConiferProject *project; /* that made it, or NULL */
  const ConiferMonitor *monitor;
  struct {
    int width, height;
    const guint32 *pixels; /* 0xRRGGBB, or NULL */
  } view;                  /* in 3D, for a report */

  ConiferThreshold threshold;
  gboolean has_threshold;
  ConiferCensus *census;
  GArray *readings;
  ConiferThickness thickness;
} ConiferAnalysis;

void conifer_analysis_clear (ConiferAnalysis *analysis);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ConiferAnalysis, conifer_analysis_clear)

/* The census and the readings. */
gboolean conifer_analysis_count (ConiferAnalysis *analysis, GError **error);
gboolean conifer_analysis_measure_walls (ConiferAnalysis *analysis, size_t most_voxels, GError **error);

/* One of the first four, by the name's ending. */
gboolean conifer_export_for_path (const char *path, ConiferExport *kind, GError **error);
/* Quick: whether the file could be written. */
gboolean conifer_analysis_check (const ConiferAnalysis *analysis, ConiferExport kind,
                                 ConiferDestination destination, GError **error);
/* A report has the wall thickness if that was measured before. */
gboolean conifer_analysis_export (ConiferAnalysis *analysis, ConiferExport kind,
                                  ConiferDestination destination, GError **error);

/* Of an analysis that has counted. To be freed. */
char *conifer_analysis_to_json (const ConiferAnalysis *analysis);
/* Its main figures, as an array of ConiferQuantity. */
GArray *conifer_analysis_summarise (const ConiferCensus *census, const ConiferThickness *thickness);
/* A number in the user's locale, with its unit. To be freed. */
char *conifer_quantity_to_text (const ConiferQuantity *quantity, const ConiferGrid *grid);
