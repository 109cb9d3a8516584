#include "app/pages/projection-page.h"

#include "app/model/frames.h"
#include "app/pages/scanner-plots.h"
#include "app/support/latest-task.h"
#include "app/support/widgets.h"
#include "app/viewer/panes/image-pane.h"

enum { PLAYER_PERIOD_MS = 40, FEWEST_ROWS_TO_SEE = 16 };

struct _ConiferProjectionPage {
  GtkBox parent_instance;
  GtkStack *stack;
  GtkToggleButton *projections, *sinograms, *playing, *raw, *corrected, *before_after, *residual;
  ConiferImagePane *before, *pane;
  AdwStatusPage *obstacle;
  GtkAdjustment *position;
  GtkLabel *place;
  ConiferScannerPlots *scanner_plots;

  const ConiferModels *models;
  ConiferLatestTask *task;
  guint player;
  int residual_iteration;
  gboolean levels_found;  /* one grey scale serves a whole series, so that drift shows */
  gboolean levels_chosen; /* by the user, until another series starts */
};

G_DEFINE_FINAL_TYPE (ConiferProjectionPage, conifer_projection_page, GTK_TYPE_BOX)

static ConiferBrowseMode chosen_mode (ConiferProjectionPage *self) {
  GtkToggleButton *buttons[] = { self->raw, self->corrected, self->before_after, self->residual };
  ConiferBrowseMode mode = CONIFER_N_BROWSE_MODES - 1;
  while (mode > 0 && !gtk_toggle_button_get_active (buttons[mode]))
    mode--;
  return mode;
}

static gboolean read_frame (gpointer request, const ConiferMonitor *monitor, GError **error) {
  return conifer_frame_request_run (request, monitor, error);
}

static void show_obstacle (ConiferProjectionPage *self, const GError *error) {
  conifer_status_page_explain (self->obstacle, error);
  gtk_stack_set_visible_child_name (self->stack, "obstacle");
}

static void set_levels (ConiferProjectionPage *self, ConiferLevels levels) {
  conifer_image_pane_set_levels (self->pane, &levels);
  conifer_image_pane_set_levels (self->before, &levels);
}

static void on_levels_wanted (ConiferProjectionPage *self, double low, double high) {
  set_levels (self, (ConiferLevels){ low, high });
  self->levels_chosen = TRUE;
}

static void find_levels (ConiferProjectionPage *self, const ConiferFrameRequest *request) {
  ConiferLevels levels =
      conifer_levels_find (request->image->values, (size_t) request->image->width * request->image->height);
  set_levels (self, request->mode == CONIFER_BROWSE_RESIDUAL ? conifer_levels_centre (levels) : levels);
  self->levels_found = !request->sinogram;
}

static void show_image (ConiferImagePane *pane, const ConiferImage *image, gboolean sinogram,
                        const ConiferVec2 *axis) {
  conifer_image_pane_set_sinogram (pane, sinogram);
  conifer_image_pane_set_guide (pane, axis);
  conifer_image_pane_set_image (pane, image);
}

static void on_frame (gpointer owner, gpointer data, const GError *error) {
  static const char *const titles[] = { N_ ("As stored"), N_ ("Line integrals, as the solver gets them"),
                                        N_ ("After the corrections"),
                                        N_ ("Residual: measured minus modelled") };
  ConiferProjectionPage *self = owner;
  const ConiferFrameRequest *request = data;
  if (error) {
    show_obstacle (self, error);
    return;
  }
  ConiferOutlook *outlook = conifer_document_get_outlook (self->models->document);
  ConiferVec2 axis[2];
  gboolean has_axis = conifer_frame_find_axis (request, conifer_outlook_get_settings (outlook),
                                               conifer_outlook_get_setup (outlook), axis);
  const ConiferImage *last = conifer_image_pane_get_image (self->pane);
  gboolean reshaped = !last || last->width != request->image->width || last->height != request->image->height;

  if (!self->levels_found && !self->levels_chosen)
    find_levels (self, request);
  g_object_set (self->pane, "title", _ (titles[request->mode]), NULL);
  conifer_image_pane_set_colour_map (self->pane, request->mode == CONIFER_BROWSE_RESIDUAL
                                                     ? CONIFER_COLOUR_MAP_DIVERGING
                                                     : CONIFER_COLOUR_MAP_GREY);
  show_image (self->pane, request->image, request->sinogram, has_axis ? axis : NULL);
  show_image (self->before, request->before, request->sinogram, has_axis ? axis : NULL);
  if (reshaped)
    conifer_image_pane_fit (self->pane);
  gtk_stack_set_visible_child_name (self->stack, "frames");
}

static void request_frame (ConiferProjectionPage *self) {
  ConiferDocument *document = self->models->document;
  ConiferDataset *dataset = conifer_document_get_dataset (document);
  ConiferRun *run = conifer_reconstruction_get_run (self->models->reconstruction);
  gboolean sinogram = gtk_toggle_button_get_active (self->sinograms);
  int index = (int) lround (gtk_adjustment_get_value (self->position)),
      count = (int) gtk_adjustment_get_upper (self->position) + 1;
  g_autofree char *place = sinogram ? g_strdup_printf (_ ("Row %d / %d"), index, count - 1)
                                    : g_strdup_printf (_ ("View %d / %d"), index, count - 1);
  conifer_label_update (self->place, place);
  if (!dataset && conifer_document_get_problem (document))
    show_obstacle (self, conifer_document_get_problem (document));
  if (!dataset || !gtk_widget_get_mapped (GTK_WIDGET (self))
      || (chosen_mode (self) == CONIFER_BROWSE_RESIDUAL && !run))
    return;
  ConiferFrameRequest request = { conifer_dataset_ref (dataset),
                                  conifer_settings_copy (conifer_document_get_settings (document)),
                                  chosen_mode (self) == CONIFER_BROWSE_RESIDUAL ? conifer_run_ref (run)
                                                                                : NULL,
                                  chosen_mode (self),
                                  sinogram,
                                  index };
  conifer_latest_task_submit (self->task, g_memdup2 (&request, sizeof request));
}

static void count_frames (ConiferProjectionPage *self) {
  ConiferDataset *dataset = conifer_document_get_dataset (self->models->document);
  const ConiferSetup *setup =
      conifer_outlook_get_setup (conifer_document_get_outlook (self->models->document));
  if (!dataset)
    return;
  const ConiferDatasetInfo *info = conifer_dataset_info (dataset);
  gboolean in_use = setup && chosen_mode (self) != CONIFER_BROWSE_RAW;
  int views = in_use ? setup->geometry->n_views : info->views,
      rows = in_use ? setup->geometry->rows : info->rows;
  int last = MAX ((gtk_toggle_button_get_active (self->sinograms) ? rows : views) - 1, 0);
  /* Binning changes the count, and the same part of the scan should stay on show. */
  double share =
      (gtk_adjustment_get_value (self->position) + 0.5) / (gtk_adjustment_get_upper (self->position) + 1);
  gboolean at_start = gtk_adjustment_get_value (self->position) == 0;
  gtk_adjustment_set_upper (self->position, last);
  gtk_adjustment_set_value (self->position, at_start ? 0 : floor (share * (last + 1)));
}

static void start_series (ConiferProjectionPage *self) {
  if (!self->models)
    return;
  conifer_latest_task_cancel (self->task);
  self->levels_found = self->levels_chosen = FALSE;
  /* A residual waits for the solver's step to end, and the last series must not pass for it. */
  if (chosen_mode (self) == CONIFER_BROWSE_RESIDUAL) {
    conifer_image_pane_set_image (self->pane, NULL);
    g_object_set (self->pane, "title", _ ("Waiting for the residual…"), NULL);
  }
  count_frames (self);
  request_frame (self);
}

static void on_outlook_changed (ConiferProjectionPage *self) {
  self->levels_found = FALSE;
  count_frames (self);
  request_frame (self);
}

static void on_run_changed (ConiferProjectionPage *self) {
  ConiferRunStatus status = conifer_reconstruction_get_status (self->models->reconstruction);
  gtk_widget_set_sensitive (GTK_WIDGET (self->residual), status.has_volume);
  if (gtk_toggle_button_get_active (self->residual) && !status.has_volume)
    gtk_toggle_button_set_active (self->corrected, TRUE);
  else if (gtk_toggle_button_get_active (self->residual) && status.iteration != self->residual_iteration)
    request_frame (self);
  self->residual_iteration = status.iteration;
}

static void on_sinograms_toggled (ConiferProjectionPage *self) {
  count_frames (self);
  gtk_adjustment_set_value (self->position, gtk_toggle_button_get_active (self->sinograms)
                                                ? floor (gtk_adjustment_get_upper (self->position) / 2)
                                                : 0);
  start_series (self);
}

static void on_step (ConiferProjectionPage *self, int steps) {
  gtk_adjustment_set_value (self->position, gtk_adjustment_get_value (self->position) + steps);
}

static gboolean play (gpointer data) {
  ConiferProjectionPage *self = data;
  double next = gtk_adjustment_get_value (self->position) + 1;
  if (!conifer_latest_task_is_busy (self->task) && gtk_widget_get_mapped (GTK_WIDGET (self)))
    gtk_adjustment_set_value (self->position, next > gtk_adjustment_get_upper (self->position) ? 0 : next);
  return G_SOURCE_CONTINUE;
}

static void on_playing_toggled (ConiferProjectionPage *self) {
  gboolean playing = gtk_toggle_button_get_active (self->playing);
  g_clear_handle_id (&self->player, g_source_remove);
  self->player = playing ? g_timeout_add (PLAYER_PERIOD_MS, play, self) : 0;
  gtk_button_set_icon_name (GTK_BUTTON (self->playing),
                            playing ? "media-playback-pause-symbolic" : "media-playback-start-symbolic");
  gtk_widget_set_tooltip_text (GTK_WIDGET (self->playing), playing ? _ ("Pause") : _ ("Play"));
}

static void on_opened (ConiferProjectionPage *self) {
  ConiferDataset *dataset = conifer_document_get_dataset (self->models->document);
  gboolean thin = dataset && conifer_dataset_info (dataset)->rows < FEWEST_ROWS_TO_SEE;
  gtk_toggle_button_set_active (thin ? self->sinograms : self->projections, TRUE);
  gtk_toggle_button_set_active (self->playing, FALSE);
  gtk_toggle_button_set_active (self->raw, TRUE);
  conifer_image_pane_set_image (self->pane, NULL);
  on_sinograms_toggled (self);
}

GtkWidget *conifer_projection_page_get_pictures (ConiferProjectionPage *self) {
  return GTK_WIDGET (self->stack);
}

gboolean conifer_projection_page_is_comparing (ConiferProjectionPage *self) {
  return gtk_widget_get_mapped (GTK_WIDGET (self)) && chosen_mode (self) == CONIFER_BROWSE_BEFORE_AFTER;
}

void conifer_projection_page_attach (ConiferProjectionPage *self, const ConiferModels *models) {
  self->models = models;
  conifer_scanner_plots_attach (self->scanner_plots, models->reconstruction);
  conifer_listen (models->document, "opened", on_opened, self);
  conifer_listen (conifer_document_get_outlook (models->document), "changed", on_outlook_changed, self);
  conifer_listen (models->reconstruction, "changed", on_run_changed, self);
  conifer_listen (self->position, "value-changed", request_frame, self);
  g_signal_connect_after (self, "map", G_CALLBACK (request_frame), NULL);
}

static void conifer_projection_page_dispose (GObject *object) {
  ConiferProjectionPage *self = CONIFER_PROJECTION_PAGE (object);
  self->models = NULL;
  g_clear_handle_id (&self->player, g_source_remove);
  g_clear_pointer (&self->task, conifer_latest_task_free);
  G_OBJECT_CLASS (conifer_projection_page_parent_class)->dispose (object);
}

static void conifer_projection_page_class_init (ConiferProjectionPageClass *klass) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  G_OBJECT_CLASS (klass)->dispose = conifer_projection_page_dispose;
  g_type_ensure (CONIFER_TYPE_IMAGE_PANE);
  g_type_ensure (CONIFER_TYPE_SCANNER_PLOTS);
  gtk_widget_class_set_template_from_resource (widget_class, CONIFER_TEMPLATE ("projection-page"));
  gtk_widget_class_bind_template_child (widget_class, ConiferProjectionPage, stack);
  gtk_widget_class_bind_template_child (widget_class, ConiferProjectionPage, projections);
  gtk_widget_class_bind_template_child (widget_class, ConiferProjectionPage, sinograms);
  gtk_widget_class_bind_template_child (widget_class, ConiferProjectionPage, playing);
  gtk_widget_class_bind_template_child (widget_class, ConiferProjectionPage, raw);
  gtk_widget_class_bind_template_child (widget_class, ConiferProjectionPage, corrected);
  gtk_widget_class_bind_template_child (widget_class, ConiferProjectionPage, before_after);
  gtk_widget_class_bind_template_child (widget_class, ConiferProjectionPage, residual);
  gtk_widget_class_bind_template_child (widget_class, ConiferProjectionPage, before);
  gtk_widget_class_bind_template_child (widget_class, ConiferProjectionPage, pane);
  gtk_widget_class_bind_template_child (widget_class, ConiferProjectionPage, obstacle);
  gtk_widget_class_bind_template_child (widget_class, ConiferProjectionPage, position);
  gtk_widget_class_bind_template_child (widget_class, ConiferProjectionPage, place);
  gtk_widget_class_bind_template_child (widget_class, ConiferProjectionPage, scanner_plots);
  gtk_widget_class_bind_template_callback (widget_class, start_series);
  gtk_widget_class_bind_template_callback (widget_class, on_sinograms_toggled);
  gtk_widget_class_bind_template_callback (widget_class, on_playing_toggled);
  gtk_widget_class_bind_template_callback (widget_class, on_step);
  gtk_widget_class_bind_template_callback (widget_class, on_levels_wanted);
}

static void conifer_projection_page_init (ConiferProjectionPage *self) {
  static const ConiferTaskKind reading = { read_frame, on_frame,
                                           (GDestroyNotify) conifer_frame_request_free };
  self->task = conifer_latest_task_new (&reading, self);
  gtk_widget_init_template (GTK_WIDGET (self));
  conifer_image_pane_link (self->before, self->pane);
  /* So that a dead pixel shows as one. */
  conifer_image_pane_set_smooth (self->before, FALSE);
  conifer_image_pane_set_smooth (self->pane, FALSE);
}
