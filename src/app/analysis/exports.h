/* The files that the window and its queue make from an analysis. */
#pragma once

#include "analysis/analysis.h"

typedef struct {
  const char *name; /* the target of its action */
  ConiferExport kind;
  const char *tail, *ending; /* the file's name is the scan's, then these two */
} ConiferExportChoice;

enum { CONIFER_N_EXPORT_CHOICES = 6 };
extern const ConiferExportChoice conifer_export_choices[CONIFER_N_EXPORT_CHOICES];

/* The name must be one of theirs. */
const ConiferExportChoice *conifer_export_choice_named (const char *name);

/* For a saved volume: makes the choices that have their bits set, and keeps the worksheet beside it. Appends
 * a line with the count to `outcome`. Any thread. */
gboolean conifer_export_beside (const char *volume, const ConiferWorksheet *sheet, guint choices,
                                GString *outcome, const ConiferMonitor *monitor, GError **error);
