/* What the benchmark can time. The voxel is 1 mm throughout. */
#pragma once

#include "geometry/geometry.h"

typedef enum {
  CONIFER_BENCH_OPERATORS, /* one projection each way */
  CONIFER_BENCH_FDK,       /* with the data in place */
  CONIFER_BENCH_GRADIENT,  /* one iteration */
  CONIFER_BENCH_SIRT,      /* 50 iterations */
  CONIFER_BENCH_MBIR,      /* to within 1 % of its converged image */
  CONIFER_BENCH_FILES,     /* FDK from 16-bit TIFFs to a written volume */
  CONIFER_BENCH_LIVE,      /* `gradient` iterations, each handed to a viewer */
  CONIFER_BENCH_RECENTRE,  /* one FDK slice again */
  CONIFER_BENCH_ANALYSIS,  /* labelling, then meshing */
  CONIFER_BENCH_FOAM,      /* mbir with its defaults, from 16-bit TIFFs of a foam to a written volume */
} ConiferBenchWork;

/* As stored in JSON. */
extern const char *const conifer_bench_work_names[];

/* A scan in multiples of N. Zero means the standard case's value. */
typedef struct {
  ConiferBeam beam;
  double width, height;        /* of the volume: 1 */
  double columns, rows, views; /* 1 */
  double source_axis;          /* 3; the detector is as far again */
  int slices;                  /* a fixed count, for a thin volume and as thin a detector */
  int view_step;               /* 1 */
  double arc_deg;              /* a whole turn, or half of one in parallel beam */
  double tilt_deg, elevation_deg;
} ConiferBenchShape;

typedef struct {
  const char *name;
  const char *summary; /* untranslated */
  ConiferBenchWork work;
  int size; /* N on a card with room */
  ConiferBenchShape shape;
  /* Defaults for the flags; NULL or 0 for the usual ones. */
  const char *projector, *precision, *memory, *host_memory;
  int logical_devices;
} ConiferBenchCase;

/* NULL past the last. */
const ConiferBenchCase *conifer_bench_case_at (size_t index);
/* NULL for an unknown name. */
const ConiferBenchCase *conifer_bench_case_find (const char *name);

/* A shape at one size. */
typedef struct {
  ConiferOrbit orbit;
  ConiferGrid grid;
  int views, view_step;
  double angle_step_deg, elevation_deg;
} ConiferBenchScan;

ConiferBenchScan conifer_bench_scan (const ConiferBenchShape *shape, int size);
ConiferGeometry *conifer_bench_scan_geometry (const ConiferBenchScan *scan);
/* Voxels times the views in use. */
double conifer_bench_scan_updates (const ConiferBenchScan *scan);
