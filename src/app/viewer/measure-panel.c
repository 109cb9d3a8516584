#include "app/viewer/measure-panel.h"

#include "app/viewer/legends.h"
#include "app/viewer/profile-plot.h"
#include "app/viewer/style.h"

#include <glib/gi18n-lib.h>

/* The table has a row of headings, and a column of labels before the pinned and the current figures. */
enum { TABLE_ROWS = CONIFER_MOST_QUANTITIES + 1, TABLE_COLUMNS = 3, MOST_ROWS_ON_SHOW = 5 };

struct _ConiferMeasurePanel {
  GtkBox parent_instance;

  ConiferScene *scene;
  gboolean updating; /* the controls are being set from the scene */
  GtkLabel *hint;
  GtkListBox *list;
  GtkEditable *name;
  GtkCheckButton *snaps;
  GtkSpinButton *length;
  GtkGrid *table;
  GtkWidget *scroller, *details, *length_box, *profile, *align_button, *coarse_note, *export_button;
};

G_DEFINE_FINAL_TYPE (ConiferMeasurePanel, conifer_measure_panel, GTK_TYPE_BOX)

static void set_text (GtkWidget *label, const char *text) {
  if (!g_str_equal (gtk_label_get_text (GTK_LABEL (label)), text))
    gtk_label_set_text (GTK_LABEL (label), text);
}

static char *format (ConiferScene *scene, const ConiferQuantity *quantity) {
  return conifer_format_quantity (quantity, conifer_scene_grid (scene));
}

static GtkWidget *row_new (void) {
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 8), *figure = gtk_label_new (NULL);
  gtk_widget_add_css_class (figure, "numeric");
  gtk_box_append (GTK_BOX (box), g_object_new (GTK_TYPE_LABEL, "xalign", 0.0, "hexpand", TRUE, "ellipsize",
                                               PANGO_ELLIPSIZE_END, "single-line-mode", TRUE, NULL));
  gtk_box_append (GTK_BOX (box), figure);
  return box;
}

static void show_row (ConiferMeasurePanel *self, int index) {
  if (!gtk_list_box_get_row_at_index (self->list, index))
    gtk_list_box_append (self->list, row_new ());
  GtkWidget *box = gtk_list_box_row_get_child (gtk_list_box_get_row_at_index (self->list, index));
  const ConiferReading *reading = conifer_scene_reading (self->scene, CONIFER_CURRENT, index);
  g_autofree char *figure =
      reading && reading->n_quantities > 0 ? format (self->scene, &reading->quantities[0]) : NULL;
  set_text (gtk_widget_get_first_child (box),
            conifer_worksheet_gauge (self->scene->worksheet, (guint) index)->name);
  set_text (gtk_widget_get_last_child (box), figure ? figure : "–");
}

/* The rows are alike, so their places are known before they are laid out. */
static void fit_list (ConiferMeasurePanel *self, int count, gboolean newly_selected) {
  GtkAdjustment *scroll = gtk_scrolled_window_get_vadjustment (GTK_SCROLLED_WINDOW (self->scroller));
  int row_height = 0;
  gtk_widget_measure (GTK_WIDGET (gtk_list_box_get_row_at_index (self->list, 0)), GTK_ORIENTATION_VERTICAL,
                      -1, &row_height, NULL, NULL, NULL);
  gtk_scrolled_window_set_min_content_height (GTK_SCROLLED_WINDOW (self->scroller),
                                              MIN (count, MOST_ROWS_ON_SHOW) * row_height);
  if (!newly_selected)
    return;
  gtk_adjustment_set_upper (scroll, count * row_height);
  gtk_adjustment_clamp_page (scroll, self->scene->selected * row_height,
                             (self->scene->selected + 1) * row_height);
}

static void show_list (ConiferMeasurePanel *self) {
  int count = (int) self->scene->worksheet->gauges->len;
  for (int index = 0; index < count; index++)
    show_row (self, index);
  while (gtk_list_box_get_row_at_index (self->list, count))
    gtk_list_box_remove (self->list, GTK_WIDGET (gtk_list_box_get_row_at_index (self->list, count)));
  GtkListBoxRow *selected =
      self->scene->selected >= 0 ? gtk_list_box_get_row_at_index (self->list, self->scene->selected) : NULL;
  gtk_widget_set_visible (self->scroller, count > 0);
  gtk_widget_set_visible (self->export_button, count > 0);
  if (count > 0)
    fit_list (self, count, selected && selected != gtk_list_box_get_selected_row (self->list));
  gtk_list_box_select_row (self->list, selected);
}

static void show_cell (ConiferMeasurePanel *self, int row, int column, const char *text) {
  GtkWidget *cell = gtk_grid_get_child_at (self->table, column, row);
  gtk_widget_set_visible (cell, text != NULL);
  set_text (cell, text ? text : "");
}

static void show_table (ConiferMeasurePanel *self) {
  ConiferScene *scene = self->scene;
  const ConiferReading *current = conifer_scene_reading (scene, CONIFER_CURRENT, scene->selected);
  const ConiferReading *pinned = conifer_scene_reading (scene, CONIFER_PINNED, scene->selected);
  show_cell (self, 0, 0, NULL);
  show_cell (self, 0, 1, pinned ? _ ("Pinned") : NULL);
  show_cell (self, 0, 2, pinned ? _ ("Current") : NULL);
  for (int i = 0; i < CONIFER_MOST_QUANTITIES; i++) {
    const ConiferQuantity *quantity = current && i < current->n_quantities ? &current->quantities[i] : NULL;
    g_autofree char *figure = quantity ? format (scene, quantity) : NULL;
    g_autofree char *other =
        quantity && pinned
            ? format (scene, &(ConiferQuantity){ .unit = quantity->unit,
                                                 .value = conifer_reading_get (pinned, quantity->key) })
            : NULL;
    show_cell (self, i + 1, 0, quantity ? quantity->label : NULL);
    show_cell (self, i + 1, 1, other);
    show_cell (self, i + 1, 2, figure);
  }
}

static gboolean lies_along_slices (const ConiferScene *scene, const ConiferGauge *gauge) {
  ConiferVec3 normal =
      conifer_pose_direction_from_space (&scene->pose, conifer_vec3_cross (gauge->right, gauge->up));
  return fmax (fabs (normal.x), fmax (fabs (normal.y), fabs (normal.z))) > 1 - 1e-9;
}

static void show_details (ConiferMeasurePanel *self, const ConiferGauge *gauge) {
  double span_mm = conifer_vec3_length (conifer_vec3_sub (gauge->points_mm[1], gauge->points_mm[0]));
  double length =
      round ((gauge->length_mm > 0 ? gauge->length_mm : 2 * span_mm) / self->scene->frame_grid.voxel_mm);
  self->updating = TRUE;
  if (!g_str_equal (gtk_editable_get_text (self->name), gauge->name))
    gtk_editable_set_text (self->name, gauge->name);
  gtk_check_button_set_active (self->snaps, gauge->snaps);
  if (length != gtk_spin_button_get_value (self->length))
    gtk_spin_button_set_value (self->length, length);
  self->updating = FALSE;
  gtk_widget_set_visible (GTK_WIDGET (self->snaps),
                          gauge->kind == CONIFER_GAUGE_RULER || conifer_gauge_is_round (gauge));
  gtk_widget_set_visible (self->length_box, gauge->kind == CONIFER_GAUGE_CYLINDER);
  gtk_widget_set_visible (self->profile, gauge->kind == CONIFER_GAUGE_RULER);
  gtk_widget_set_visible (self->align_button,
                          gauge->kind == CONIFER_GAUGE_CYLINDER || !lies_along_slices (self->scene, gauge));
  show_table (self);
}

static const char *next_step (const ConiferScene *scene) {
  switch (scene->tool) {
  case CONIFER_GAUGE_RULER:
    return _ ("Drag from one edge to another.");
  case CONIFER_GAUGE_ANGLE:
    return _ ("Drag from the corner along one side, then move the other arm.");
  case CONIFER_GAUGE_CIRCLE:
  case CONIFER_GAUGE_SPHERE:
  case CONIFER_GAUGE_CYLINDER:
    return _ ("Drag across its diameter. It is fitted to the edges.");
  case CONIFER_GAUGE_REGION:
    return _ ("Drag an ellipse for its mean and deviation.");
  case CONIFER_GAUGE_BACKGROUND:
    return _ ("Drag an ellipse for the regions’ contrast to noise.");
  default:
    return _ ("Choose a tool, or drag a handle to adjust a measurement.");
  }
}

static void on_scene_changed (ConiferMeasurePanel *self, ConiferSceneChange change) {
  ConiferScene *scene = self->scene;
  const ConiferGauge *gauge = conifer_scene_grid (scene) ? conifer_scene_selected_gauge (scene) : NULL;
  if (!(change & (CONIFER_CHANGE_READINGS | CONIFER_CHANGE_SHAPES | CONIFER_CHANGE_TOOL)))
    return;
  set_text (GTK_WIDGET (self->hint), next_step (scene));
  gtk_widget_set_visible (self->coarse_note, scene->measurements[CONIFER_CURRENT].coarse
                                                 || scene->measurements[CONIFER_PINNED].coarse);
  gtk_widget_set_visible (self->details, gauge != NULL);
  show_list (self);
  if (gauge)
    show_details (self, gauge);
}

static void on_row_activated (ConiferMeasurePanel *self, GtkListBoxRow *row) {
  conifer_scene_select (self->scene, gtk_list_box_row_get_index (row));
  conifer_scene_move_crosshair (self->scene,
                                conifer_gauge_centre (conifer_scene_selected_gauge (self->scene), NULL));
}

static ConiferGauge *edited_gauge (ConiferMeasurePanel *self) {
  return self->scene && !self->updating ? conifer_scene_selected_gauge (self->scene) : NULL;
}

static void on_edited (ConiferMeasurePanel *self) {
  ConiferGauge *gauge = edited_gauge (self);
  if (!gauge)
    return;
  g_free (gauge->name);
  gauge->name = g_strdup (gtk_editable_get_text (self->name));
  gauge->snaps = gtk_check_button_get_active (self->snaps);
  conifer_scene_changed (self->scene, CONIFER_CHANGE_SHAPES);
}

static void on_length_edited (ConiferMeasurePanel *self) {
  ConiferGauge *gauge = edited_gauge (self);
  if (!gauge)
    return;
  gauge->length_mm = gtk_spin_button_get_value (self->length) * self->scene->frame_grid.voxel_mm;
  conifer_scene_changed (self->scene, CONIFER_CHANGE_SHAPES);
}

static void on_delete (ConiferMeasurePanel *self) {
  conifer_scene_remove_selected (self->scene);
}

/* With a cylinder's fitted axis, or else the plane that the gauge was drawn in. */
static void on_align (ConiferMeasurePanel *self) {
  const ConiferGauge *gauge = edited_gauge (self);
  const ConiferReading *reading = conifer_scene_reading (self->scene, CONIFER_CURRENT, self->scene->selected);
  if (!gauge)
    return;
  ConiferPose pose = gauge->kind == CONIFER_GAUGE_CYLINDER && reading
                         ? conifer_pose_along (reading->fit.round.centre_mm, reading->fit.round.axis)
                         : conifer_pose_along (conifer_gauge_centre (gauge, NULL),
                                               conifer_vec3_cross (gauge->right, gauge->up));
  conifer_scene_set_pose (self->scene, &pose);
}

GtkWidget *conifer_measure_panel_new (ConiferScene *scene) {
  ConiferMeasurePanel *self = g_object_new (CONIFER_TYPE_MEASURE_PANEL, NULL);
  self->scene = scene;
  conifer_profile_plot_bind (CONIFER_PROFILE_PLOT (self->profile), scene);
  conifer_scene_observe (scene, G_CALLBACK (on_scene_changed), self);
  return GTK_WIDGET (self);
}

static void conifer_measure_panel_class_init (ConiferMeasurePanelClass *klass) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  g_type_ensure (CONIFER_TYPE_PROFILE_PLOT);
  gtk_widget_class_set_template_from_resource (widget_class, CONIFER_VIEWER_RESOURCES "/viewer-measure.ui");
  gtk_widget_class_bind_template_child (widget_class, ConiferMeasurePanel, hint);
  gtk_widget_class_bind_template_child (widget_class, ConiferMeasurePanel, scroller);
  gtk_widget_class_bind_template_child (widget_class, ConiferMeasurePanel, list);
  gtk_widget_class_bind_template_child (widget_class, ConiferMeasurePanel, details);
  gtk_widget_class_bind_template_child (widget_class, ConiferMeasurePanel, name);
  gtk_widget_class_bind_template_child (widget_class, ConiferMeasurePanel, snaps);
  gtk_widget_class_bind_template_child (widget_class, ConiferMeasurePanel, length_box);
  gtk_widget_class_bind_template_child (widget_class, ConiferMeasurePanel, length);
  gtk_widget_class_bind_template_child (widget_class, ConiferMeasurePanel, profile);
  gtk_widget_class_bind_template_child (widget_class, ConiferMeasurePanel, table);
  gtk_widget_class_bind_template_child (widget_class, ConiferMeasurePanel, align_button);
  gtk_widget_class_bind_template_child (widget_class, ConiferMeasurePanel, coarse_note);
  gtk_widget_class_bind_template_child (widget_class, ConiferMeasurePanel, export_button);
  gtk_widget_class_bind_template_callback (widget_class, on_row_activated);
  gtk_widget_class_bind_template_callback (widget_class, on_edited);
  gtk_widget_class_bind_template_callback (widget_class, on_length_edited);
  gtk_widget_class_bind_template_callback (widget_class, on_delete);
  gtk_widget_class_bind_template_callback (widget_class, on_align);
}

static void conifer_measure_panel_init (ConiferMeasurePanel *self) {
  gtk_widget_init_template (GTK_WIDGET (self));
  for (int row = 0; row < TABLE_ROWS; row++)
    for (int column = 0; column < TABLE_COLUMNS; column++) {
      GtkWidget *cell = g_object_new (GTK_TYPE_LABEL, "xalign", column ? 1.0 : 0.0, "hexpand", column == 0,
                                      "wrap", column == 0, NULL);
      if (row == 0 || column == 0)
        gtk_widget_add_css_class (cell, "dim-label");
      gtk_grid_attach (self->table, cell, column, row, 1, 1);
    }
}
