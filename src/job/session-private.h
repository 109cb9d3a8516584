/* A session's insides, for the files that make it up. */
#pragma once

#include "engine/engine.h"
#include "job/frames.h"
#include "job/memo.h"
#include "job/session.h"
#include "job/trajectory.h"

typedef struct ConiferTrialRig ConiferTrialRig;

struct ConiferSession {
  ConiferSessionInfo info;
  ConiferStoredScan stored;
  ConiferScan *scan; /* at most one of these two is set */
  ConiferSimulation *simulation;
  ConiferFrameStore *frames;
  char *input, *name, *flats, *darks;
  ConiferSettings *scanner;
  GPtrArray *warnings;   /* of translated sentences */
  size_t host_cap_bytes; /* 0: none */

  /* What has been measured, by the settings that it depends on. */
  ConiferMemo *preparations, *axes, *diagnoses, *trials;
  ConiferTrialRig *trial_rig; /* atomic; NULL while a trial uses it */
};

/* Gives back what trial slices keep on the devices. */
void conifer_session_free_devices (ConiferSession *session);

/* The scanner's values under the user's, with the lists read and the geometry's defaults filled in. */
ConiferSettings *conifer_session_merge (ConiferSession *session, const ConiferSettings *settings,
                                        ConiferTrajectory *trajectory, GError **error);

/* Fails with the reason where there are no images. */
gboolean conifer_session_check_images (ConiferSession *session, GError **error);

/* Whether it is a scan of floats without flats, whose files do not say if they hold counts. */
gboolean conifer_session_has_bare_floats (const ConiferSession *session);
