/* Every setting, declared once. The flags, --help, the project file, the report, the window's rows and the
 * reference page all come from the table behind conifer_setting_info ().
 *
 * A ConiferSettings is a plain value: copy it to hand it to another thread. */
#pragma once

#include <glib.h>

/* In the order in which they are shown. The numbers are never stored; the names are. */
typedef enum {
  CONIFER_KEY_SELF_CHECK,
  CONIFER_KEY_LAYOUT,
  CONIFER_KEY_VALUES,
  CONIFER_KEY_FLAT,
  CONIFER_KEY_DARK,
  CONIFER_KEY_REFERENCES,
  CONIFER_KEY_SKIP_FLATS,
  CONIFER_KEY_FLAT_EXPOSURE,
  CONIFER_KEY_WHITE_LEVEL,
  CONIFER_KEY_DARK_LEVEL,
  CONIFER_KEY_BIN,
  CONIFER_KEY_CROP,
  CONIFER_KEY_FLIP,
  CONIFER_KEY_TURN,
  CONIFER_KEY_VIEW_STRIDE,
  CONIFER_KEY_SKIP_VIEWS,
  CONIFER_KEY_RAW_SIZE,
  CONIFER_KEY_RAW_TYPE,
  CONIFER_KEY_RAW_HEADER,
  CONIFER_KEY_READING,

  CONIFER_KEY_BEAM,
  CONIFER_KEY_SOURCE_AXIS,
  CONIFER_KEY_SOURCE_DETECTOR,
  CONIFER_KEY_PIXEL,
  CONIFER_KEY_DETECTOR_SHAPE,
  CONIFER_KEY_ANGLE_START,
  CONIFER_KEY_ANGLE_STEP,
  CONIFER_KEY_ANGLES,
  CONIFER_KEY_ANGLES_COLUMN,
  CONIFER_KEY_HELIX_PITCH,
  CONIFER_KEY_LAMINOGRAPHY,
  CONIFER_KEY_CENTRE,
  CONIFER_KEY_CENTRE_ROW,
  CONIFER_KEY_TILT,
  CONIFER_KEY_DIRECTION,
  CONIFER_KEY_SHIFTS,
  CONIFER_KEY_VECTORS,

  CONIFER_KEY_RINGS,
  CONIFER_KEY_BEAM_HARDENING,
  CONIFER_KEY_DRIFT,
  CONIFER_KEY_AIR_REGION,
  CONIFER_KEY_SHADING,
  CONIFER_KEY_DEAD_PIXELS,
  CONIFER_KEY_DEAD_COLUMNS,
  CONIFER_KEY_DEAD_ROWS,
  CONIFER_KEY_ZINGERS,
  CONIFER_KEY_DELTA_BETA,
  CONIFER_KEY_ENERGY,
  CONIFER_KEY_PROPAGATION,

  CONIFER_KEY_SIZE,
  CONIFER_KEY_VOXEL,
  CONIFER_KEY_VOLUME_CENTRE,
  CONIFER_KEY_OUTSIDE,

  CONIFER_KEY_METHOD,
  CONIFER_KEY_FILTER,
  CONIFER_KEY_PRIOR,
  CONIFER_KEY_STRENGTH,
  CONIFER_KEY_LAMBDA,
  CONIFER_KEY_HUBER_THRESHOLD,
  CONIFER_KEY_NON_NEGATIVE,
  CONIFER_KEY_SCANNER_MODEL,
  CONIFER_KEY_DETECTOR_BLUR,
  CONIFER_KEY_ITERATIONS,
  CONIFER_KEY_SUBSETS,
  CONIFER_KEY_START,
  CONIFER_KEY_SEARCH,

  CONIFER_KEY_PROJECTOR,
  CONIFER_KEY_INTERPOLATION,
  CONIFER_KEY_PRECISION,
  CONIFER_KEY_DEVICES,
  CONIFER_KEY_MEMORY,
  CONIFER_KEY_HOST_MEMORY,
  CONIFER_KEY_SCRATCH,
  CONIFER_KEY_CHECKPOINT,
  CONIFER_KEY_CHECKPOINT_SECONDS,

  CONIFER_KEY_OUTPUT_TYPE,
  CONIFER_KEY_GREY_RANGE,

  CONIFER_KEY_PHANTOM,
  CONIFER_KEY_DETECTOR,
  CONIFER_KEY_VIEWS,
  CONIFER_KEY_PHOTONS,
  CONIFER_KEY_SEED,
  CONIFER_N_KEYS
} ConiferKey;

typedef enum {
  CONIFER_GROUP_SCAN,
  CONIFER_GROUP_GEOMETRY,
  CONIFER_GROUP_CORRECTIONS,
  CONIFER_GROUP_VOLUME,
  CONIFER_GROUP_METHOD,
  CONIFER_GROUP_COMPUTING,
  CONIFER_GROUP_OUTPUT,
  CONIFER_GROUP_SIMULATION, /* matters only to a simulated scan */
  CONIFER_N_GROUPS
} ConiferGroup;

#define CONIFER_GROUP_BIT(group) (1U << (group))

typedef enum {
  CONIFER_SETTING_CHOICE,  /* one of `words` */
  CONIFER_SETTING_INTEGER, /* min_count or max_count whole numbers, with commas between; or one of `words` */
  CONIFER_SETTING_NUMBER,  /* the same, with fractions */
  CONIFER_SETTING_BYTES,   /* "512M" */
  CONIFER_SETTING_PATH,    /* a file or folder, kept absolute; several, with commas, if max_count > 1 */
  CONIFER_SETTING_TEXT,
} ConiferSettingType;

/* What an edit makes stale. Each level includes those before it. */
typedef enum {
  CONIFER_STALE_NOTHING,
  CONIFER_STALE_STEP,        /* a run takes the edit at its next iteration, from the current image */
  CONIFER_STALE_SOLVER,      /* a run starts again */
  CONIFER_STALE_PROJECTIONS, /* and the corrected projections change */
  CONIFER_STALE_SCAN,        /* the dataset must be opened again */
} ConiferStale;

/* A later origin overrides an earlier one, except that a measured value replaces a typed "auto". */
typedef enum {
  CONIFER_ORIGIN_DEFAULT,
  CONIFER_ORIGIN_SCANNER,
  CONIFER_ORIGIN_MEASURED,
  CONIFER_ORIGIN_PROJECT,
  CONIFER_ORIGIN_TYPED,
} ConiferOrigin;

#define CONIFER_SETTING_MAX_NUMBERS 4

typedef struct {
  const char *name; /* the flag without its dashes, and the key in files */
  ConiferGroup group;
  ConiferSettingType type;
  ConiferStale stale;
  /* All four are untranslated: pass them through gettext. The last two may be NULL. */
  const char *label, *tooltip, *unit;
  const char *default_hint; /* in words, where the default depends on the scan: "the middle" */
  const char *default_text; /* NULL where it depends on the scan, or there is none */
  const char *const *words; /* NULL, or ending in NULL: the choices, or what may stand for a number */
  const char *placeholder;  /* for --help: "NX,NY,NZ" */
  int min_count, max_count;
  double minimum, maximum; /* inclusive */
  gboolean advanced;
} ConiferSettingInfo;

const ConiferSettingInfo *conifer_setting_info (ConiferKey key);
gboolean conifer_setting_find (const char *name, ConiferKey *key);
/* What the key takes, such as "COLUMN|auto". To be freed. */
char *conifer_setting_syntax (ConiferKey key);
/* These three are translated. */
const char *conifer_setting_word_label (const char *word);
const char *conifer_group_label (ConiferGroup group);
const char *conifer_origin_label (ConiferOrigin origin);
/* As stored in JSON: "default", "scanner", "measured", "project", "typed". */
const char *conifer_origin_name (ConiferOrigin origin);

typedef struct ConiferSettings ConiferSettings;

/* With every key at its default. */
ConiferSettings *conifer_settings_new (void);
ConiferSettings *conifer_settings_copy (const ConiferSettings *settings);
void conifer_settings_free (ConiferSettings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferSettings, conifer_settings_free)

/* Gives these settings and their copies a project's defaults in place of today's. The table, which must not
 * change afterwards, has texts by "NAME" or by "METHOD.NAME"; a key that it lacks has no fixed default. */
void conifer_settings_set_defaults (ConiferSettings *settings, GHashTable *defaults);

/* Parses text in the C locale. Empty text resets the key. A relative path starts at the current folder.
 * A refusal is a CONIFER_SETTING_ERROR and leaves the old value. */
gboolean conifer_settings_set (ConiferSettings *settings, ConiferKey key, const char *text,
                               ConiferOrigin origin, GError **error);
gboolean conifer_settings_set_numbers (ConiferSettings *settings, ConiferKey key, const double *numbers,
                                       int count, ConiferOrigin origin, GError **error);
/* Takes the settings' flags out of the arguments, as CONIFER_ORIGIN_TYPED, and leaves the rest in order. */
gboolean conifer_settings_take_flags (ConiferSettings *settings, int *argc, char **argv, GError **error);
void conifer_settings_reset (ConiferSettings *settings, ConiferKey key);
/* Copies one value with its origin. */
void conifer_settings_assign (ConiferSettings *settings, const ConiferSettings *from, ConiferKey key);
/* Copies every value of `over` that is not a default, and its project's defaults if it has any. */
void conifer_settings_overlay (ConiferSettings *settings, const ConiferSettings *over);

/* The value in its shortest form that parses back to itself, valid until the key is next set. NULL when the
 * key has no value. */
const char *conifer_settings_text (const ConiferSettings *settings, ConiferKey key);
ConiferOrigin conifer_settings_origin (const ConiferSettings *settings, ConiferKey key);
/* Whether the value is this word, such as "auto" or "mbir". */
gboolean conifer_settings_is (const ConiferSettings *settings, ConiferKey key, const char *word);
/* The index of the value in the key's `words`, or -1. */
int conifer_settings_choice (const ConiferSettings *settings, ConiferKey key);
/* Fills up to max_count numbers and returns how many the value has: 0 for a word or no value. */
int conifer_settings_numbers (const ConiferSettings *settings, ConiferKey key, double *numbers);
/* The first number, or `otherwise`. */
double conifer_settings_number (const ConiferSettings *settings, ConiferKey key, double otherwise);
/* What was given; else the fixed default under this method; else `otherwise`. Both pass over a value of
 * CONIFER_ORIGIN_DEFAULT that was filled in. */
int conifer_settings_choice_or (const ConiferSettings *settings, ConiferKey key, int otherwise);
double conifer_settings_number_or (const ConiferSettings *settings, ConiferKey key, double otherwise);

/* Whether the values differ, whatever their origins. */
gboolean conifer_settings_differ (const ConiferSettings *a, const ConiferSettings *b, ConiferKey key);
/* The most that going from a to b makes stale. */
ConiferStale conifer_settings_stale (const ConiferSettings *a, const ConiferSettings *b);

/* Whether the key has any effect under these settings: `prior` has none under FDK, for example. */
gboolean conifer_settings_applies (const ConiferSettings *settings, ConiferKey key);
