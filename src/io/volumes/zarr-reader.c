/* Reads the finest level of an OME-Zarr 0.4 image of the kind that zarr-writer.c writes. */
#include "io/file-error.h"
#include "io/files.h"
#include "io/input-limits.h"
#include "io/text/text.h"
#include "io/volumes/zarr-array.h"

#include <glib/gi18n-lib.h>
#include <json-glib/json-glib.h>

/* The parser recurses at each bracket, without a limit of its own. */
enum { MAX_BRACKETS = 1000 };

static JsonNode *load_json (const char *folder, const char *name, GError **error) {
  g_autofree char *path = g_build_filename (folder, name, NULL);
  g_autofree char *text = conifer_text_load (path, error);
  if (text == NULL)
    return NULL;
  int brackets = 0;
  for (const char *at = text; *at != '\0'; at++)
    brackets += *at == '[' || *at == '{';
  JsonNode *root = brackets <= MAX_BRACKETS ? json_from_string (text, NULL) : NULL;
  if (root == NULL)
    conifer_fail_input (error, path, _ ("is damaged, or not the description of a Zarr volume"));
  return root;
}

/* By members and indices, as in "axes/0/unit". NULL if it is absent or null. */
static JsonNode *find (JsonNode *node, const char *route) {
  g_auto (GStrv) steps = g_strsplit (route, "/", -1);
  for (char **step = steps; node != NULL && *step != NULL; step++)
    if (JSON_NODE_HOLDS_OBJECT (node)) {
      node = json_object_get_member (json_node_get_object (node), *step);
    } else {
      JsonArray *array = JSON_NODE_HOLDS_ARRAY (node) ? json_node_get_array (node) : NULL;
      guint index = (guint) g_ascii_digit_value (**step);
      node = array && index < json_array_get_length (array) ? json_array_get_element (array, index) : NULL;
    }
  return node != NULL && !JSON_NODE_HOLDS_NULL (node) ? node : NULL;
}

static const char *find_text (JsonNode *root, const char *route, const char *fallback) {
  JsonNode *node = find (root, route);
  return node != NULL && json_node_get_value_type (node) == G_TYPE_STRING ? json_node_get_string (node)
                                                                          : fallback;
}

static double find_number (JsonNode *root, const char *route, double fallback) {
  JsonNode *node = find (root, route);
  return node != NULL && JSON_NODE_HOLDS_VALUE (node) ? json_node_get_double (node) : fallback;
}

/* Zarr lists slices, rows, columns. */
static const char *const axis_indices[] = { "2", "1", "0" };

static gboolean parse_array (JsonNode *root, ConiferZarrArray *array) {
  for (int axis = 0; axis < 3; axis++) {
    double size = find_number (find (root, "shape"), axis_indices[axis], 0);
    double chunk = find_number (find (root, "chunks"), axis_indices[axis], 0);
    if (!(size >= 1 && size <= G_MAXINT && chunk >= 1 && chunk <= CONIFER_MAX_IMAGE_SIDE))
      return FALSE;
    array->size[axis] = (int) size;
    array->chunk[axis] = (int) chunk;
  }
  array->separator = g_str_equal (find_text (root, "dimension_separator", "."), "/") ? '/' : '.';
  const char *type = find_text (root, "dtype", "");
  if (strlen (type) != 3 || strchr ("fui", type[1]) == NULL)
    return FALSE;
  g_autofree char *name = g_strdup_printf ("%s%d%s",
                                           type[1] == 'f'   ? "float"
                                           : type[1] == 'u' ? "uint"
                                                            : "int",
                                           8 * g_ascii_digit_value (type[2]), type[0] == '>' ? "be" : "le");
  return conifer_sample_format_parse (name, &array->format) && find (root, "shape/3") == NULL
         && find (root, "compressor") == NULL && find (root, "filters/0") == NULL
         && g_str_equal (find_text (root, "order", ""), "C");
}

static void parse_space (JsonNode *image, ConiferImageFile *file) {
  JsonNode *steps = find (image, "datasets/0/coordinateTransformations");
  double first_mm[3];
  for (int axis = 0; axis < 3; axis++) {
    const char *index = axis_indices[axis];
    double unit_mm = conifer_text_unit_mm (find_text (find (find (image, "axes"), index), "unit", ""));
    file->in_pixels |= unit_mm == 0;
    unit_mm = unit_mm > 0 ? unit_mm : 1;
    first_mm[axis] = unit_mm * find_number (find (steps, "1/translation"), index, 0);
    file->spacing_mm[axis] = unit_mm * find_number (find (steps, "0/scale"), index, 0)
                             * find_number (find (image, "coordinateTransformations/0/scale"), index, 1);
  }
  file->origin_mm = (ConiferVec3){ first_mm[0], -first_mm[1], -first_mm[2] };
  file->has_origin = find (steps, "1/translation") != NULL;
}

static void free_array (void *array) {
  g_free (((ConiferZarrArray *) array)->folder);
  g_free (array);
}

static gboolean open_zarr (ConiferImageFile *file, GError **error) {
  g_autoptr (JsonNode) group = load_json (file->path, ".zattrs", error);
  if (group == NULL)
    return FALSE;
  ConiferZarrArray *array = file->state = g_new0 (ConiferZarrArray, 1);
  file->free_state = free_array;
  array->folder = g_build_filename (file->path, find_text (group, "multiscales/0/datasets/0/path", ""), NULL);
  g_autoptr (JsonNode) level = load_json (array->folder, ".zarray", error);
  if (level == NULL)
    return FALSE;
  if (!parse_array (level, array))
    return conifer_fail_input (error, file->path,
                               _ ("only Zarr volumes of three dimensions without compression can be read"));
  parse_space (find (group, "multiscales/0"), file);
  file->scale = (ConiferGreyScale){ find_number (group, "grey_scale/add_offset", 0),
                                    find_number (group, "grey_scale/scale_factor", 1) };
  return conifer_image_file_add_pages (file, (ConiferPage){ .format = array->format },
                                       (double[]){ array->size[0], array->size[1], array->size[2] }, error);
}

static gboolean decode (const ConiferImageFile *file, int page, ConiferRange rows, float *pixels,
                        GError **error) {
  return conifer_zarr_array_read (file->state, page, rows, pixels, error);
}

const ConiferImageFormat conifer_zarr_format = {
  "OME-Zarr", { ".zarr" }, .volumes_only = TRUE, .open = open_zarr, .decode = decode,
};
