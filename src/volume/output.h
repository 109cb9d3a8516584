/* A volume on its way to the disk, with the project that goes beside it. Nothing appears before the commit.
 */
#pragma once

#include "engine/array.h"
#include "io/writing/destination.h"
#include "io/writing/draft.h"
#include "scan/dataset.h"

typedef struct ConiferOutput ConiferOutput;

/* Whether the volume and the project beside it can be written, without replacing an input. Quick. The dataset
 * and the project may be NULL. */
gboolean conifer_output_check (ConiferDestination destination, const ConiferDataset *dataset,
                               const ConiferProject *project, GError **error);

/* For a result that has no project: the project of the one that it replaces goes too. */
gboolean conifer_output_withdraw_project (ConiferDraft *draft, const char *path, GError **error);

/* Claims the names and the disk space. The project is the one being run, and may be NULL. Uses the
 * CONIFER_GROUP_OUTPUT settings, which may be NULL. */
ConiferOutput *conifer_output_new (ConiferDestination destination, const ConiferProject *project,
                                   const ConiferGrid *grid, const ConiferSettings *settings, GError **error);
void conifer_output_free (ConiferOutput *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferOutput, conifer_output_free)

/* For slabs as they finish. Without a `write` where the grey scale must first come from the whole volume. */
ConiferSink conifer_output_sink (ConiferOutput *output);
/* Both write the whole volume, in place of the sink. */
gboolean conifer_output_store (ConiferOutput *output, ConiferArray *volume, const ConiferMonitor *monitor,
                               GError **error);
gboolean conifer_output_store_values (ConiferOutput *output, const float *voxels,
                                      const ConiferMonitor *monitor, GError **error);

/* Sets the output's type and grey range, as they were used. */
void conifer_output_note (const ConiferOutput *output, ConiferSettings *settings);
/* The project repeats the volume. It is NULL if the output was made without one. */
gboolean conifer_output_commit (ConiferOutput *output, const ConiferProject *project, GError **error);
