/* Joins the pores panel to the window: its exports, and the choices that the queue takes from it. */
#include "app/window-private.h"

#include "app/analysis/exports.h"
#include "app/analysis/pores-panel.h"

typedef struct {
  ConiferExport kind;
  ConiferResult *volume;
  ConiferWorksheet *sheet;
  char *path;
  gboolean with_walls;
  GdkTexture *view;
} Job;

static gboolean write_job (gpointer data, ConiferDestination destination, const ConiferMonitor *monitor,
                           GError **error) {
  const Job *job = data;
  g_auto (ConiferAnalysis) analysis = { conifer_field_of_result (job->volume), job->sheet, job->path,
                                        job->volume->project, monitor };
  g_autofree guint32 *pixels = NULL;
  if (job->view) {
    analysis.view.width = gdk_texture_get_width (job->view);
    analysis.view.height = gdk_texture_get_height (job->view);
    analysis.view.pixels = pixels =
        g_new (guint32, (size_t) analysis.view.width * (size_t) analysis.view.height);
    gdk_texture_download (job->view, (guchar *) pixels, (size_t) analysis.view.width * sizeof *pixels);
  }
  return (!job->with_walls || conifer_analysis_measure_walls (&analysis, CONIFER_MOST_VOXELS_TO_SHOW, error))
         && conifer_analysis_export (&analysis, job->kind, destination, error);
}

static void free_job (gpointer data) {
  Job *job = data;
  conifer_result_unref (job->volume);
  conifer_worksheet_free (job->sheet);
  g_free (job->path);
  g_clear_object (&job->view);
  g_free (job);
}

/* Of the volume as it is now, however the solve goes on while a name is chosen. */
static void export(GSimpleAction *action, GVariant *name, gpointer data) {
  ConiferWindow *self = data;
  const ConiferExportChoice *choice = conifer_export_choice_named (g_variant_get_string (name, NULL));
  ConiferViewer *viewer = conifer_volume_page_get_viewer (self->volume_page);
  const ConiferScene *scene = self->counter->scene;
  ConiferDocument *document = self->models.document;
  if (!scene->volume) {
    conifer_toast (GTK_WIDGET (self), _ ("The whole volume is not at hand. Choose something to find first"));
    return;
  }
  gboolean is_report = choice->kind == CONIFER_EXPORT_REPORT;
  Job job = { choice->kind,
              conifer_result_ref (scene->volume),
              conifer_worksheet_copy (scene->worksheet),
              g_strdup (conifer_document_get_volume (document) ? conifer_document_get_path (document) : NULL),
              is_report && self->counter->subject == CONIFER_SUBJECT_WALLS,
              is_report && conifer_viewer_has_3d (viewer) ? conifer_viewer_grab (viewer, CONIFER_PANE_3D)
                                                          : NULL };
  g_autofree char *tail = g_strconcat (choice->tail, choice->ending, NULL);
  conifer_window_export (self, _ ("Export"), tail, choice->ending,
                         (ConiferExportJob){ write_job, g_memdup2 (&job, sizeof job), free_job });
}

static void on_scene_changed (ConiferWindow *self, ConiferSceneChange change, ConiferScene *scene) {
  if (change & CONIFER_CHANGE_SHAPES)
    conifer_scan_queue_set_worksheet (self->models.queue, scene->worksheet);
}

void conifer_window_add_analysis (ConiferWindow *self) {
  static const GActionEntry entries[] = { { "export", export, "s" } };
  g_action_map_add_action_entries (G_ACTION_MAP (self), entries, G_N_ELEMENTS (entries), self);
  self->counter = conifer_pores_panel_get_counter (
      conifer_pores_panel_add_to (conifer_volume_page_get_viewer (self->volume_page)));
  conifer_listen (self->counter->scene, "changed", on_scene_changed, self);
}
