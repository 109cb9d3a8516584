/* One case made ready: its scan, its phantom and where it runs. For the main thread. */
#pragma once

#include "cli/bench/cases.h"
#include "engine/array.h"
#include "phantom/phantom.h"
#include "settings/settings.h"

typedef struct {
  int size;    /* N; 0 chooses */
  int repeats; /* timed runs after the checked one; negative chooses */
  char *devices, *projector, *interpolation, *precision, *memory, *host_memory; /* NULL: the case's own */
  GCancellable *cancellable;
} ConiferBenchOptions;

typedef struct {
  const ConiferBenchCase *spec;
  int size, repeats;
  GCancellable *cancellable;
  ConiferSettings *settings; /* the computing ones, all of them given */
  GArray *devices;           /* of ConiferDeviceInfo */
  ConiferBenchScan scan;
  ConiferGeometry *geometry;
  ConiferPhantom *phantom;
} ConiferBenchScene;

ConiferBenchScene *conifer_bench_scene_new (const ConiferBenchCase *spec, const ConiferBenchOptions *options,
                                            GError **error);
void conifer_bench_scene_free (ConiferBenchScene *scene);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferBenchScene, conifer_bench_scene_free)

ConiferEngine *conifer_bench_scene_engine (const ConiferBenchScene *scene, ConiferNeeds needs,
                                           GError **error);

/* The phantom's voxels. */
ConiferArray *conifer_bench_scene_volume (const ConiferBenchScene *scene, ConiferEngine *engine,
                                          GError **error);
/* Its exact line integrals, with the noise of this many photons a pixel unless that is 0. */
ConiferArray *conifer_bench_scene_projections (const ConiferBenchScene *scene, ConiferEngine *engine,
                                               double photons, GError **error);
