#include "io/writing/authorship.h"

#include "base/error.h"
#include "config.h"
#include "io/files.h"
#include "io/hdf5/hdf5-file.h"

#include <glib/gi18n-lib.h>
#include <unistd.h>

enum { HEAD_BYTES = 4096, CHECKSUM_DIGITS = 8 };

typedef struct {
  char bytes[HEAD_BYTES + 1];
  size_t length;
} Head;

static gboolean read_head (const char *path, Head *head) {
  guint64 file_bytes = 0;
  int descriptor = path != NULL ? conifer_file_open (path, &file_bytes, NULL) : -1;
  *head = (Head){ .length = MIN (file_bytes, HEAD_BYTES) };
  if (descriptor < 0)
    return FALSE;
  gboolean read = conifer_file_read_at (descriptor, path, 0, head->bytes, head->length, NULL);
  close (descriptor);
  return read;
}

static gboolean has_at (const Head *head, size_t offset, const char *text) {
  return g_str_has_prefix (head->bytes + offset, text);
}

static gboolean is_signed (const Head *head) {
  return memmem (head->bytes, head->length, CONIFER_SIGNATURE, strlen (CONIFER_SIGNATURE)) != NULL;
}

static char *checksum_of (const char *text) {
  char *checksum = g_compute_checksum_for_string (G_CHECKSUM_SHA256, text, -1);
  checksum[CHECKSUM_DIGITS] = '\0';
  return checksum;
}

char *conifer_sign_text (const char *text) {
  g_autofree char *checksum = checksum_of (text);
  return g_strdup_printf ("# " CONIFER_SIGNATURE " " CONIFER_VERSION ", checksum %s\n%s", checksum, text);
}

static gboolean is_unedited_text (const char *path) {
  g_autofree char *text = NULL;
  const char *end = g_file_get_contents (path, &text, NULL, NULL) ? strchr (text, '\n') : NULL;
  g_autofree char *checksum = end != NULL ? checksum_of (end + 1) : NULL;
  return checksum != NULL && end - text > CHECKSUM_DIGITS
         && g_str_has_prefix (end - CHECKSUM_DIGITS, checksum);
}

/* Another program may copy a remark into a file of its own, and release 0.1.0 signed nothing. So the formats
 * of that release are told by how they are laid out. */

/* The first directory, the description and the padding up to the pixels each have a fixed place. */
static gboolean has_our_tiff_layout (const Head *head) {
  gboolean is_big = head->bytes[2] == 43;
  return head->bytes[is_big ? 8 : 4] == 16 && has_at (head, 344, "ImageJ=1.11a\nimages=")
         && head->length == HEAD_BYTES && head->bytes[HEAD_BYTES - 1] == 0;
}

/* Comments pad the header to 1024 bytes. */
static gboolean has_our_nrrd_layout (const Head *head) {
  return has_at (head, 0, "NRRD0004\ntype: ") && has_at (head, 960, "\n#  ") && has_at (head, 1020, "  \n\n");
}

static gboolean holds_only (hid_t root, const char *group, const char *name) {
  g_autoptr (GPtrArray) names = conifer_hdf5_list (root, group);
  return names->len == 1 && g_str_equal (names->pdata[0], name);
}

/* One dataset, allocated at once and never filled, which no library does by default. */
static gboolean has_our_hdf5_layout (const char *path) {
  CONIFER_HDF5_LOCKED;
  g_auto (ConiferHdf5Id) root = conifer_hdf5_open (path, NULL);
  gboolean is_volume = holds_only (root, "/", "volume");
  if (!is_volume && !(holds_only (root, "/", "exchange") && holds_only (root, "/exchange", "data")))
    return FALSE;
  g_auto (ConiferHdf5Id) dataset = H5Dopen2 (root, is_volume ? "/volume" : "/exchange/data", H5P_DEFAULT);
  g_auto (ConiferHdf5Id) creation = H5Dget_create_plist (dataset);
  H5D_alloc_time_t allocation = H5D_ALLOC_TIME_ERROR;
  H5D_fill_time_t filling = H5D_FILL_TIME_ERROR;
  H5Pget_alloc_time (creation, &allocation);
  H5Pget_fill_time (creation, &filling);
  return H5Pget_layout (creation) == H5D_CONTIGUOUS && allocation == H5D_ALLOC_TIME_EARLY
         && filling == H5D_FILL_TIME_NEVER;
}

/* At the end, which annotating a report changes. */
static gboolean ends_signed (const char *path) {
  Head tail = { .length = 64 };
  guint64 file_bytes = 0;
  int descriptor = conifer_file_open (path, &file_bytes, NULL);
  if (descriptor < 0)
    return FALSE;
  gboolean read =
      file_bytes >= tail.length
      && conifer_file_read_at (descriptor, path, file_bytes - tail.length, tail.bytes, tail.length, NULL);
  close (descriptor);
  return read && is_signed (&tail);
}

/* CSV has no room for a remark. A table is told by its headings, which a column of the user's would change.
 */
static gboolean has_our_headings (const Head *head) {
  return g_regex_match_simple (
      "^((pore|grain),volume-(mm|px)3,diameter-..,x-..,y-..,z-..,sphericity,voxels(,cut)?"
      "|measurement,kind,quantity,value,unit,distance-..)\\n",
      head->bytes, G_REGEX_RAW, 0);
}

static gboolean wrote (const char *path, const Head *head) {
  if (has_at (head, 0, "II*") || has_at (head, 0, "II+"))
    return has_our_tiff_layout (head);
  if (has_at (head, 0, "%PDF"))
    return ends_signed (path);
  if (has_our_headings (head) || has_at (head, 0, "# " CONIFER_SIGNATURE "\n[Measurements]"))
    return TRUE;
  if (has_at (head, 0, "NRRD"))
    return has_our_nrrd_layout (head);
  if (has_at (head, 0, "\211HDF"))
    return has_our_hdf5_layout (path);
  if (is_signed (head) && strstr (head->bytes, "[Conifer]") != NULL)
    return is_unedited_text (path);
  return has_at (head, 0, "Conifer checkpoint\n") || has_at (head, 0, "{\n  \"conifer\"") || is_signed (head);
}

gboolean conifer_wrote (const char *path) {
  Head head;
  return read_head (path, &head) && wrote (path, &head);
}

/* Release 0.1.0's projects look like typed ones. One is Conifer's if it goes with a result of that release,
 * unless NAME.result.conifer shows that it was that run's input. */
static gboolean is_project_of_unsigned_result (const char *path, const Head *head, const char *main_path) {
  g_autofree char *stem = g_strndup (path, strlen (path) - MIN (strlen (path), strlen (".conifer")));
  g_autofree char *rival = g_strconcat (stem, ".result.conifer", NULL);
  Head main_head;
  return has_at (head, 0, "[Conifer]\nversion=1\n") && strpbrk (head->bytes, "\r\t") == NULL
         && strstr (head->bytes, "\n#") == NULL && !g_file_test (rival, G_FILE_TEST_EXISTS)
         && read_head (main_path, &main_head) && !is_signed (&main_head) && wrote (main_path, &main_head);
}

gboolean conifer_may_replace (const char *path, const char *main_path) {
  Head head;
  return read_head (path, &head)
         && (head.length == 0 || wrote (path, &head)
             || is_project_of_unsigned_result (path, &head, main_path));
}

gboolean conifer_fail_foreign (GError **error, const char *path) {
  g_autofree char *name = g_filename_display_name (path);
  g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_FOREIGN_FILE,
               _ ("%s: this file is there already, and is not an earlier result of Conifer's"), name);
  return FALSE;
}
