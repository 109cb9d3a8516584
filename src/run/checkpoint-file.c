#include "run/checkpoint-file.h"

#include "base/digest.h"
#include "base/error.h"
#include "io/file-error.h"
#include "io/files.h"
#include "io/writing/draft.h"

#include <glib/gi18n-lib.h>
#include <unistd.h>

#define MAGIC "Conifer checkpoint\n"
#define VERSION 1
#define MAX_DESCRIPTION_BYTES (1U << 30)

G_STATIC_ASSERT (G_BYTE_ORDER == G_LITTLE_ENDIAN);

typedef struct {
  char magic[24];
  guint64 version;
  guint64 array_bytes, array_digest;
  guint64 description_bytes, description_digest;
} Prelude;

typedef struct {
  const char *name; /* in the description */
  int size[3];
  size_t offset;
} StoredArray;

struct ConiferCheckpointFile {
  char *path;
  int descriptor;
  Prelude prelude;
  GVariant *description;
  GArray *arrays; /* of StoredArray */
};

static size_t plane_bytes (const int size[3]) {
  return (size_t) size[0] * (size_t) size[1] * sizeof (float);
}

static size_t array_bytes (const int size[3]) {
  return plane_bytes (size) * (size_t) size[2];
}

/* Planes come in any order, so the digest is a sum over them, each seeded with its place. */
typedef struct {
  ConiferAtomicFile *file;
  size_t plane_bytes, offset;
  _Atomic guint64 digest;
} Writing;

static gboolean write_planes (ConiferRange planes, const float *values, void *data, GError **error) {
  Writing *writing = data;
  size_t offset = writing->offset + (size_t) planes.first * writing->plane_bytes,
         bytes = (size_t) planes.count * writing->plane_bytes;
  for (size_t done = 0; done < bytes; done += writing->plane_bytes)
    writing->digest += conifer_digest ((const char *) values + done, writing->plane_bytes, offset + done);
  return conifer_atomic_file_write_at (writing->file, offset, values, bytes, error);
}

static gboolean append_array (ConiferAtomicFile *file, ConiferArray *array, Prelude *prelude,
                              GError **error) {
  const int *size = conifer_array_get_size (array);
  Writing writing = { file, plane_bytes (size), sizeof *prelude + prelude->array_bytes };
  if (!conifer_array_store (array, &(ConiferSink){ write_planes, &writing }, error))
    return FALSE;
  prelude->array_bytes += array_bytes (size);
  prelude->array_digest += writing.digest;
  return TRUE;
}

static GVariant *add_list_of_arrays (GVariant *description, const GArray *arrays) {
  GVariantBuilder list = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a(siii)"));
  for (guint i = 0; i < arrays->len; i++) {
    const ConiferNamedArray *named = &g_array_index (arrays, ConiferNamedArray, i);
    const int *size = conifer_array_get_size (named->array);
    g_variant_builder_add (&list, "(siii)", named->name, size[0], size[1], size[2]);
  }
  g_auto (GVariantDict) whole = G_VARIANT_DICT_INIT (description);
  g_variant_dict_insert_value (&whole, "arrays", g_variant_builder_end (&list));
  return g_variant_ref_sink (g_variant_dict_end (&whole));
}

gboolean conifer_checkpoint_file_write (const char *path, gboolean overwrite, const GArray *arrays,
                                        GVariant *description, const ConiferMonitor *monitor,
                                        GError **error) {
  g_autoptr (ConiferDraft) draft = conifer_draft_new (overwrite);
  ConiferAtomicFile *file = path ? conifer_draft_add_file (draft, path, NULL, error) : NULL;
  if (path && !file)
    return FALSE;
  g_autoptr (GVariant) whole = add_list_of_arrays (description, arrays);
  const void *text = g_variant_get_data (whole);
  Prelude prelude = { MAGIC, VERSION, .description_bytes = g_variant_get_size (whole) };
  prelude.description_digest = conifer_digest (text, prelude.description_bytes, 0);
  for (guint i = 0; i < arrays->len; i++)
    if (!conifer_monitor_update (monitor, _ ("Saving a checkpoint"), (double) i / arrays->len, error)
        || !append_array (file, g_array_index (arrays, ConiferNamedArray, i).array, &prelude, error))
      return FALSE;
  return !file
         || (conifer_atomic_file_write_at (file, sizeof prelude + prelude.array_bytes, text,
                                           prelude.description_bytes, error)
             && conifer_atomic_file_write_at (file, 0, &prelude, sizeof prelude, error)
             && conifer_draft_commit (draft, error));
}

gboolean conifer_checkpoint_file_exists (const char *path) {
  char magic[sizeof MAGIC] = "";
  int descriptor = conifer_file_open (path, NULL, NULL);
  if (descriptor < 0)
    return FALSE;
  conifer_file_read_at (descriptor, path, 0, magic, sizeof magic, NULL);
  close (descriptor);
  return memcmp (magic, MAGIC, sizeof MAGIC) == 0;
}

gboolean conifer_checkpoint_fail_damaged (GError **error, const char *path) {
  return conifer_fail_input (error, path,
                             _ ("the checkpoint is damaged or cut short. Remove it to start again"));
}

static gboolean read_at (const ConiferCheckpointFile *file, size_t offset, void *bytes, size_t n_bytes,
                         GError **error) {
  return conifer_file_read_at (file->descriptor, file->path, offset, bytes, n_bytes, error);
}

static gboolean read_prelude (ConiferCheckpointFile *file, guint64 file_bytes, GError **error) {
  Prelude *prelude = &file->prelude;
  if (!read_at (file, 0, prelude, sizeof *prelude, NULL) || memcmp (prelude->magic, MAGIC, sizeof MAGIC) != 0)
    return conifer_fail_input (error, file->path, _ ("this is not a Conifer checkpoint"));
  if (prelude->version > VERSION)
    return conifer_fail_input (
        error, file->path,
        _ ("this checkpoint was written by a newer Conifer. Please update Conifer to resume it"));
  guint64 rest = file_bytes - sizeof *prelude;
  if (prelude->description_bytes > MIN (rest, MAX_DESCRIPTION_BYTES)
      || prelude->array_bytes != rest - prelude->description_bytes)
    return conifer_checkpoint_fail_damaged (error, file->path);
  return TRUE;
}

static gboolean read_description (ConiferCheckpointFile *file, GError **error) {
  size_t n_bytes = file->prelude.description_bytes;
  g_autofree char *text = conifer_allocate (n_bytes + 1, 1, error);
  if (!text || !read_at (file, sizeof (Prelude) + file->prelude.array_bytes, text, n_bytes, error))
    return FALSE;
  if (conifer_digest (text, n_bytes, 0) != file->prelude.description_digest)
    return conifer_checkpoint_fail_damaged (error, file->path);
  g_autoptr (GBytes) bytes = g_bytes_new_take (g_steal_pointer (&text), n_bytes);
  file->description = g_variant_ref_sink (g_variant_new_from_bytes (G_VARIANT_TYPE_VARDICT, bytes, FALSE));
  return TRUE;
}

static gboolean locate_arrays (ConiferCheckpointFile *file, GError **error) {
  g_autoptr (GVariantIter) list = NULL;
  g_variant_lookup (file->description, "arrays", "a(siii)", &list);
  StoredArray stored = { .offset = sizeof (Prelude) };
  size_t end = sizeof (Prelude) + file->prelude.array_bytes;
  int *size = stored.size;
  while (list && g_variant_iter_next (list, "(&siii)", &stored.name, &size[0], &size[1], &size[2])) {
    if (size[0] < 1 || size[1] < 1 || size[2] < 1
        || plane_bytes (size) > (end - stored.offset) / (size_t) size[2])
      return conifer_checkpoint_fail_damaged (error, file->path);
    g_array_append_val (file->arrays, stored);
    stored.offset += array_bytes (size);
  }
  return stored.offset == end || conifer_checkpoint_fail_damaged (error, file->path);
}

ConiferCheckpointFile *conifer_checkpoint_file_open (const char *path, GError **error) {
  g_autoptr (ConiferCheckpointFile) file = g_new0 (ConiferCheckpointFile, 1);
  guint64 file_bytes = 0;
  file->path = g_strdup (path);
  file->arrays = g_array_new (FALSE, FALSE, sizeof (StoredArray));
  file->descriptor = conifer_file_open (path, &file_bytes, error);
  return file->descriptor >= 0 && read_prelude (file, file_bytes, error) && read_description (file, error)
                 && locate_arrays (file, error)
             ? g_steal_pointer (&file)
             : NULL;
}

void conifer_checkpoint_file_free (ConiferCheckpointFile *file) {
  if (!file)
    return;
  if (file->descriptor >= 0)
    close (file->descriptor);
  g_array_unref (file->arrays);
  g_clear_pointer (&file->description, g_variant_unref);
  g_free (file->path);
  g_free (file);
}

GVariant *conifer_checkpoint_file_description (const ConiferCheckpointFile *file) {
  return file->description;
}

static const StoredArray *find_array (const ConiferCheckpointFile *file, const ConiferNamedArray *wanted) {
  for (guint i = 0; i < file->arrays->len; i++) {
    const StoredArray *stored = &g_array_index (file->arrays, StoredArray, i);
    if (g_str_equal (stored->name, wanted->name)
        && memcmp (stored->size, conifer_array_get_size (wanted->array), sizeof stored->size) == 0)
      return stored;
  }
  return NULL;
}

gboolean conifer_checkpoint_file_holds (const ConiferCheckpointFile *file, const GArray *arrays) {
  for (guint i = 0; i < arrays->len; i++)
    if (!find_array (file, &g_array_index (arrays, ConiferNamedArray, i)))
      return FALSE;
  return TRUE;
}

static gboolean verify (const ConiferCheckpointFile *file, GCancellable *cancellable, GError **error) {
  guint64 digest = 0;
  for (guint i = 0; i < file->arrays->len; i++) {
    const StoredArray *stored = &g_array_index (file->arrays, StoredArray, i);
    size_t bytes = plane_bytes (stored->size), end = stored->offset + array_bytes (stored->size);
    g_autofree char *plane = conifer_allocate (bytes, 1, error);
    for (size_t offset = stored->offset; offset < end; offset += bytes) {
      if (!plane || g_cancellable_set_error_if_cancelled (cancellable, error)
          || !read_at (file, offset, plane, bytes, error))
        return FALSE;
      digest += conifer_digest (plane, bytes, offset);
    }
  }
  return digest == file->prelude.array_digest || conifer_checkpoint_fail_damaged (error, file->path);
}

typedef struct {
  const ConiferCheckpointFile *file;
  const StoredArray *stored;
} Reading;

static gboolean read_box (ConiferBox box, float *values, void *data, GError **error) {
  const Reading *reading = data;
  const StoredArray *stored = reading->stored;
  size_t row_bytes = (size_t) stored->size[0] * sizeof (float), bytes = row_bytes * (size_t) box.rows.count;
  for (int i = 0; i < box.planes.count; i++) {
    size_t offset = stored->offset + (size_t) (box.planes.first + i) * plane_bytes (stored->size)
                    + (size_t) box.rows.first * row_bytes;
    if (!read_at (reading->file, offset, (char *) values + (size_t) i * bytes, bytes, error))
      return FALSE;
  }
  return TRUE;
}

gboolean conifer_checkpoint_file_read (const ConiferCheckpointFile *file, const GArray *arrays,
                                       GCancellable *cancellable, GError **error) {
  if (!verify (file, cancellable, error))
    return FALSE;
  for (guint i = 0; i < arrays->len; i++) {
    const ConiferNamedArray *named = &g_array_index (arrays, ConiferNamedArray, i);
    Reading reading = { file, find_array (file, named) };
    if (!reading.stored)
      return conifer_checkpoint_fail_damaged (error, file->path);
    if (!conifer_array_load (named->array, &(ConiferSource){ .read = read_box, .data = &reading }, error))
      return FALSE;
  }
  return TRUE;
}
