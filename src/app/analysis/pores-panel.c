#include "app/analysis/pores-panel.h"

#include "app/analysis/piece-table.h"
#include "app/analysis/size-chart.h"
#include "app/analysis/threshold-view.h"
#include "app/support/widgets.h"
#include "io/text/text.h"

/* The list's first rows are ConiferCount. */
enum { CHOICE_WALLS = CONIFER_N_COUNTS, CHOICE_NOTHING };

struct _ConiferPoresPanel {
  GtkBox parent_instance;
  GtkDropDown *subject;
  GtkWidget *choices, *threshold_view, *threshold, *automatic, *smallest;
  GtkWidget *status, *stop, *progress, *size_chart, *piece_table;
  GtkLabel *stage, *note;
  GtkGrid *summary, *past;

  ConiferCounter *counter;
  gboolean is_threshold_edited;
  gboolean is_showing; /* the controls are being set, and not by the user */
};

G_DEFINE_FINAL_TYPE (ConiferPoresPanel, conifer_pores_panel, GTK_TYPE_BOX)

/* The labels are kept, so that figures which follow a solve cost no new widgets. NULL hides one. */
static void set_cell (GtkGrid *grid, int column, int row, const char *text) {
  GtkWidget *label = gtk_grid_get_child_at (grid, column, row);
  if (!label) {
    label = g_object_new (GTK_TYPE_LABEL, "xalign", column ? 1.0 : 0.0, "hexpand", column == 0, "wrap",
                          column == 0, NULL);
    gtk_widget_add_css_class (label, column ? "numeric" : "dim-label");
    gtk_grid_attach (grid, label, column, row, 1, 1);
  }
  conifer_label_show (GTK_LABEL (label), text);
}

static void hide_rows_from (GtkGrid *grid, int first) {
  for (int row = first; gtk_grid_get_child_at (grid, 0, row); row++)
    for (int column = 0; gtk_grid_get_child_at (grid, column, row); column++)
      set_cell (grid, column, row, NULL);
  gtk_widget_set_visible (GTK_WIDGET (grid), first > 0);
}

static void show_summary (ConiferPoresPanel *self, const ConiferGrid *grid) {
  g_autoptr (GArray) summary = conifer_analysis_summarise (self->counter->census, &self->counter->thickness);
  int row = 0;
  for (guint i = 0; grid && i < summary->len; i++) {
    const ConiferQuantity *quantity = &g_array_index (summary, ConiferQuantity, i);
    g_autofree char *text = conifer_quantity_to_text (quantity, grid);
    if (g_str_equal (quantity->key, "threshold"))
      continue;
    set_cell (self->summary, 0, row, quantity->label);
    set_cell (self->summary, 1, row++, text);
  }
  hide_rows_from (self->summary, row);
}

static void show_past (ConiferPoresPanel *self, const ConiferGrid *grid) {
  const GArray *past = self->counter->past;
  int rows = grid && past->len > 1 && self->counter->subject == CONIFER_SUBJECT_PIECES ? (int) past->len : 0;
  for (int row = 0; row < rows; row++) {
    const ConiferPastCount *count = &g_array_index (past, ConiferPastCount, row);
    ConiferQuantity porosity = { .unit = CONIFER_UNIT_SHARE, .value = count->porosity };
    g_autofree char *number = g_strdup_printf ("%zu", count->n_pieces);
    g_autofree char *share = isnan (count->porosity) ? NULL : conifer_quantity_to_text (&porosity, grid);
    set_cell (self->past, 0, row, count->caption);
    set_cell (self->past, 1, row, number);
    set_cell (self->past, 2, row, share);
  }
  hide_rows_from (self->past, rows);
}

static char *choose_note (const ConiferCounter *counter, const ConiferGrid *grid) {
  const ConiferResult *map = counter->thickness.map;
  if (counter->failure)
    return g_strdup (counter->failure);
  if (counter->subject != CONIFER_SUBJECT_NOTHING && !counter->is_stopped && !counter->scene->volume)
    return g_strdup (
        _ ("Waiting for the whole volume. If it fills over a quarter of the memory, save it and use "
           "conifer-cli analyse."));
  if (map && grid && map->grid.voxel_mm > 1.5 * grid->voxel_mm)
    return g_strdup_printf (_ ("Shown with voxels binned by %.0f."), map->grid.voxel_mm / grid->voxel_mm);
  if (counter->census && counter->census->n_pieces > CONIFER_MOST_PIECES_LISTED)
    return g_strdup_printf (_ ("The largest %d are listed. An exported table has them all."),
                            CONIFER_MOST_PIECES_LISTED);
  return NULL;
}

/* It keeps its room while idle, so that the table does not jump as the counts follow a solve. */
static void show_progress (ConiferPoresPanel *self) {
  const ConiferCounter *counter = self->counter;
  gboolean is_active = counter->stage || counter->is_stopped;
  gtk_widget_set_opacity (self->status, is_active);
  gtk_widget_set_sensitive (self->stop, is_active);
  conifer_label_update (self->stage, counter->stage        ? counter->stage
                                     : counter->is_stopped ? _ ("Stopped")
                                                           : "");
  gtk_progress_bar_set_fraction (GTK_PROGRESS_BAR (self->progress), counter->stage ? counter->fraction : 0);
  const char *label = counter->is_stopped ? _ ("Start") : _ ("Stop");
  if (g_strcmp0 (label, gtk_button_get_label (GTK_BUTTON (self->stop))) != 0)
    gtk_button_set_label (GTK_BUTTON (self->stop), label);
}

static void show_threshold (ConiferPoresPanel *self) {
  double threshold = self->counter->threshold;
  g_autofree char *text = isnan (threshold) ? g_strdup ("") : g_strdup_printf ("%.5g", threshold);
  if (!g_str_equal (text, gtk_editable_get_text (GTK_EDITABLE (self->threshold))))
    gtk_editable_set_text (GTK_EDITABLE (self->threshold), text);
  gtk_widget_remove_css_class (self->threshold, "error");
}

static gboolean is_being_edited (GtkWidget *entry) {
  return (gtk_widget_get_state_flags (entry) & GTK_STATE_FLAG_FOCUS_WITHIN) != 0;
}

static void show (ConiferPoresPanel *self) {
  const ConiferCounter *counter = self->counter;
  const ConiferWorksheet *sheet = counter->scene->worksheet;
  const ConiferGrid *grid = conifer_scene_grid (counter->scene);
  gboolean has_pieces = counter->census && counter->census->n_pieces > 0;
  self->is_showing = TRUE;
  gtk_drop_down_set_selected (self->subject,
                              (guint[]){ CHOICE_NOTHING, sheet->count, CHOICE_WALLS }[counter->subject]);
  gtk_toggle_button_set_active (GTK_TOGGLE_BUTTON (self->automatic), isnan (sheet->threshold));
  if (!is_being_edited (self->smallest))
    gtk_spin_button_set_value (GTK_SPIN_BUTTON (self->smallest), sheet->fewest_voxels);
  if (!is_being_edited (self->threshold))
    show_threshold (self);
  self->is_showing = FALSE;
  gtk_widget_set_sensitive (self->choices, counter->subject != CONIFER_SUBJECT_NOTHING);
  gtk_widget_set_visible (self->size_chart, has_pieces || counter->thickness.map);
  gtk_widget_set_visible (self->piece_table, has_pieces);
  g_autofree char *note = choose_note (counter, grid);
  conifer_label_show (self->note, note);
  show_summary (self, grid);
  show_past (self, grid);
  show_progress (self);
}

static void on_subject (ConiferPoresPanel *self) {
  guint choice = gtk_drop_down_get_selected (self->subject);
  if (self->is_showing || !self->counter)
    return;
  if (choice < CONIFER_N_COUNTS)
    conifer_counter_choose (self->counter, CONIFER_SUBJECT_PIECES, (ConiferCount) choice);
  else
    conifer_counter_choose (self->counter,
                            choice == CHOICE_WALLS ? CONIFER_SUBJECT_WALLS : CONIFER_SUBJECT_NOTHING,
                            self->counter->scene->worksheet->count);
}

static void on_automatic (ConiferPoresPanel *self, GtkToggleButton *button) {
  if (self->is_showing)
    return;
  conifer_counter_set_threshold (self->counter,
                                 gtk_toggle_button_get_active (button) ? NAN : self->counter->threshold);
  show (self);
}

static void on_threshold_typed (ConiferPoresPanel *self, GtkEditable *entry) {
  double threshold = 0;
  self->is_threshold_edited = FALSE;
  gboolean is_number =
      conifer_text_to_number (gtk_editable_get_text (entry), &threshold) && fabs (threshold) < 1e12;
  conifer_widget_set_class (self->threshold, "error", !is_number);
  if (is_number)
    conifer_counter_set_threshold (self->counter, threshold);
}

static void on_threshold_edited (ConiferPoresPanel *self) {
  self->is_threshold_edited = !self->is_showing;
}

static void on_threshold_left (ConiferPoresPanel *self) {
  if (!self->counter)
    return;
  if (self->is_threshold_edited)
    on_threshold_typed (self, GTK_EDITABLE (self->threshold));
  self->is_showing = TRUE;
  show_threshold (self);
  self->is_showing = FALSE;
}

static void on_smallest (ConiferPoresPanel *self, GtkSpinButton *button) {
  if (!self->is_showing && self->counter)
    conifer_counter_set_fewest_voxels (self->counter, gtk_spin_button_get_value_as_int (button));
}

static void on_tint (ConiferPoresPanel *self, GtkCheckButton *button) {
  conifer_counter_set_tints (self->counter, gtk_check_button_get_active (button));
}

static void on_stop (ConiferPoresPanel *self) {
  conifer_counter_set_stopped (self->counter, !self->counter->is_stopped);
}

ConiferCounter *conifer_pores_panel_get_counter (ConiferPoresPanel *self) {
  return self->counter;
}

ConiferPoresPanel *conifer_pores_panel_add_to (ConiferViewer *viewer) {
  ConiferPoresPanel *self = g_object_new (CONIFER_TYPE_PORES_PANEL, "name", "pores_panel", NULL);
  self->counter = conifer_counter_new (conifer_viewer_get_scene (viewer));
  conifer_threshold_view_bind (CONIFER_THRESHOLD_VIEW (self->threshold_view), self->counter);
  conifer_size_chart_bind (CONIFER_SIZE_CHART (self->size_chart), self->counter);
  conifer_piece_table_bind (CONIFER_PIECE_TABLE (self->piece_table), viewer, self->counter);
  conifer_listen (self->counter, "changed", show, self);
  conifer_listen (self->counter, "progress", show_progress, self);
  conifer_widget_name_by_tooltips (GTK_WIDGET (self));
  conifer_viewer_add_panel (viewer, CONIFER_PORES_PAGE, _ ("Pores"), GTK_WIDGET (self));
  show (self);
  return self;
}

static void conifer_pores_panel_dispose (GObject *object) {
  g_clear_object (&CONIFER_PORES_PANEL (object)->counter);
  G_OBJECT_CLASS (conifer_pores_panel_parent_class)->dispose (object);
}

static void conifer_pores_panel_class_init (ConiferPoresPanelClass *klass) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  G_OBJECT_CLASS (klass)->dispose = conifer_pores_panel_dispose;
  g_type_ensure (CONIFER_TYPE_THRESHOLD_VIEW);
  g_type_ensure (CONIFER_TYPE_SIZE_CHART);
  g_type_ensure (CONIFER_TYPE_PIECE_TABLE);
  gtk_widget_class_set_template_from_resource (widget_class, CONIFER_TEMPLATE ("pores-panel"));
  gtk_widget_class_bind_template_child (widget_class, ConiferPoresPanel, subject);
  gtk_widget_class_bind_template_child (widget_class, ConiferPoresPanel, choices);
  gtk_widget_class_bind_template_child (widget_class, ConiferPoresPanel, threshold_view);
  gtk_widget_class_bind_template_child (widget_class, ConiferPoresPanel, threshold);
  gtk_widget_class_bind_template_child (widget_class, ConiferPoresPanel, automatic);
  gtk_widget_class_bind_template_child (widget_class, ConiferPoresPanel, smallest);
  gtk_widget_class_bind_template_child (widget_class, ConiferPoresPanel, status);
  gtk_widget_class_bind_template_child (widget_class, ConiferPoresPanel, stop);
  gtk_widget_class_bind_template_child (widget_class, ConiferPoresPanel, progress);
  gtk_widget_class_bind_template_child (widget_class, ConiferPoresPanel, size_chart);
  gtk_widget_class_bind_template_child (widget_class, ConiferPoresPanel, piece_table);
  gtk_widget_class_bind_template_child (widget_class, ConiferPoresPanel, stage);
  gtk_widget_class_bind_template_child (widget_class, ConiferPoresPanel, note);
  gtk_widget_class_bind_template_child (widget_class, ConiferPoresPanel, summary);
  gtk_widget_class_bind_template_child (widget_class, ConiferPoresPanel, past);
  gtk_widget_class_bind_template_callback (widget_class, on_subject);
  gtk_widget_class_bind_template_callback (widget_class, on_automatic);
  gtk_widget_class_bind_template_callback (widget_class, on_threshold_typed);
  gtk_widget_class_bind_template_callback (widget_class, on_threshold_edited);
  gtk_widget_class_bind_template_callback (widget_class, on_threshold_left);
  gtk_widget_class_bind_template_callback (widget_class, on_smallest);
  gtk_widget_class_bind_template_callback (widget_class, on_tint);
  gtk_widget_class_bind_template_callback (widget_class, on_stop);
}

static void conifer_pores_panel_init (ConiferPoresPanel *self) {
  gtk_widget_init_template (GTK_WIDGET (self));
}
