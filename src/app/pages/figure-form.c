#include "app/pages/figure-form.h"

#include "app/support/widgets.h"
#include "app/viewer/scene.h"

struct _ConiferFigureForm {
  GtkBox parent_instance;
  GtkDropDown *view;
  GtkSpinButton *width, *resolution;
  GtkCheckButton *gauges, *legends;
  GtkLabel *size;
  ConiferViewer *viewer;
};

G_DEFINE_FINAL_TYPE (ConiferFigureForm, conifer_figure_form, GTK_TYPE_BOX)

static guint changed_signal;

/* The list has the slices in the reverse of their order as panes, so this converts both ways. */
static guint swap_slices (guint place) {
  return place < CONIFER_PANE_3D ? CONIFER_PANE_XY - place : place;
}

static gboolean read_form (ConiferFigureForm *self, ConiferFigure *figure, int *width, int *height) {
  *figure = (ConiferFigure){ swap_slices (gtk_drop_down_get_selected (self->view)),
                             gtk_spin_button_get_value (self->width),
                             gtk_spin_button_get_value_as_int (self->resolution),
                             gtk_check_button_get_active (self->gauges),
                             gtk_check_button_get_active (self->legends) };
  conifer_figure_size (self->viewer, figure, width, height);
  return MAX (*width, *height) <= CONIFER_FIGURE_MOST_PIXELS;
}

gboolean conifer_figure_form_get (ConiferFigureForm *self, ConiferFigure *figure) {
  int width = 0, height = 0;
  gtk_spin_button_update (self->width);
  gtk_spin_button_update (self->resolution);
  return read_form (self, figure, &width, &height);
}

static void on_edited (ConiferFigureForm *self) {
  ConiferFigure figure;
  int width = 0, height = 0;
  if (!self->viewer)
    return;
  gboolean fits = read_form (self, &figure, &width, &height);
  g_autofree char *text = fits ? g_strdup_printf (_ ("%d × %d pixels, with a scale bar"), width, height)
                               : g_strdup_printf (_ ("%d × %d pixels is too many: a side may have %d"), width,
                                                  height, CONIFER_FIGURE_MOST_PIXELS);
  gtk_label_set_text (self->size, text);
  conifer_widget_set_class (GTK_WIDGET (self->size), "error", !fits);
  g_signal_emit (self, changed_signal, 0);
}

ConiferFigureForm *conifer_figure_form_new (ConiferViewer *viewer, const ConiferFigure *last) {
  ConiferFigureForm *self = g_object_new (CONIFER_TYPE_FIGURE_FORM, NULL);
  ConiferPane maximised = conifer_viewer_get_scene (viewer)->maximised;
  if (last->width_mm > 0) {
    gtk_drop_down_set_selected (self->view, swap_slices (last->pane));
    gtk_spin_button_set_value (self->width, last->width_mm);
    gtk_spin_button_set_value (self->resolution, last->dots_per_inch);
    gtk_check_button_set_active (self->gauges, last->shows_gauges);
    gtk_check_button_set_active (self->legends, last->shows_legends);
  }
  if (maximised != CONIFER_PANE_ALL)
    gtk_drop_down_set_selected (self->view, swap_slices (maximised));
  g_set_weak_pointer (&self->viewer, viewer);
  on_edited (self);
  return self;
}

static void conifer_figure_form_dispose (GObject *object) {
  g_clear_weak_pointer (&CONIFER_FIGURE_FORM (object)->viewer);
  G_OBJECT_CLASS (conifer_figure_form_parent_class)->dispose (object);
}

static void conifer_figure_form_class_init (ConiferFigureFormClass *klass) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  G_OBJECT_CLASS (klass)->dispose = conifer_figure_form_dispose;
  changed_signal = conifer_signal_new (klass, "changed", G_TYPE_NONE);
  gtk_widget_class_set_template_from_resource (widget_class, CONIFER_TEMPLATE ("figure-form"));
  gtk_widget_class_bind_template_child (widget_class, ConiferFigureForm, view);
  gtk_widget_class_bind_template_child (widget_class, ConiferFigureForm, width);
  gtk_widget_class_bind_template_child (widget_class, ConiferFigureForm, resolution);
  gtk_widget_class_bind_template_child (widget_class, ConiferFigureForm, gauges);
  gtk_widget_class_bind_template_child (widget_class, ConiferFigureForm, legends);
  gtk_widget_class_bind_template_child (widget_class, ConiferFigureForm, size);
  gtk_widget_class_bind_template_callback (widget_class, on_edited);
}

static void conifer_figure_form_init (ConiferFigureForm *self) {
  gtk_widget_init_template (GTK_WIDGET (self));
}
