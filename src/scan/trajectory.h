/* From the geometry's settings, their files and the scanner's tables to the vectors of the stored frames. */
#pragma once

#include "io/scan.h"
#include "prepare/framing.h"
#include "settings/settings.h"

typedef struct {
  int columns, rows, n_views;
  const ConiferScan *scan;        /* NULL for a scan that is only imagined */
  const ConiferSettings *scanner; /* likewise */
} ConiferStoredScan;

/* Takes the size from `detector`, and from `views` or a list of angles or vectors. Without `otherwise`, they
 * must be given. */
gboolean conifer_stored_scan_imagine (ConiferStoredScan *stored, const ConiferSettings *settings,
                                      const ConiferStoredScan *otherwise, GError **error);

typedef struct {
  ConiferStoredScan stored;
  ConiferFraming framing; /* owns its skipped views */
  GArray *angles_deg;     /* of double, as given: before any reversal */
  GArray *shifts;         /* NULL, or of double: columns and rows for each view */
  GArray *vectors;        /* NULL, or of ConiferView: they replace the orbit */
  gboolean vectors_given; /* by the user, and to be taken exactly as they are */
  ConiferOrbit usual; /* only its centre and tilt: those of the scanner's vectors, else the middle, upright */
  GPtrArray *warnings; /* of translated sentences */
} ConiferTrajectory;

/* Reads the lists, and adds the geometry's defaults to `settings`. Clear the trajectory even on failure. */
gboolean conifer_trajectory_read (ConiferTrajectory *trajectory, const ConiferStoredScan *stored,
                                  ConiferSettings *settings, GError **error);
void conifer_trajectory_clear (ConiferTrajectory *trajectory);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ConiferTrajectory, conifer_trajectory_clear)

/* Fails, naming it, if a distance or the pitch is missing. */
gboolean conifer_trajectory_check_known (const ConiferTrajectory *trajectory, const ConiferSettings *settings,
                                         GError **error);
/* Where a value is "auto", its default stands in. */
ConiferOrbit conifer_trajectory_orbit (const ConiferTrajectory *trajectory, const ConiferSettings *settings);
/* The angles after any reversal, for g_free (). */
double *conifer_trajectory_angles (const ConiferTrajectory *trajectory, const ConiferSettings *settings);
/* Of the stored frames, a curved detector unrolled. Refuses what is missing or impossible. */
ConiferGeometry *conifer_trajectory_geometry (const ConiferTrajectory *trajectory,
                                              const ConiferSettings *settings, GError **error);

/* Private to trajectory*.c. */

ConiferGeometry *conifer_trajectory_copy_vectors (const ConiferTrajectory *trajectory, ConiferBeam beam);
/* Sets `vectors`, at the pitch of the settings, and `usual`. */
void conifer_trajectory_take_scanners_vectors (ConiferTrajectory *trajectory,
                                               const ConiferSettings *settings);
/* From `usual` to the centre and tilt of the settings, keeping how each view departs from the rest. */
void conifer_trajectory_move_scanners_axis (const ConiferTrajectory *trajectory,
                                            const ConiferSettings *settings, ConiferGeometry *geometry);
