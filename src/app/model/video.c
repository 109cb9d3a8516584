#include "app/model/video.h"

#include "base/error.h"
#include "io/files.h"
#include "io/writing/draft.h"

#include <glib/gi18n.h>
#include <glib/gstdio.h>

struct ConiferVideo {
  char *path;
  gboolean overwrite;
  ConiferDraft *draft;
  const char *video_draft; /* NULL for numbered pictures */
  char *frames;            /* their folder, in the draft's hidden one */
  int frames_per_second, n_frames;
};

gboolean conifer_video_has_encoder (void) {
  g_autofree char *program = g_find_program_in_path ("ffmpeg");
  return program != NULL;
}

ConiferVideo *conifer_video_new (ConiferDestination destination, int frames_per_second) {
  ConiferVideo *self = g_new (ConiferVideo, 1);
  *self = (ConiferVideo){ .path = g_canonicalize_filename (destination.path, NULL),
                          .overwrite = destination.overwrite,
                          .frames_per_second = frames_per_second };
  return self;
}

void conifer_video_free (ConiferVideo *self) {
  conifer_draft_free (self->draft);
  g_free (self->frames);
  g_free (self->path);
  g_free (self);
}

static gboolean fail (const ConiferVideo *self, const char *cause, GError **error) {
  g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_OUTPUT, _ ("Cannot write “%s”: %s"), self->path, cause);
  return FALSE;
}

/* Finds now what would otherwise fail only after the last frame. */
static gboolean begin (ConiferVideo *self, GError **error) {
  self->draft = conifer_draft_new (self->overwrite);
  if (!conifer_path_ends_with (self->path, ".mp4", NULL)) {
    self->frames =
        g_strdup (conifer_draft_add_folder (self->draft, self->path, "frame-\\d+\\.png", NULL, error));
    return self->frames != NULL;
  }
  if (!conifer_video_has_encoder ())
    return fail (self, _ ("an MP4 file needs ffmpeg; install it, or name a folder for numbered pictures"),
                 error);
  const ConiferAtomicFile *file = conifer_draft_add_file (self->draft, self->path, NULL, error);
  if (!file)
    return FALSE;
  self->video_draft = conifer_atomic_file_get_draft_path (file);
  self->frames = g_strconcat (self->video_draft, "-frames", NULL);
  return g_mkdir (self->frames, 0700) == 0 || fail (self, g_strerror (errno), error);
}

gboolean conifer_video_add (ConiferVideo *self, GdkTexture *frame, GError **error) {
  if (!self->draft && !begin (self, error))
    return FALSE;
  g_autofree char *path = g_strdup_printf ("%s/frame-%05d.png", self->frames, self->n_frames++);
  g_autoptr (GBytes) png = gdk_texture_save_to_png_bytes (frame);
  return g_file_set_contents_full (path, g_bytes_get_data (png, NULL), (gssize) g_bytes_get_size (png),
                                   G_FILE_SET_CONTENTS_NONE, 0666, error);
}

static gboolean encode (const ConiferVideo *self, GCancellable *cancellable, GError **error) {
  g_autoptr (GSubprocessLauncher) launcher = g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDERR_PIPE);
  g_autofree char *rate = g_strdup_printf ("%d", self->frames_per_second);
  g_autofree char *complaint = NULL;
  g_subprocess_launcher_set_cwd (launcher, self->frames);
  /* Players want even sides and 4:2:0 colour. */
  g_autoptr (GSubprocess) ffmpeg = g_subprocess_launcher_spawn (
      launcher, error, "ffmpeg", "-nostdin", "-loglevel", "error", "-y", "-framerate", rate, "-i",
      "frame-%05d.png", "-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2", "-pix_fmt", "yuv420p", "-q:v", "2", "-f",
      "mp4", self->video_draft, NULL);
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
  return (!self->video_draft || encode (self, cancellable, error))
         && conifer_draft_commit (self->draft, error);
}
