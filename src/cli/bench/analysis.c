/* Labelling and meshing a ball full of pores, whose volumes are known. */
#include "analysis/census.h"
#include "analysis/surface.h"
#include "cli/bench/work.h"

#include <glib/gstdio.h>

enum { PORE_PITCH = 24, STL_START_BYTES = 84, STL_TRIANGLE_BYTES = 50 };

typedef struct {
  ConiferField field;
  ConiferMonitor monitor;
  size_t n_pores;
  double material_mm3, pores_mm3;
  ConiferCensus *census;
  char *path;
  double triangles;
} Part;

static double ball_mm3 (double radius_mm) {
  return 4 * G_PI / 3 * pow (radius_mm, 3);
}

/* Pores of 3 to 7 voxels' radius, each somewhere in its own cell of a lattice. */
static void fill (Part *part, ConiferResult *volume) {
  g_autoptr (ConiferPhantom) phantom = conifer_phantom_new ();
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  double radius_mm = 0.47 * volume->grid.size[0];
  int reach = (int) (radius_mm / PORE_PITCH), side = 2 * reach + 1;
  conifer_phantom_add_ball (phantom, (ConiferVec3){ 0 }, radius_mm, 1);
  for (int i = 0; i < side * side * side; i++) {
    const int cell[3] = { i % side - reach, i / side % side - reach, i / (side * side) - reach };
    double place[3], pore_mm = g_rand_double_range (random, 3, 7);
    for (int axis = 0; axis < 3; axis++)
      place[axis] = PORE_PITCH * cell[axis] + g_rand_double_range (random, -2, 2);
    ConiferVec3 centre_mm = { place[0], place[1], place[2] };
    if (conifer_vec3_length (centre_mm) + pore_mm + 4 > radius_mm)
      continue;
    conifer_phantom_add_ball (phantom, centre_mm, pore_mm, -1);
    part->n_pores++;
    part->pores_mm3 += ball_mm3 (pore_mm);
  }
  part->material_mm3 = ball_mm3 (radius_mm) - part->pores_mm3;
  conifer_phantom_voxelise (phantom, &volume->grid, 2, volume->voxels);
}

static gboolean label (void *data, GError **error) {
  Part *part = data;
  ConiferThreshold threshold;
  g_clear_pointer (&part->census, conifer_census_unref);
  if (conifer_threshold_find (&part->field, NAN, &threshold, &part->monitor, error))
    part->census =
        conifer_census_take (&part->field, &threshold, CONIFER_COUNT_PORES, 8, &part->monitor, error);
  return part->census != NULL;
}

static gboolean check_labels (void *data, ConiferBenchCheck *check, GError **error) {
  const Part *part = data;
  double porosity = part->pores_mm3 / (part->pores_mm3 + part->material_mm3);
  *check = (ConiferBenchCheck){
    part->census->n_pieces == part->n_pores ? fabs (part->census->porosity / porosity - 1) : 1, 0.01
  };
  return TRUE;
}

static gboolean remove_mesh (void *data, GError **error) {
  g_remove (((const Part *) data)->path);
  return TRUE;
}

static gboolean mesh (void *data, GError **error) {
  const Part *part = data;
  return conifer_surface_save (&part->field, 0.5, (ConiferDestination){ part->path }, &part->monitor, error);
}

/* The volume that the file's triangles enclose. */
static gboolean check_mesh (void *data, ConiferBenchCheck *check, GError **error) {
  Part *part = data;
  g_autoptr (GMappedFile) file = g_mapped_file_new (part->path, FALSE, error);
  if (!file)
    return FALSE;
  double volume_mm3 = 0;
  for (size_t at = STL_START_BYTES; at < g_mapped_file_get_length (file); at += STL_TRIANGLE_BYTES) {
    float p[4][3];
    memcpy (p, g_mapped_file_get_contents (file) + at, sizeof p);
    ConiferVec3 a = { p[1][0], p[1][1], p[1][2] }, b = { p[2][0], p[2][1], p[2][2] },
                c = { p[3][0], p[3][1], p[3][2] };
    volume_mm3 += conifer_vec3_dot (a, conifer_vec3_cross (b, c)) / 6;
    part->triangles++;
  }
  *check = (ConiferBenchCheck){ fabs (volume_mm3 / part->material_mm3 - 1), 0.01 };
  return TRUE;
}

gboolean conifer_bench_analysis (const ConiferBenchScene *scene, GArray *results, GError **error) {
  g_autoptr (ConiferResult) volume = conifer_result_new (&scene->scan.grid, error);
  g_autofree char *folder = volume ? g_dir_make_tmp ("conifer-bench-XXXXXX", error) : NULL;
  if (!folder)
    return FALSE;
  g_autofree char *path = g_build_filename (folder, "part.stl", NULL);
  Part part = { conifer_field_of_result (volume), { scene->cancellable }, .path = path };
  fill (&part, volume);
  const ConiferBenchTask tasks[] = { { .run = label, .check = check_labels, .data = &part },
                                     { remove_mesh, mesh, check_mesh, &part } };
  gboolean passed = TRUE;
  for (int i = 0; i < 2 && passed; i++) {
    ConiferBenchResult result = { i ? "mesh" : "label", (double) conifer_grid_voxels (&volume->grid) };
    passed = conifer_bench_time (scene, &tasks[i], &result, error);
    g_clear_pointer (&part.census, conifer_census_unref);
    conifer_bench_result_add (&result, i ? "triangles" : "pores", i ? part.triangles : (double) part.n_pores);
    conifer_bench_result_add (&result, "mib-beside-volume",
                              (result.host_peak_bytes - 4 * result.updates) / (1 << 20));
    if (passed)
      g_array_append_val (results, result);
  }
  g_remove (path);
  g_rmdir (folder);
  return passed;
}
