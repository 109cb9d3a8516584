#include "app/model/video.h"

#include "base/error.h"
#include "io/writing/draft.h"

#include <glib/gi18n.h>
#include <glib/gstdio.h>

struct ConiferVideo {
  char *path;
  char *draft; /* the hidden folder of frames, beside the path */
  int frames_per_second, n_frames;
};

gboolean conifer_video_has_encoder (void) {
  g_autofree char *program = g_find_program_in_path ("ffmpeg");
  return program != NULL;
}

ConiferVideo *conifer_video_new (const char *path, int frames_per_second) {
  ConiferVideo *self = g_new (ConiferVideo, 1);
  *self =
      (ConiferVideo){ .path = g_canonicalize_filename (path, NULL), .frames_per_second = frames_per_second };
  return self;
}

static char *frame_path (const ConiferVideo *self, int index) {
  return g_strdup_printf ("%s/frame-%05d.png", self->draft, index);
}

void conifer_video_free (ConiferVideo *self) {
  for (int i = 0; self->draft && i < self->n_frames; i++) {
    g_autofree char *path = frame_path (self, i);
    g_unlink (path);
  }
  if (self->draft)
    g_rmdir (self->draft);
  g_free (self->draft);
  g_free (self->path);
  g_free (self);
}

static gboolean fail (const ConiferVideo *self, const char *cause, GError **error) {
  g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_OUTPUT, _ ("Cannot write “%s”: %s"), self->path, cause);
  return FALSE;
}

static gboolean is_encoded (const ConiferVideo *self) {
  return g_str_has_suffix (self->path, ".mp4");
}

static gboolean is_taken (const char *folder) {
  g_autoptr (GDir) entries = g_dir_open (folder, 0, NULL);
  return entries ? g_dir_read_name (entries) != NULL : g_file_test (folder, G_FILE_TEST_EXISTS);
}

/* Finds now what would otherwise fail only after the last frame. */
static gboolean begin (ConiferVideo *self, GError **error) {
  if (is_encoded (self) && !conifer_video_has_encoder ())
    return fail (self, _ ("an MP4 file needs ffmpeg; install it, or name a folder for numbered pictures"),
                 error);
  if (!is_encoded (self) && is_taken (self->path))
    return fail (self, _ ("numbered pictures need a new or empty folder"), error);
  g_autofree char *parent = g_path_get_dirname (self->path);
  g_autofree char *draft = g_build_filename (parent, ".conifer-frames-XXXXXX", NULL);
  if (!g_mkdtemp_full (draft, 0777))
    return fail (self, g_strerror (errno), error);
  self->draft = g_steal_pointer (&draft);
  return TRUE;
}

gboolean conifer_video_add (ConiferVideo *self, GdkTexture *frame, GError **error) {
  if (!self->draft && !begin (self, error))
    return FALSE;
  g_autofree char *path = frame_path (self, self->n_frames++);
  g_autoptr (GBytes) png = gdk_texture_save_to_png_bytes (frame);
  return g_file_set_contents_full (path, g_bytes_get_data (png, NULL), (gssize) g_bytes_get_size (png),
                                   G_FILE_SET_CONTENTS_NONE, 0666, error);
}

static gboolean encode (const ConiferVideo *self, const char *output, GCancellable *cancellable,
                        GError **error) {
  g_autoptr (GSubprocessLauncher) launcher = g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDERR_PIPE);
  g_autofree char *rate = g_strdup_printf ("%d", self->frames_per_second);
  g_autofree char *complaint = NULL;
  g_subprocess_launcher_set_cwd (launcher, self->draft);
  /* Players want even sides and 4:2:0 colour. */
  g_autoptr (GSubprocess) ffmpeg = g_subprocess_launcher_spawn (
      launcher, error, "ffmpeg", "-nostdin", "-loglevel", "error", "-y", "-framerate", rate, "-i",
      "frame-%05d.png", "-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2", "-pix_fmt", "yuv420p", "-q:v", "2", "-f",
      "mp4", output, NULL);
  if (!ffmpeg)
    return FALSE;
  if (!g_subprocess_communicate_utf8 (ffmpeg, NULL, cancellable, NULL, &complaint, error)) {
    g_subprocess_force_exit (ffmpeg);
    g_subprocess_wait (ffmpeg, NULL, NULL);
    return FALSE;
  }
  return g_subprocess_get_successful (ffmpeg) || fail (self, g_strstrip (complaint), error);
}

gboolean conifer_video_finish (ConiferVideo *self, GCancellable *cancellable, GError **error) {
  g_return_val_if_fail (self->n_frames > 0, FALSE);
  if (is_encoded (self)) {
    g_autoptr (ConiferDraft) draft = conifer_draft_new (TRUE);
    ConiferAtomicFile *file = conifer_draft_add_file (draft, self->path, NULL, error);
    return file && encode (self, conifer_atomic_file_get_draft_path (file), cancellable, error)
           && conifer_draft_commit (draft, error);
  }
  if (g_rename (self->draft, self->path) != 0)
    return fail (self, g_strerror (errno), error);
  g_clear_pointer (&self->draft, g_free);
  return TRUE;
}
