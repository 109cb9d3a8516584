/* Vertices and triangles are first counted in the mask. That gives each its place in the file, so all threads
 * can write at once. The mask's margin closes the surface at the volume's faces. */
#include "analysis/surface.h"

#include "analysis/cube-cases.h"
#include "analysis/mask.h"
#include "analysis/progress.h"
#include "base/error.h"
#include "io/file-error.h"
#include "io/files.h"

#include <glib/gi18n-lib.h>

enum {
  LAYERS_A_TASK = 8,
  SPOOL_BYTES = 1 << 20,
  STL_HEADER_BYTES = 80,
  STL_TRIANGLE_BYTES = 50,
  PLY_VERTEX_BYTES = 12,
  PLY_TRIANGLE_BYTES = 13,
};

/* Keeps the vertices about a voxel apart, even as floats, so that no triangle collapses. */
static const double LEAST_SHARE = 1.0 / 128;

typedef struct {
  const ConiferField *field;
  float threshold;
  gboolean is_ply;
  ConiferMask mask;
  const ConiferCubeCase *cases;
  guint64 *first_vertices;  /* of each row's edges along each axis, and then their number */
  guint64 *first_triangles; /* of each layer of cubes, and then their number */
  ConiferAtomicFile *file;
  guint64 vertices_offset, triangles_offset;
} Mesher;

/* The edges that start in this word of a row, and pass through the surface. */
static guint64 crossings (const ConiferMask *mask, int row, int slice, int axis, int word) {
  const guint64 *bits = conifer_mask_row (mask, row, slice);
  return bits[word]
         ^ (axis == 0 ? conifer_bits_after (bits, word, mask->row_words, 1)
                      : conifer_mask_row (mask, row + (axis == 1), slice + (axis == 2))[word]);
}

/* The four rows that a row of cubes has its corners on. */
typedef struct {
  const guint64 *rows[4];
} Cubes;

static Cubes cubes_at (const ConiferMask *mask, int row, int slice) {
  return (Cubes){ { conifer_mask_row (mask, row, slice), conifer_mask_row (mask, row + 1, slice),
                    conifer_mask_row (mask, row, slice + 1), conifer_mask_row (mask, row + 1, slice + 1) } };
}

static guint64 cut_cubes (const Cubes *cubes, int word, int n_words) {
  guint64 any = 0, all = G_MAXUINT64;
  for (int i = 0; i < 4; i++) {
    guint64 left = cubes->rows[i][word], right = conifer_bits_after (cubes->rows[i], word, n_words, 1);
    any |= left | right;
    all &= left & right;
  }
  return any & ~all;
}

static unsigned corners_inside (const Cubes *cubes, int column) {
  unsigned inside = 0;
  for (int corner = 0; corner < 8; corner++)
    inside |= conifer_bit (cubes->rows[corner / 2], column + corner % 2) << corner;
  return inside;
}

static guint64 *first_vertex (const Mesher *mesher, int row, int slice, int axis) {
  return mesher->first_vertices + 3 * conifer_mask_row_index (&mesher->mask, row, slice) + axis;
}

static gboolean count_layer (size_t index, void *data, GError **error) {
  const Mesher *mesher = data;
  const ConiferMask *mask = &mesher->mask;
  int slice = (int) index;
  guint64 triangles = 0;
  for (int row = 0; row + 1 < mask->size[1]; row++) {
    Cubes cubes = cubes_at (mask, row, slice);
    for (int word = 0; word < mask->row_words; word++) {
      guint64 cut = cut_cubes (&cubes, word, mask->row_words);
      for (int axis = 0; cut && axis < 3; axis++)
        first_vertex (mesher, row, slice, axis)[1] +=
            (guint64) __builtin_popcountll (crossings (mask, row, slice, axis, word));
      while (cut)
        triangles += mesher->cases[corners_inside (&cubes, conifer_take_bit (&cut, word))].n_triangles;
    }
  }
  mesher->first_triangles[index + 1] = triangles;
  return TRUE;
}

/* Bytes on their way to consecutive places in the file. The first error stays. */
typedef struct {
  ConiferAtomicFile *file;
  guint64 offset;
  guint8 *bytes;
  size_t used;
  GError **error;
} Spool;

static void spool_flush (Spool *spool) {
  if (!*spool->error && spool->used > 0)
    conifer_atomic_file_write_at (spool->file, spool->offset, spool->bytes, spool->used, spool->error);
  spool->offset += spool->used;
  spool->used = 0;
}

static guint8 *spool_claim (Spool *spool, size_t n_bytes) {
  if (spool->used + n_bytes > SPOOL_BYTES)
    spool_flush (spool);
  spool->used += n_bytes;
  return spool->bytes + spool->used - n_bytes;
}

static void put_integer (guint8 *bytes, guint32 number) {
  number = GUINT32_TO_LE (number);
  memcpy (bytes, &number, sizeof number);
}

static void put_point (guint8 *bytes, ConiferVec3 point) {
  const float numbers[3] = { (float) point.x, (float) point.y, (float) point.z };
  guint32 bits[3];
  memcpy (bits, numbers, sizeof bits);
  for (size_t i = 0; i < 3; i++)
    put_integer (bytes + 4 * i, bits[i]);
}

typedef struct {
  const Mesher *mesher;
  int slice;              /* of the mask */
  const float *planes[2]; /* its values and the next one's; NULL in the margin */
  Spool vertices, triangles;
} Layer;

static float value_at (const Layer *layer, int column, int row, int plane) {
  const int *size = layer->mesher->field->grid.size;
  return layer->planes[plane] && column >= 1 && column <= size[0] && row >= 1 && row <= size[1]
             ? layer->planes[plane][(size_t) (row - 1) * (size_t) size[0] + (size_t) (column - 1)]
             : NAN;
}

static ConiferVec3 vertex_mm (const Layer *layer, int column, int row, int plane, int axis) {
  double from = value_at (layer, column, row, plane);
  double to = value_at (layer, column + (axis == 0), row + (axis == 1), plane + (axis == 2));
  double share = isfinite (to - from) ? (layer->mesher->threshold - from) / (to - from) : 0.5;
  double place[3] = { column - 1, row - 1, layer->slice + plane - 1 };
  place[axis] += CLAMP (share, LEAST_SHARE, 1 - LEAST_SHARE);
  return conifer_grid_voxel_mm (&layer->mesher->field->grid, place[0], place[1], place[2]);
}

static void write_stl_cube (Layer *layer, const ConiferCubeCase *cube, int column, int row) {
  for (int i = 0; i < cube->n_triangles; i++) {
    guint8 *bytes = spool_claim (&layer->triangles, STL_TRIANGLE_BYTES);
    ConiferVec3 points[3];
    for (size_t k = 0; k < 3; k++) {
      int edge = cube->edges[i][k], start = conifer_cube_edge_start (edge);
      points[k] = vertex_mm (layer, column + (start & 1), row + (start >> 1 & 1), start >> 2, edge / 4);
      put_point (bytes + 12 * (k + 1), points[k]);
    }
    put_point (bytes, conifer_vec3_unit (conifer_vec3_cross (conifer_vec3_sub (points[1], points[0]),
                                                             conifer_vec3_sub (points[2], points[0]))));
    bytes[48] = bytes[49] = 0;
  }
}

/* `numbers` holds, for the edges on the cube's near side, the number of the next vertex in their rows. An
 * edge on its far side is the next cube's near one. */
static void write_ply_cube (Layer *layer, unsigned inside, guint32 numbers[12]) {
  guint32 vertices[12];
  for (int edge = 0; edge < 12; edge++) {
    int start = conifer_cube_edge_start (edge), end = start | 1 << edge / 4;
    vertices[edge] = numbers[start & 1 ? edge - 1 : edge];
    numbers[edge] += (inside >> start ^ inside >> end) & 1;
  }
  const ConiferCubeCase *cube = &layer->mesher->cases[inside];
  for (int i = 0; i < cube->n_triangles; i++) {
    guint8 *bytes = spool_claim (&layer->triangles, PLY_TRIANGLE_BYTES);
    bytes[0] = 3;
    for (size_t k = 0; k < 3; k++)
      put_integer (bytes + 1 + 4 * k, vertices[cube->edges[i][k]]);
  }
}

static void write_row (Layer *layer, int row) {
  const Mesher *mesher = layer->mesher;
  const ConiferMask *mask = &mesher->mask;
  for (int axis = 0; mesher->is_ply && axis < 3; axis++)
    for (int word = 0; word < mask->row_words; word++)
      for (guint64 bits = crossings (mask, row, layer->slice, axis, word); bits;)
        put_point (spool_claim (&layer->vertices, PLY_VERTEX_BYTES),
                   vertex_mm (layer, conifer_take_bit (&bits, word), row, 0, axis));
  guint32 numbers[12];
  for (int edge = 0; edge < 12; edge++) {
    int start = conifer_cube_edge_start (edge);
    numbers[edge] =
        (guint32) *first_vertex (mesher, row + (start >> 1 & 1), layer->slice + (start >> 2), edge / 4);
  }
  Cubes cubes = cubes_at (mask, row, layer->slice);
  for (int word = 0; word < mask->row_words; word++)
    for (guint64 cut = cut_cubes (&cubes, word, mask->row_words); cut;) {
      int column = conifer_take_bit (&cut, word);
      unsigned inside = corners_inside (&cubes, column);
      if (mesher->is_ply)
        write_ply_cube (layer, inside, numbers);
      else
        write_stl_cube (layer, &mesher->cases[inside], column, row);
    }
}

static size_t triangle_bytes (const Mesher *mesher) {
  return mesher->is_ply ? PLY_TRIANGLE_BYTES : STL_TRIANGLE_BYTES;
}

static gboolean write_layers (size_t index, void *data, GError **error) {
  const Mesher *mesher = data;
  int first = (int) index * LAYERS_A_TASK, end = MIN (first + LAYERS_A_TASK, mesher->mask.size[2] - 1);
  g_autofree guint8 *bytes = g_malloc (2 * (size_t) SPOOL_BYTES);
  g_autofree float *even = NULL, *odd = NULL;
  GError *failure = NULL;
  Layer layer = {
    mesher,
    .vertices = { mesher->file,
                  mesher->vertices_offset + PLY_VERTEX_BYTES * *first_vertex (mesher, 0, first, 0), bytes, 0,
                  &failure },
    .triangles = { mesher->file,
                   mesher->triangles_offset + triangle_bytes (mesher) * mesher->first_triangles[first],
                   bytes + SPOOL_BYTES, 0, &failure },
  };
  for (int plane = first; plane <= end && !failure; plane++) {
    layer.slice = plane - 1;
    layer.planes[0] = layer.planes[1];
    layer.planes[1] = plane >= 1 && plane <= mesher->field->grid.size[2]
                          ? conifer_field_slice (mesher->field, plane - 1, plane % 2 ? &odd : &even, &failure)
                          : NULL;
    for (int row = 0; plane > first && !failure && row + 1 < mesher->mask.size[1]; row++)
      write_row (&layer, row);
  }
  spool_flush (&layer.vertices);
  spool_flush (&layer.triangles);
  if (failure)
    g_propagate_error (error, failure);
  return failure == NULL;
}

static gboolean write_header (Mesher *mesher, guint32 n_vertices, guint32 n_triangles, GError **error) {
  g_autoptr (GString) header = g_string_new (NULL);
  const char *unit = mesher->field->grid.in_pixels ? "pixels" : "millimetres";
  if (mesher->is_ply) {
    g_string_printf (header,
                     "ply\nformat binary_little_endian 1.0\ncomment " CONIFER_SIGNATURE ", in %s\n"
                     "element vertex %u\nproperty float x\nproperty float y\nproperty float z\n"
                     "element face %u\nproperty list uchar int vertex_indices\nend_header\n",
                     unit, n_vertices, n_triangles);
  } else {
    g_string_printf (header, CONIFER_SIGNATURE ", in %-*s", STL_HEADER_BYTES, unit);
    g_string_truncate (header, STL_HEADER_BYTES + sizeof n_triangles);
    put_integer ((guint8 *) header->str + STL_HEADER_BYTES, n_triangles);
  }
  mesher->vertices_offset = header->len;
  mesher->triangles_offset = header->len + (mesher->is_ply ? (guint64) PLY_VERTEX_BYTES * n_vertices : 0);
  return conifer_atomic_file_reserve (mesher->file,
                                      mesher->triangles_offset + triangle_bytes (mesher) * n_triangles, error)
         && conifer_atomic_file_write_at (mesher->file, 0, header->str, header->len, error);
}

static guint64 accumulate (guint64 *counts, size_t count) {
  for (size_t i = 1; i <= count; i++)
    counts[i] += counts[i - 1];
  return counts[count];
}

gboolean conifer_surface_save (const ConiferField *field, double threshold, ConiferDestination destination,
                               const ConiferMonitor *monitor, GError **error) {
  g_autoptr (ConiferDraft) draft = conifer_draft_new (destination.overwrite);
  ConiferAtomicFile *file = conifer_draft_add_file (draft, destination.path, NULL, error);
  g_auto (ConiferMask) mask = { 0 };
  if (!file || !conifer_mask_init (&mask, field, threshold, CONIFER_PHASE_MATERIAL, 1, monitor, error))
    return FALSE;
  int layers = mask.size[2] - 1;
  size_t n_lists = 3 * conifer_mask_row_index (&mask, 0, mask.size[2]);
  g_autofree guint64 *vertices = g_new0 (guint64, n_lists + 1), *triangles = g_new0 (guint64, layers + 1);
  Mesher mesher = { field,
                    (float) threshold,
                    conifer_path_ends_with (destination.path, ".ply", NULL),
                    mask,
                    conifer_cube_cases (),
                    vertices,
                    triangles,
                    file };
  if (!conifer_watched_for (layers, count_layer, &mesher, _ ("Finding the surface"), monitor, error))
    return FALSE;
  guint64 n_vertices = accumulate (vertices, n_lists), n_triangles = accumulate (triangles, (size_t) layers);
  if (n_triangles == 0)
    return conifer_fail_input (error, destination.path,
                               _ ("there is no surface: no voxel reaches the threshold"));
  if (n_vertices > G_MAXINT32 || n_triangles > G_MAXUINT32)
    return conifer_fail_input (
        error, destination.path,
        _ ("the surface has more triangles than the format can hold; the threshold may lie "
           "within the noise"));
  return write_header (&mesher, (guint32) n_vertices, (guint32) n_triangles, error)
         && conifer_watched_for ((layers + LAYERS_A_TASK - 1) / LAYERS_A_TASK, write_layers, &mesher,
                                 _ ("Writing the surface"), monitor, error)
         && conifer_draft_commit (draft, error);
}
