#include "app/model/opening.h"

#include "base/setting-error.h"
#include "device/device-list.h"
#include "io/volumes/volume-file.h"

#include <glib/gi18n.h>

/* A stack of images may be either. A result of ours has a project beside it, whose input is something else.
 */
static gboolean is_volume (const char *path) {
  if (g_str_has_suffix (path, ".nrrd"))
    return TRUE;
  if (g_str_has_suffix (path, CONIFER_PROJECT_SUFFIX))
    return FALSE;
  g_autofree char *beside = conifer_project_path_beside (path);
  g_autoptr (ConiferProject) project = conifer_project_read (beside, NULL);
  g_autoptr (ConiferVolumeReader) reader = project ? conifer_volume_reader_new (path, NULL) : NULL;
  if (!reader || (project->input && g_str_has_prefix (project->input, path)))
    return FALSE;
  const ConiferGrid *grid = conifer_volume_reader_get_grid (reader);
  double size[CONIFER_SETTING_MAX_NUMBERS];
  if (conifer_settings_numbers (project->settings, CONIFER_KEY_SIZE, size) != 3)
    return grid->voxel_mm > 0;
  return grid->size[0] == (int) size[0] && grid->size[1] == (int) size[1] && grid->size[2] == (int) size[2];
}

static gboolean is_given (const ConiferOpening *self, ConiferKey key) {
  return conifer_settings_origin (self->project->settings, key) != CONIFER_ORIGIN_DEFAULT
         || conifer_settings_origin (conifer_session_info (self->session)->scanner, key)
                != CONIFER_ORIGIN_DEFAULT;
}

/* The default step guesses at the direction, and a wrong guess mirrors the volume. Only a cone can tell. */
static gboolean direction_is_open (const ConiferOpening *self) {
  return !is_given (self, CONIFER_KEY_DIRECTION) && !is_given (self, CONIFER_KEY_ANGLE_STEP)
         && !is_given (self, CONIFER_KEY_ANGLES) && !is_given (self, CONIFER_KEY_VECTORS)
         && conifer_session_info (self->session)->has_images
         && !conifer_settings_is (self->project->settings, CONIFER_KEY_BEAM, "parallel")
         && !conifer_settings_is (conifer_session_info (self->session)->scanner, CONIFER_KEY_BEAM,
                                  "parallel");
}

static void ask_for_the_axis (ConiferOpening *self) {
  if (conifer_session_info (self->session)->has_vectors)
    return;
  if (direction_is_open (self))
    conifer_settings_set (self->project->settings, CONIFER_KEY_DIRECTION, "auto", CONIFER_ORIGIN_TYPED, NULL);
  if (is_given (self, CONIFER_KEY_CENTRE) || is_given (self, CONIFER_KEY_VECTORS)
      || !conifer_session_info (self->session)->has_images)
    return;
  conifer_settings_set (self->project->settings, CONIFER_KEY_CENTRE, "auto", CONIFER_ORIGIN_TYPED, NULL);
  if (!is_given (self, CONIFER_KEY_TILT))
    conifer_settings_set (self->project->settings, CONIFER_KEY_TILT, "auto", CONIFER_ORIGIN_TYPED, NULL);
}

static gboolean read_project (ConiferOpening *self, GError **error) {
  if (self->as == CONIFER_OPEN_DEMONSTRATION) {
    self->project = conifer_project_new_demonstration (
        self->typed ? (int) conifer_settings_number (self->typed, CONIFER_KEY_SIZE, 0) : 0);
    if (self->typed)
      conifer_settings_overlay (self->project->settings, self->typed);
  } else {
    self->project = conifer_project_open (self->path, self->typed, error);
  }
  for (ConiferKey key = 0; self->project && self->fallback && key < CONIFER_N_KEYS; key++)
    if (conifer_settings_origin (self->project->settings, key) == CONIFER_ORIGIN_DEFAULT)
      conifer_settings_assign (self->project->settings, self->fallback, key);
  return self->project != NULL;
}

static gboolean read_input (ConiferOpening *self, const ConiferMonitor *monitor, GError **error) {
  if (self->as == CONIFER_OPEN_VOLUME || (self->as == CONIFER_OPEN_ANYTHING && is_volume (self->path))) {
    self->volume = conifer_result_read (self->path, monitor, error);
    return self->volume != NULL;
  }
  if (self->as != CONIFER_OPEN_AGAIN && !read_project (self, error))
    return FALSE;

  self->session = conifer_session_open (self->project, monitor, &self->problem);
  if (!self->session && self->as != CONIFER_OPEN_AGAIN && !conifer_setting_error_get_key (self->problem)) {
    g_propagate_error (error, g_steal_pointer (&self->problem));
    return FALSE;
  }
  if (self->session && conifer_session_info (self->session)->has_images)
    conifer_session_load (self->session, monitor, &self->problem);
  /* A project repeats its run as it was, so it is left alone. */
  if (self->session && self->as == CONIFER_OPEN_ANYTHING
      && !g_str_has_suffix (self->path, CONIFER_PROJECT_SUFFIX))
    ask_for_the_axis (self);
  return TRUE;
}

static gpointer start_cuda (gpointer unused) {
  return (gpointer) conifer_devices_why_no_gpu ();
}

/* CUDA may take seconds to start, and whoever asks about it meanwhile waits. It starts beside the reading, so
 * that it is ready before the main thread has a picture to ask about. */
gboolean conifer_opening_run (ConiferOpening *self, const ConiferMonitor *monitor, GError **error) {
  GThread *starter = g_thread_try_new ("conifer-cuda", start_cuda, NULL, NULL);
  gboolean is_read = read_input (self, monitor, error)
                     && conifer_monitor_update (monitor, _ ("Looking for graphics cards"), 1, error);
  if (starter)
    g_thread_join (starter);
  /* Making a card's context can hold up OpenGL, so that too is done before the 3D view is made. */
  g_autoptr (GArray) devices =
      is_read && self->project
          ? conifer_devices_parse (conifer_settings_text (self->project->settings, CONIFER_KEY_DEVICES), NULL)
          : NULL;
  return is_read;
}

void conifer_opening_free (ConiferOpening *self) {
  g_free (self->path);
  g_clear_pointer (&self->typed, conifer_settings_free);
  g_clear_pointer (&self->fallback, conifer_settings_free);
  g_clear_pointer (&self->volume, conifer_result_unref);
  g_clear_pointer (&self->project, conifer_project_free);
  g_clear_pointer (&self->session, conifer_session_unref);
  g_clear_error (&self->problem);
  g_free (self);
}
