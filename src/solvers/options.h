/* What to solve and how: plain values, checked without an engine. Any thread. */
#pragma once

#include "geometry/geometry.h"

typedef enum {
  CONIFER_METHOD_FDK,
  CONIFER_METHOD_GRADIENT,
  CONIFER_METHOD_CG,
  CONIFER_METHOD_SIRT,
  CONIFER_METHOD_OS_SART,
  CONIFER_METHOD_MLEM,
  CONIFER_METHOD_MBIR,
} ConiferMethod;

/* Each prior: its constant, the word that users type, and the NAME of its conifer_NAME_prior in priors/. */
#define CONIFER_PRIORS(X)                                                                                    \
  X (NONE, "none", no)                                                                                       \
  X (QUADRATIC, "quadratic", quadratic)                                                                      \
  X (HUBER, "huber", huber)                                                                                  \
  X (TV, "tv", tv)                                                                                           \
  X (DIRECTIONAL, "directional", directional)

#define CONIFER_PRIOR_CONSTANT(NAME, word, name) CONIFER_PRIOR_##NAME,
typedef enum { CONIFER_PRIORS (CONIFER_PRIOR_CONSTANT) CONIFER_N_PRIORS } ConiferPrior;

typedef struct ConiferPriorClass ConiferPriorClass;
typedef struct ConiferKernel ConiferKernel;
typedef struct ConiferOperator ConiferOperator;
typedef struct ConiferUnknowns ConiferUnknowns;

typedef enum {
  CONIFER_WINDOW_RAM_LAK,
  CONIFER_WINDOW_SHEPP_LOGAN,
  CONIFER_WINDOW_COSINE,
  CONIFER_WINDOW_HAMMING,
  CONIFER_WINDOW_HANN,
} ConiferFilterWindow;

/* Of `detector-blur`, in pixels. Its cost grows with the square. */
#define CONIFER_WIDEST_DETECTOR_BLUR 16

typedef enum { CONIFER_START_FDK, CONIFER_START_ZERO } ConiferStart;

/* How the sample outside the volume is modelled. Coarse and ends both have end slabs where it runs on above
 * or below; ends has no coarse grid. Auto takes what the scan needs. */
typedef enum {
  CONIFER_OUTSIDE_AUTO,
  CONIFER_OUTSIDE_COARSE,
  CONIFER_OUTSIDE_ENDS,
  CONIFER_OUTSIDE_NONE
} ConiferOutside;

/* Whether the model includes the scanner's flaws. Auto takes those that the scan shows. */
typedef enum { CONIFER_SCANNER_OFF, CONIFER_SCANNER_AUTO, CONIFER_SCANNER_ON } ConiferScannerUse;

/* The names that users type, in the order of the enumerations, each list ending in NULL. */
extern const char *const conifer_method_names[];
extern const char *const conifer_prior_names[];
extern const char *const conifer_prior_words[]; /* the same, and "auto" at CONIFER_N_PRIORS */
extern const char *const conifer_filter_window_names[];
extern const char *const conifer_start_names[];
extern const char *const conifer_outside_names[];
extern const char *const conifer_scanner_use_names[];

/* Each member's comment starts with the key of its setting. */
typedef struct {
  ConiferMethod method;       /* method */
  ConiferFilterWindow filter; /* filter: for the method fdk */
  ConiferPrior prior;         /* prior */
  double strength;            /* strength: scale-free, 0 or more */
  gboolean auto_strength;     /* strength auto: the next step first searches for the strength */
  gboolean auto_prior;        /* under mbir, that search replaces `prior` too, unless there is an own prior */
  double recalled_strength;   /* above 0: that search's answer, known from an earlier run */
  ConiferPrior recalled_prior; /* likewise, unless it is none */
  gboolean searches_as_0_1;    /* search 0.1.0: stored projects hold "auto", and must give their old volume */
  gboolean stops_in_noise;     /* mbir ends once the picture's noise would hide what is left to gain */
  double lambda;               /* lambda: the raw multiplier; negative takes it from the strength */
  double huber_threshold;      /* huber-threshold: in multiples of the one taken from the noise; above 0 */
  gboolean non_negative;       /* non-negative */
  int subsets;                 /* subsets: for os-sart, mlem and mbir; 0 chooses */
  ConiferStart start;          /* start: fdk becomes zero where FDK does not apply */
  ConiferOutside outside;      /* outside: for the iterative methods */
  ConiferScannerUse scanner;   /* scanner-model: off here, whatever the setting's default */
  double detector_blur; /* detector-blur: a Gaussian's standard deviation, in the pixels in use; 0 for none */

  /* A caller's own parts, borrowed; each may be NULL. */
  const ConiferKernel *kernel; /* in place of the projector; see conifer_solver_options_deconvolve () */
  const ConiferPriorClass *own_prior;  /* in place of `prior` */
  const ConiferOperator *own_operator; /* on projections, at the end of the model's chain */
  const ConiferUnknowns *unknowns;
} ConiferSolverOptions;

/* The defaults, of which `prior` and `non_negative` depend on the method. */
ConiferSolverOptions conifer_solver_options_default (ConiferMethod method);

/* Makes them the options for data that are the volume convolved with this kernel, which they borrow. What
 * only a scan has is switched off. solvers/blur/excerpt.h says how to plan. */
void conifer_solver_options_deconvolve (ConiferSolverOptions *options, const ConiferKernel *kernel);

/* Refuses, as a setting error with the reason, a value out of range, a pairing that makes no sense, and the
 * method fdk on a scan that it cannot do. With a NULL geometry the last is not looked at. */
gboolean conifer_solver_options_check (const ConiferSolverOptions *options, const ConiferGeometry *geometry,
                                       GError **error);

/* Whether the method weights each ray by its photons, in a model that allows for the voxels' blur. */
gboolean conifer_solver_options_are_statistical (const ConiferSolverOptions *options);

/* Whether the method looks for the scanner's flaws. The others only model a wide sample's outside. */
gboolean conifer_solver_options_model_scanner (const ConiferSolverOptions *options);

/* NULL where the method takes it; else the translated reason. For greying out controls. */
const char *conifer_method_prior_obstacle (ConiferMethod method, ConiferPrior prior);
const char *conifer_method_non_negative_obstacle (ConiferMethod method);

typedef struct {
  int volumes, projections; /* the image and the measured projections included */
} ConiferArraysNeeded;

/* The most arrays alive at once under these options, for the memory plan. */
ConiferArraysNeeded conifer_solver_arrays_needed (const ConiferSolverOptions *options);
/* Fewer, if a search of the priors ends as it mostly does. */
ConiferArraysNeeded conifer_solver_arrays_likely (const ConiferSolverOptions *options);
/* About the share of the volume that the search tries things on. */
double conifer_search_share (const ConiferGeometry *geometry, const ConiferGrid *grid);
/* About what the search for the strength costs, in iterations on the whole volume. */
double conifer_search_iterations (const ConiferSolverOptions *options, const ConiferGeometry *geometry,
                                  const ConiferGrid *grid);
/* The most arrays over every method and prior: what a run that can be steered anywhere needs. */
ConiferArraysNeeded conifer_solver_arrays_needed_by_any (void);
