/* A scene's scan as 16-bit TIFFs in a temporary folder. For the main thread. */
#pragma once

#include "cli/bench/scene.h"
#include "settings/project.h"

typedef struct {
  char *path;
  char *output;            /* a name for the volume, inside it */
  ConiferProject *project; /* reconstructs the scan by FDK, on the scene's devices */
} ConiferBenchFolder;

ConiferBenchFolder *conifer_bench_folder_new (const ConiferBenchScene *scene, GError **error);
/* Deletes the folder too. */
void conifer_bench_folder_free (ConiferBenchFolder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferBenchFolder, conifer_bench_folder_free)

/* How long it takes just to decode the scan, and just to write a volume. */
gboolean conifer_bench_folder_time_stages (const ConiferBenchFolder *folder, const ConiferBenchScene *scene,
                                           double *read_seconds, double *write_seconds, GError **error);
