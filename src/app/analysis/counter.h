/* Counts the pores or measures the walls of the scene's volume in the background, whenever the volume or the
 * choices change, and lays their colours over it. Main thread only.
 *
 * Signals: "changed" () when there is a new outcome or new choices, and "progress" (). */
#pragma once

#include "analysis/analysis.h"
#include "app/viewer/scene.h"

typedef enum { CONIFER_SUBJECT_NOTHING, CONIFER_SUBJECT_PIECES, CONIFER_SUBJECT_WALLS } ConiferSubject;

/* The latest count under one set of reconstruction settings. */
typedef struct {
  char *settings, *caption;
  size_t n_pieces;
  double porosity;
} ConiferPastCount;

#define CONIFER_TYPE_COUNTER (conifer_counter_get_type ())
G_DECLARE_FINAL_TYPE (ConiferCounter, conifer_counter, CONIFER, COUNTER, GObject)

/* For reading. */
struct _ConiferCounter {
  GObject parent_instance;
  ConiferScene *scene;
  ConiferSubject subject;
  gboolean tints; /* the slices show the threshold while the panel is open */

  ConiferCensus *census;
  ConiferThickness thickness;
  double threshold; /* in force; NaN until it is known */
  GArray *past;     /* of ConiferPastCount, under the present choices */
  char *failure;

  gboolean is_stopped;
  const char *stage; /* NULL while it is idle */
  double fraction;

  struct ConiferLatestTask *task;
  ConiferWorksheet asked; /* only its choices */
  gboolean has_been_opened;
};

#define CONIFER_PORES_PAGE "pores"

ConiferCounter *conifer_counter_new (ConiferScene *scene);

void conifer_counter_choose (ConiferCounter *self, ConiferSubject subject, ConiferCount count);
/* NaN for automatic. */
void conifer_counter_set_threshold (ConiferCounter *self, double threshold);
void conifer_counter_set_fewest_voxels (ConiferCounter *self, int fewest_voxels);
void conifer_counter_set_tints (ConiferCounter *self, gboolean tints);
/* It stays stopped, whatever the volume does, until it is started or a choice changes. */
void conifer_counter_set_stopped (ConiferCounter *self, gboolean stopped);

/* The diameter at the top of the colours' ramp. */
static inline double conifer_census_ramp_mm (const ConiferCensus *census) {
  return census->n_bins * census->bin_mm;
}
