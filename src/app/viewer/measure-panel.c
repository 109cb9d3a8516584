#include "app/viewer/measure-panel.h"

#include "app/viewer/legends.h"
#include "app/viewer/profile-plot.h"
#include "app/viewer/style.h"

#include <glib/gi18n-lib.h>

enum {
  ROW_HEADS,
  ROW_MEAN,
  ROW_DEVIATION,
  ROW_VOXELS,
  ROW_BACKGROUND_MEAN,
  ROW_BACKGROUND_DEVIATION,
  ROW_RATIO,
  N_ROWS
};

struct _ConiferMeasurePanel {
  GtkBox parent_instance;

  ConiferScene *scene;
  GtkLabel *hint;
  GtkWidget *profile, *coarse_note, *buttons;
  GtkGrid *table;
  GtkWidget *names[N_ROWS], *cells[N_ROWS][CONIFER_N_PICTURES];
};

G_DEFINE_FINAL_TYPE (ConiferMeasurePanel, conifer_measure_panel, GTK_TYPE_BOX)

static char *format_cell (const ConiferScene *scene, int row, ConiferWhich which) {
  const ConiferMeasurements *measured = &scene->measurements[which];
  double step = (scene->value_contrast.levels.high - scene->value_contrast.levels.low) / 1000;
  const double figures[N_ROWS][2] = {
    [ROW_MEAN] = { measured->signal.mean, step },
    [ROW_DEVIATION] = { measured->signal.deviation, step },
    [ROW_VOXELS] = { (double) measured->signal.count, 1 },
    [ROW_BACKGROUND_MEAN] = { measured->background.mean, step },
    [ROW_BACKGROUND_DEVIATION] = { measured->background.deviation, step },
    [ROW_RATIO] = { measured->contrast_to_noise, 0.01 },
  };
  if (row == ROW_HEADS)
    return g_strdup (which == CONIFER_CURRENT ? _ ("Current") : _ ("Pinned"));
  return conifer_format_number (figures[row][0], figures[row][1]);
}

static void show_table (ConiferMeasurePanel *self) {
  ConiferScene *scene = self->scene;
  gboolean signal = scene->shapes[CONIFER_SHAPE_SIGNAL].present,
           background = scene->shapes[CONIFER_SHAPE_BACKGROUND].present;
  gboolean compares = conifer_scene_comparison (scene) != CONIFER_COMPARE_OFF;
  const gboolean shown[N_ROWS] = {
    compares, signal, signal, signal, background, background, signal && background
  };

  g_autofree char *mean = g_strdup_printf (_ ("Mean, %s"), conifer_value_unit (conifer_scene_grid (scene)));
  gtk_label_set_text (GTK_LABEL (self->names[ROW_MEAN]), mean);
  gtk_widget_set_visible (GTK_WIDGET (self->table), signal || background);
  for (int row = 0; row < N_ROWS; row++) {
    gtk_widget_set_visible (self->names[row], shown[row]);
    for (int which = 0; which < CONIFER_N_PICTURES; which++) {
      g_autofree char *text = format_cell (scene, row, which);
      gtk_label_set_text (GTK_LABEL (self->cells[row][which]), text);
      gtk_widget_set_visible (self->cells[row][which], shown[row] && (compares || which == CONIFER_CURRENT));
    }
  }
}

static const char *next_step (const ConiferScene *scene) {
  if (scene->tool != CONIFER_TOOL_CROSSHAIR && !scene->shapes[scene->tool].present)
    return _ ("Drag on a slice, or press Space and use the arrow keys.");
  if (scene->shapes[CONIFER_SHAPE_SIGNAL].present && !scene->shapes[CONIFER_SHAPE_BACKGROUND].present)
    return _ ("Add a background region for the contrast-to-noise ratio.");
  return "";
}

static void on_scene_changed (ConiferMeasurePanel *self, ConiferSceneChange change) {
  ConiferScene *scene = self->scene;
  if (!(change & (CONIFER_CHANGE_SLICES | CONIFER_CHANGE_SHAPES | CONIFER_CHANGE_TOOL)))
    return;

  gboolean any = FALSE;
  for (int kind = 0; kind < CONIFER_N_SHAPES; kind++)
    any |= scene->shapes[kind].present;
  gtk_label_set_text (self->hint, next_step (scene));
  gtk_widget_set_visible (GTK_WIDGET (self->hint), *next_step (scene) != '\0');
  gtk_widget_set_visible (self->profile, scene->shapes[CONIFER_SHAPE_RULER].present);
  gtk_widget_set_visible (self->coarse_note, scene->measurements[CONIFER_CURRENT].coarse
                                                 || scene->measurements[CONIFER_PINNED].coarse);
  gtk_widget_set_visible (self->buttons, any);
  show_table (self);
}

static void on_clear (ConiferMeasurePanel *self) {
  conifer_scene_clear_shapes (self->scene);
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
  gtk_widget_class_bind_template_child (widget_class, ConiferMeasurePanel, profile);
  gtk_widget_class_bind_template_child (widget_class, ConiferMeasurePanel, coarse_note);
  gtk_widget_class_bind_template_child (widget_class, ConiferMeasurePanel, buttons);
  gtk_widget_class_bind_template_child (widget_class, ConiferMeasurePanel, table);
  gtk_widget_class_bind_template_callback (widget_class, on_clear);
}

static void conifer_measure_panel_init (ConiferMeasurePanel *self) {
  const char *names[N_ROWS] = {
    "", "", _ ("Deviation"), _ ("Voxels"), _ ("Background"), _ ("Its deviation"), _ ("Contrast to noise")
  };

  gtk_widget_init_template (GTK_WIDGET (self));
  for (int row = 0; row < N_ROWS; row++) {
    self->names[row] = g_object_new (GTK_TYPE_LABEL, "label", names[row], "xalign", 0.0, "hexpand", TRUE,
                                     "wrap", TRUE, NULL);
    gtk_widget_add_css_class (self->names[row], "dim-label");
    gtk_grid_attach (self->table, self->names[row], 0, row, 1, 1);
    for (int which = 0; which < CONIFER_N_PICTURES; which++) {
      self->cells[row][which] = g_object_new (GTK_TYPE_LABEL, "xalign", 1.0, NULL);
      gtk_grid_attach (self->table, self->cells[row][which], which == CONIFER_CURRENT ? 2 : 1, row, 1, 1);
    }
  }
}
