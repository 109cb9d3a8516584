/* Making a ConiferSetup. It may be changed until it is shared. */
#pragma once

#include "engine/engine.h"
#include "job/session.h"

/* What the setup is for, which decides its memory plan. */
typedef struct {
  ConiferResolve depth;
  gboolean steerable;            /* plan for any method and for previews, if that costs no speed */
  const GArray *edits;           /* may be NULL: the ConiferEdit that will be replayed */
  ConiferNeeds needs;            /* if it has volumes: plan for this, not for the method */
  ConiferCluster *cluster;       /* may be NULL */
  const GArray *earlier_devices; /* may be NULL: as a checkpoint found them, so as to repeat its plan */
  gboolean must_fit;             /* else a job too large only clears `fits` */
  gboolean one_device;           /* the fastest of those chosen */
} ConiferPurpose;

/* With complete settings that it takes over, and nothing else. */
ConiferSetup *conifer_setup_new (ConiferSettings *settings);
/* A copy with other settings, which it takes over. */
ConiferSetup *conifer_setup_derive (const ConiferSetup *setup, ConiferSettings *settings);
/* The key may be NULL. */
void conifer_setup_warn (ConiferSetup *setup, const char *key, const char *format, ...) G_GNUC_PRINTF (3, 4);
/* The same with a value to try for that setting. The name of the fault may be NULL. */
void conifer_setup_advise (ConiferSetup *setup, const char *fault, const char *key, const char *value,
                           const char *format, ...) G_GNUC_PRINTF (5, 6);

/* Uses a value that an earlier run found, or warns that it was only assumed. */
void conifer_setup_take_found (ConiferSetup *setup, const ConiferFound *found);

/* Everything but the plan. */
ConiferSetup *conifer_setup_describe (ConiferSession *session, const ConiferSettings *settings,
                                      ConiferResolve depth, const ConiferMonitor *monitor, GError **error);
/* Adds the plan to a setup that has its geometry and grid. */
gboolean conifer_setup_plan (ConiferSetup *setup, const ConiferPurpose *purpose, GError **error);
/* Both. */
ConiferSetup *conifer_setup_resolve (ConiferSession *session, const ConiferSettings *settings,
                                     const ConiferPurpose *purpose, const ConiferMonitor *monitor,
                                     GError **error);

/* For the setup's plan, and with its scratch folder. */
ConiferEngine *conifer_setup_make_engine (const ConiferSetup *setup, ConiferEngineOptions options,
                                          GError **error);
