/* Everything that a run would use: the complete settings, the geometry, the grid and the plan. */
#pragma once

#include "engine/plan.h"
#include "prepare/preparation.h"
#include "settings/found.h"

typedef struct {
  char *message;    /* translated */
  const char *key;  /* the name of the setting that helps, or NULL */
  const char *name; /* of the fault, for scripts, where the diagnosis found it; else NULL */
  char *value;      /* a text to try for that setting, or NULL */
  char *earlier;    /* of a finding: the text that undoes it */
} ConiferWarning;

/* What a run would use. Not changed once it is returned. */
typedef struct {
  ConiferSettings *settings; /* complete: every value as used, with its origin */
  ConiferGeometry *geometry; /* after binning, cropping and leaving views out */
  ConiferGrid grid;
  /* NULL, or of double: the columns and rows by which each view in use was found to have moved. */
  GBytes *shifts;
  GArray *warnings; /* of ConiferWarning */
  /* Of ConiferWarning, by rank: what the self-check changed, and to which value. */
  GArray *findings;
  guint64 repaired_pixels;                   /* known once a run has read the scan */
  double centre_confidence, tilt_confidence; /* from 0 to 1, where the value was measured */

  char *plan_text;          /* translated: where the arrays go, or why they do not fit */
  gboolean fits;            /* if not, a run fails with plan_text */
  size_t device_bytes;      /* planned, on the fullest device */
  size_t host_bytes;        /* planned */
  double seconds_estimated; /* of the whole run; rough */

  /* For the layers up to `run`. */
  /* For each value that was sought in the scan: whether it was found, or a stand-in was assumed. */
  gboolean sought[CONIFER_N_KEYS], assumed[CONIFER_N_KEYS];
  /* By the self-check, before the views were aligned: how much of their change it predicted, whether that is
   * little enough to look for movement, and whether it is too little to go on. */
  double explained;
  gboolean may_have_moved, is_in_doubt;
  GError *stayed_refusal;     /* NULL, or the self-check's, which stands unless aligning explains the scan */
  gboolean is_axis_unchecked; /* it looked, and no opposite rays showed the axis */
  ConiferPlan *plan;          /* NULL unless it fits */
  gboolean plans_for_likely_prior; /* and has no room for every one that a search may choose */
  size_t preview_bytes;            /* what the plan sets aside for previews on the first device */
  ConiferPreparation *preparation; /* NULL after CONIFER_RESOLVE_QUICK; reads from the dataset */
} ConiferSetup;

ConiferSetup *conifer_setup_ref (const ConiferSetup *setup);
void conifer_setup_unref (ConiferSetup *setup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferSetup, conifer_setup_unref)

/* Translates a setting's unit. Where the scan gave no pixel size, "mm" becomes "pixels" and "1/mm" "1/pixel".
 */
const char *conifer_setup_unit_label (const ConiferSetup *setup, const char *unit);

/* The rest are for making one. */

/* With complete settings that it takes over, and nothing else. */
ConiferSetup *conifer_setup_new (ConiferSettings *settings);
/* A copy with other settings, which it takes over. */
ConiferSetup *conifer_setup_derive (const ConiferSetup *setup, ConiferSettings *settings);
/* The key may be NULL. */
void conifer_setup_warn (ConiferSetup *setup, const char *key, const char *format, ...) G_GNUC_PRINTF (3, 4);
/* The same with a value to try for that setting. The name of the fault may be NULL. */
void conifer_setup_advise (ConiferSetup *setup, const char *fault, const char *key, const char *value,
                           const char *format, ...) G_GNUC_PRINTF (5, 6);

/* As the first warning. Movement that was found explained nothing, and is no longer listed. */
void conifer_setup_foretell_refusal (ConiferSetup *setup, const GError *refusal);
/* Whether a run would be refused by the self-check. The first warning then says why. */
gboolean conifer_setup_will_be_refused (const ConiferSetup *setup);

/* The first about that setting, or NULL. */
const ConiferWarning *conifer_setup_find_warning (const ConiferSetup *setup, const char *key);

/* Copies it. */
void conifer_setup_add_finding (ConiferSetup *setup, const ConiferWarning *finding);

/* Uses a value that an earlier run found, or warns that it was only assumed. */
void conifer_setup_take_found (ConiferSetup *setup, const ConiferFound *found);
