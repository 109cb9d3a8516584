/* The devices and the memory plan for a setup, in figures and in words. */
#pragma once

#include "engine/engine.h"
#include "setup/setup.h"

/* What the setup is for, which decides its memory plan. */
typedef struct {
  gboolean steerable;            /* plan for any method and for previews, if that costs no speed */
  const GArray *edits;           /* may be NULL: the ConiferEdit that will be replayed */
  ConiferNeeds needs;            /* if it has volumes: plan for this, not for the method */
  ConiferCluster *cluster;       /* may be NULL */
  const GArray *earlier_devices; /* may be NULL: as a checkpoint found them, so as to repeat its plan */
  gboolean must_fit;             /* else a job too large only clears `fits` */
  gboolean one_device;           /* the fastest of those chosen */
  gboolean may_plan_again;       /* the caller would, should the likely arrays not be enough */
} ConiferPurpose;

/* Adds the plan to a setup that has its geometry and grid. */
gboolean conifer_setup_plan (ConiferSetup *setup, const ConiferPurpose *purpose, GError **error);

/* For the setup's plan, and with its scratch folder. */
ConiferEngine *conifer_setup_make_engine (const ConiferSetup *setup, ConiferEngineOptions options,
                                          GError **error);
