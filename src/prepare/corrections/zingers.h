/* Specks that are bright in one view alone. A gap in a mesh is as bright and as small, but the views before
 * and after show it too. They are taken out on the host, where those views are at hand. */
#pragma once

#include "prepare/preparation.h"

/* What `auto` takes, as a share of the open beam. */
double conifer_usual_zinger_threshold (const ConiferPreparation *preparation);

/* Reads stored views as the raw scan does. Unless it is NULL, *n_certain is raised by the zingers that were
 * far brighter than the open beam, which nothing in a sample can be. */
gboolean conifer_read_without_zingers (const ConiferPreparation *preparation, float threshold,
                                       const int *views, int count, ConiferRange rows, float *pixels,
                                       int *n_certain, GCancellable *cancellable, GError **error);

/* Whether some views of the scan have zingers beyond doubt. */
gboolean conifer_look_for_zingers (const ConiferPreparation *preparation, gboolean *found,
                                   GCancellable *cancellable, GError **error);
