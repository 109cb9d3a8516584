#include "app/model/opening.h"

#include "base/setting-error.h"
#include "device/device-list.h"
#include "io/images/image-file.h"
#include "io/volumes/volume-file.h"
#include "settings/recipe.h"
#include "volume/result-file.h"

#include <glib/gi18n.h>

/* A stack of images may be either. A result of ours says so, or has a project beside it whose input is
 * something else. */
static gboolean is_volume (const char *path) {
  if (g_str_has_suffix (path, ".nrrd") || conifer_is_saved_volume (path))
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

static gboolean read_project (ConiferOpening *self, GError **error) {
  if (self->as == CONIFER_OPEN_DEMONSTRATION) {
    self->project = conifer_project_new_demonstration (
        self->typed ? (int) conifer_settings_number (self->typed, CONIFER_KEY_SIZE, 0) : 0);
    if (self->typed)
      conifer_settings_overlay (self->project->settings, self->typed);
  } else if (self->as_recipe) {
    g_autoptr (ConiferProject) recipe = conifer_project_open (self->path, NULL, error);
    self->project = recipe ? conifer_recipe_apply (recipe, recipe->input, self->typed, error) : NULL;
  } else {
    self->project = conifer_project_open (self->path, self->typed, error);
  }
  for (ConiferKey key = 0; self->project && self->fallback && key < CONIFER_N_KEYS; key++)
    if (conifer_settings_origin (self->project->settings, key) == CONIFER_ORIGIN_DEFAULT)
      conifer_settings_assign (self->project->settings, self->fallback, key);
  return self->project != NULL;
}

/* A format that is never a scan's images may still be a scanner's file, so that is tried first. */
static gboolean read_volume_instead (ConiferOpening *self, const ConiferMonitor *monitor) {
  const ConiferImageFormat *format = self->path ? conifer_image_format_named (self->path) : NULL;
  self->volume = format && format->volumes_only ? conifer_result_read (self->path, monitor, NULL) : NULL;
  if (!self->volume)
    return FALSE;
  g_clear_pointer (&self->project, conifer_project_free);
  g_clear_error (&self->problem);
  return TRUE;
}

static gboolean read_input (ConiferOpening *self, const ConiferMonitor *monitor, GError **error) {
  if (self->as == CONIFER_OPEN_VOLUME || (self->as == CONIFER_OPEN_ANYTHING && is_volume (self->path))) {
    self->volume = conifer_result_read (self->path, monitor, error);
    return self->volume != NULL;
  }
  if (self->as != CONIFER_OPEN_AGAIN && !read_project (self, error))
    return FALSE;

  self->dataset = conifer_dataset_open (self->project, monitor, &self->problem);
  if (!self->dataset && self->as != CONIFER_OPEN_AGAIN && !conifer_setting_error_get_key (self->problem)) {
    if (read_volume_instead (self, monitor))
      return TRUE;
    g_propagate_error (error, g_steal_pointer (&self->problem));
    return FALSE;
  }
  if (self->dataset && conifer_dataset_info (self->dataset)->has_images)
    conifer_dataset_load (self->dataset, monitor, &self->problem);
  return TRUE;
}

static void read_worksheet (ConiferOpening *self) {
  if (!self->volume
      && !(self->as == CONIFER_OPEN_ANYTHING && g_str_has_suffix (self->path, CONIFER_PROJECT_SUFFIX)))
    return;
  self->worksheet.path = conifer_worksheet_path_beside (self->path);
  self->worksheet.sheet = conifer_worksheet_read (self->worksheet.path, &self->worksheet.problem);
}

void conifer_kept_worksheet_clear (ConiferKeptWorksheet *kept) {
  g_clear_pointer (&kept->path, g_free);
  g_clear_pointer (&kept->sheet, conifer_worksheet_free);
  g_clear_error (&kept->problem);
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
  if (is_read)
    read_worksheet (self);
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
  g_clear_pointer (&self->dataset, conifer_dataset_unref);
  g_clear_error (&self->problem);
  conifer_kept_worksheet_clear (&self->worksheet);
  g_free (self);
}
