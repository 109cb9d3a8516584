/* An opened scan, and what a set of settings makes of it.
 *
 * A session is reference counted and may be used from several threads at once. Functions that take a monitor
 * read files or compute: call them off the main loop. The `settings` they take are the user's own (typed or
 * from a project); the scanner's values, measured values and defaults are filled in beneath them. */
#pragma once

#include "engine/plan.h"
#include "job/monitor.h"
#include "job/picture.h"
#include "job/project.h"
#include "prepare/preparation.h"

typedef struct ConiferSession ConiferSession;

/* The domain of the one error for which conifer_recipe_apply () is the cure. */
#define CONIFER_CHANGED_SCAN_ERROR (g_quark_from_static_string ("conifer-changed-scan-error"))

/* Reads the scanner's file and lists the images. Only the project's input and its CONIFER_STALE_SCAN
 * settings matter; when one of those changes, open a new session. Without an input, the scan is simulated.
 * A scan that no longer has the project's fingerprint is refused. The session remembers what the project
 * found, and uses it under any settings for which it still holds. */
ConiferSession *conifer_session_open (const ConiferProject *project, const ConiferMonitor *monitor,
                                      GError **error);
/* Copies the frames, which lie by view, then row, then column. */
ConiferSession *conifer_session_open_memory (const float *frames, int columns, int rows, int views,
                                             const ConiferProject *project, GError **error);
ConiferSession *conifer_session_ref (ConiferSession *session);
void conifer_session_unref (ConiferSession *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferSession, conifer_session_unref)

/* Keeps the frames in memory, if they fit, so that browsing, trials and runs do not go to the disk.
 * Everything works without it. */
gboolean conifer_session_load (ConiferSession *session, const ConiferMonitor *monitor, GError **error);

typedef struct {
  const char *input;         /* absolute; NULL when simulated */
  const char *name;          /* for a title; valid UTF-8 */
  const char *format;        /* not translated: "nikon", "images" ... */
  int columns, rows, views;  /* as stored */
  const char *flats, *darks; /* how many, and in which files; NULL for none */
  gboolean has_images;
  gboolean has_vectors;           /* the scanner recorded where each view lay, so the axis is known */
  const ConiferSettings *scanner; /* what the scanner's file says, as CONIFER_ORIGIN_SCANNER */
} ConiferSessionInfo;

const ConiferSessionInfo *conifer_session_info (const ConiferSession *session);

/* Fails if writing to the path would replace a file that the project reads. The session may be NULL. */
gboolean conifer_session_check_not_replaced (const ConiferSession *session, const ConiferProject *project,
                                             const char *path, GError **error);
/* Every file and folder that the check above looks after, for g_strfreev (). */
GStrv conifer_session_list_inputs (const ConiferSession *session, const ConiferProject *project);

typedef struct {
  char *message;    /* translated */
  const char *key;  /* the name of the setting that helps, or NULL */
  const char *name; /* of the fault, for scripts, where the diagnosis found it; else NULL */
  char *value;      /* a text to try for that setting, or NULL */
} ConiferWarning;

/* What a run would use. Not changed once it is returned. */
typedef struct {
  ConiferSettings *settings; /* complete: every value as used, with its origin */
  ConiferGeometry *geometry; /* after binning, cropping and leaving views out */
  ConiferGrid grid;
  GArray *warnings;                          /* of ConiferWarning */
  guint64 repaired_pixels;                   /* known once a run has read the scan */
  double centre_confidence, tilt_confidence; /* from 0 to 1, where the value was measured */

  char *plan_text;          /* translated: where the arrays go, or why they do not fit */
  gboolean fits;            /* if not, a run fails with plan_text */
  size_t device_bytes;      /* planned, on the fullest device */
  size_t host_bytes;        /* planned */
  double seconds_estimated; /* of the whole run; rough */

  /* For src/job. */
  /* For each value that was sought in the scan: whether it was found, or a stand-in was assumed. */
  gboolean sought[CONIFER_N_KEYS], assumed[CONIFER_N_KEYS];
  ConiferPlan *plan;               /* NULL unless it fits */
  size_t preview_bytes;            /* what the plan sets aside for previews on the first device */
  ConiferPreparation *preparation; /* NULL after CONIFER_RESOLVE_QUICK; reads from the session */
} ConiferSetup;

typedef enum {
  /* Reads no image: quick enough to call as the user types. An "auto" that has not been measured yet stays
   * "auto" in the settings, and its default stands in for it in the geometry. */
  CONIFER_RESOLVE_QUICK,
  CONIFER_RESOLVE_MEASURE,  /* measures each "auto"; the session remembers what it finds */
  CONIFER_RESOLVE_GLANCE,   /* also warns of the faults that show in a few frames of the scan */
  CONIFER_RESOLVE_DIAGNOSE, /* warns of all faults, reading a part of every frame */
  /* The same, but a missing distance, pitch or image size is only a warning. There is then no geometry. */
  CONIFER_RESOLVE_INSPECT,
} ConiferResolve;

/* A missing or impossible value is a CONIFER_SETTING_ERROR. */
ConiferSetup *conifer_session_resolve (ConiferSession *session, const ConiferSettings *settings,
                                       ConiferResolve depth, const ConiferMonitor *monitor, GError **error);
ConiferSetup *conifer_setup_ref (const ConiferSetup *setup);
void conifer_setup_unref (ConiferSetup *setup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferSetup, conifer_setup_unref)

/* Translates a setting's unit. Where the scan gave no pixel size, "mm" becomes "pixels" and "1/mm" "1/pixel".
 */
const char *conifer_setup_unit_label (const ConiferSetup *setup, const char *unit);

/* Adds the scan's fingerprint to a project of this scan, and what the setup (may be NULL) found under that
 * project's settings. It reads files, but after conifer_session_load () only the lists of angles and the
 * like.
 */
void conifer_session_record (ConiferSession *session, const ConiferSetup *setup, ConiferProject *project);

/* As much of ConiferSetup.settings as is known, even when resolving fails for want of a distance. Quick. */
ConiferSettings *conifer_session_complete (ConiferSession *session, const ConiferSettings *settings);

typedef enum {
  CONIFER_PIXELS_RAW,        /* as stored; the index counts stored views or rows; needs no settings */
  CONIFER_PIXELS_NORMALISED, /* line integrals, binned and cropped, without the optional corrections */
  CONIFER_PIXELS_CORRECTED,  /* as the solver gets them */
} ConiferPixels;

/* Neither needs the distances. Past CONIFER_PIXELS_RAW, indices count the views and rows in use. */
ConiferPicture *conifer_session_projection (ConiferSession *session, const ConiferSettings *settings,
                                            ConiferPixels kind, int view, const ConiferMonitor *monitor,
                                            GError **error);
ConiferPicture *conifer_session_sinogram (ConiferSession *session, const ConiferSettings *settings,
                                          ConiferPixels kind, int row, const ConiferMonitor *monitor,
                                          GError **error);

/* One FDK slice of the settings' grid (-1: the middle one), for dragging and sweeps. The session keeps the
 * rows it used, so another centre, tilt or filter costs only the reconstruction. */
ConiferPicture *conifer_session_trial_slice (ConiferSession *session, const ConiferSettings *settings,
                                             int slice, const ConiferMonitor *monitor, GError **error);
