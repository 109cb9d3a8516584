/* What the settings make of a scan: the values in use, the geometry, the plan and the diagnosis. It follows
 * the settings in the background. Main thread only.
 *
 * Signal "changed" (). */
#pragma once

#include "scan/dataset.h"
#include "setup/setup.h"

#include <glib-object.h>

#define CONIFER_TYPE_OUTLOOK (conifer_outlook_get_type ())
G_DECLARE_FINAL_TYPE (ConiferOutlook, conifer_outlook, CONIFER, OUTLOOK, GObject)

/* The dataset may be NULL. */
void conifer_outlook_follow (ConiferOutlook *self, ConiferDataset *dataset, const ConiferSettings *settings);

/* Every value that is known, with its origin. Never NULL. */
const ConiferSettings *conifer_outlook_get_settings (ConiferOutlook *self);
/* Once the outlook is settled, exactly one of these two is not NULL, given a dataset. */
const ConiferSetup *conifer_outlook_get_setup (ConiferOutlook *self);
const GError *conifer_outlook_get_problem (ConiferOutlook *self);
/* The latest setup for which the images were looked at: it has the measured values' confidence, and all
 * warnings. It may have no geometry. Until there is one, the plain setup. */
const ConiferSetup *conifer_outlook_get_diagnosis (ConiferOutlook *self);

/* Replaces an "auto" centre, tilt and direction with the values found. Each would otherwise be sought again
 * for every trial value of the other. */
void conifer_outlook_fix_axis (ConiferOutlook *self, ConiferSettings *settings);

/* Hears which prior a run's search chose, from the settings that it used; they may be NULL. */
void conifer_outlook_note_prior (ConiferOutlook *self, const ConiferSettings *used);
/* Replaces an "auto" prior with that one, so that a number for the strength adjusts the picture on show. */
void conifer_outlook_fix_prior (ConiferOutlook *self, ConiferSettings *settings);

/* Whether the setup and the problem are those of the latest settings. */
gboolean conifer_outlook_is_settled (ConiferOutlook *self);
/* Whether the images are being looked at, or are about to be. */
gboolean conifer_outlook_is_examining (ConiferOutlook *self);
