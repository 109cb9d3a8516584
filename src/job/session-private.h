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

  GArray *found;     /* of ConiferFound: by an earlier run, as its project tells */
  GStrv fingerprint; /* without the lists; NULL until it is needed */

  /* What has been measured, by the settings that it depends on. */
  ConiferMemo *preparations, *axes, *diagnoses, *trials;
  ConiferTrialRig *trial_rig; /* atomic; NULL while a trial uses it */
};

/* Gives back what trial slices keep on the devices. */
void conifer_session_free_devices (ConiferSession *session);

/* The scanner's values under the user's, with the lists read and the geometry's defaults filled in. */
ConiferSettings *conifer_session_merge (ConiferSession *session, const ConiferSettings *settings,
                                        ConiferTrajectory *trajectory, GError **error);

/* The scan's fingerprint without the lists, which the session owns; NULL where there are no files. */
GStrv conifer_session_fingerprint (ConiferSession *session);
/* Fails, naming the changes, if the scan is not as the project remembers it. */
gboolean conifer_session_check_unchanged (ConiferSession *session, const ConiferProject *project,
                                          GError **error);
/* What the session's project found for the key, if that holds under the user's settings; else NULL. */
const ConiferFound *conifer_session_recall (const ConiferSession *session, const ConiferSettings *chosen,
                                            ConiferKey key);

/* Fails with the reason where there are no images. */
gboolean conifer_session_check_images (ConiferSession *session, GError **error);

/* Whether it is a scan of floats without flats, whose files do not say if they hold counts. */
gboolean conifer_session_has_bare_floats (const ConiferSession *session);
