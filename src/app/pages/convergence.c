#include "app/pages/convergence.h"

#include "app/model/setting-text.h"
#include "app/pages/plot.h"
#include "app/support/widgets.h"

struct _ConiferConvergence {
  GtkBox parent_instance;
  ConiferPlot *objective, *held_out;
  GtkWidget *held_out_box, *scrubber;
  GtkLabel *figures;
  GtkAdjustment *position;

  ConiferReconstruction *reconstruction;
  ConiferSnapshot *past;
  guint run_number, n_plotted, n_held_out;
  gboolean updating;
};

G_DEFINE_FINAL_TYPE (ConiferConvergence, conifer_convergence, GTK_TYPE_BOX)

enum { PLOT_HEIGHT = 119 };

static guint scrubbed_signal;

static void plot_new_steps (ConiferConvergence *self, const ConiferTimeline *timeline) {
  for (; self->n_plotted < timeline->steps->len; self->n_plotted++) {
    const ConiferTimelineStep *step = &g_array_index (timeline->steps, ConiferTimelineStep, self->n_plotted);
    /* An edit changes the function, so its values are not joined to the earlier ones. */
    conifer_plot_add_point (
        self->objective,
        (ConiferPlotPoint){ step->iteration.number, step->iteration.objective, step->edits != NULL });
    if (step->edits)
      conifer_plot_add_mark (self->objective, step->iteration.number - 0.5, step->edits);
  }
}

static int compare_strengths (gconstpointer a, gconstpointer b) {
  double first = ((const ConiferHeldOut *) a)->strength, second = ((const ConiferHeldOut *) b)->strength;
  return (first > second) - (first < second);
}

static void plot_held_out (ConiferConvergence *self) {
  ConiferRun *run = conifer_reconstruction_get_run (self->reconstruction);
  g_autoptr (GArray) trials = run ? conifer_run_dup_held_out (run) : NULL;
  guint count = trials ? trials->len : 0;
  gtk_widget_set_visible (self->held_out_box, count > 0);
  if (count == self->n_held_out || !trials)
    return;
  self->n_held_out = count;
  conifer_plot_clear (self->held_out);
  g_array_sort (trials, compare_strengths);
  double least = INFINITY;
  for (guint i = 0; i < count; i++) {
    const ConiferHeldOut *trial = &g_array_index (trials, ConiferHeldOut, i);
    conifer_plot_add_point (self->held_out, (ConiferPlotPoint){ trial->strength, trial->error });
    if (trial->error < least)
      conifer_plot_set_cursor (self->held_out, trial->strength);
    least = MIN (least, trial->error);
  }
}

static void show_figures (ConiferConvergence *self, const ConiferTimeline *timeline) {
  ConiferRunStatus status = conifer_reconstruction_get_status (self->reconstruction);
  const ConiferIteration *last = conifer_timeline_last_iteration (timeline);
  g_autofree char *total = conifer_describe_seconds (status.seconds);
  g_autofree char *each = last ? conifer_describe_seconds (last->seconds) : NULL;
  g_autofree char *text = last ? g_strdup_printf (_ ("%s an iteration · %s in all"), each, total)
                               : g_strdup_printf (_ ("%s in all"), total);
  conifer_label_update (self->figures, last || status.has_volume ? text : "");
}

static void show_position (ConiferConvergence *self) {
  const ConiferTimeline *timeline = conifer_reconstruction_get_timeline (self->reconstruction);
  const ConiferSnapshot *first = conifer_timeline_find_picture (timeline, 0),
                        *last = conifer_timeline_find_picture (timeline, G_MAXINT);
  self->updating = TRUE;
  gtk_adjustment_set_lower (self->position, first ? first->iteration : 0);
  gtk_adjustment_set_upper (self->position, last ? last->iteration : 0);
  if (!self->past)
    gtk_adjustment_set_value (self->position, last ? last->iteration : 0);
  self->updating = FALSE;
  gtk_widget_set_visible (self->scrubber, first != last);
  conifer_plot_set_cursor (self->objective, self->past ? (double) self->past->iteration : NAN);
}

gboolean conifer_convergence_has_plots (ConiferConvergence *self) {
  const ConiferSettings *settings = conifer_reconstruction_get_settings (self->reconstruction);
  return self->n_plotted > 0 || (settings && !conifer_settings_is (settings, CONIFER_KEY_METHOD, "fdk"));
}

static void refresh (ConiferConvergence *self) {
  const ConiferTimeline *timeline = conifer_reconstruction_get_timeline (self->reconstruction);
  if (timeline->run_number != self->run_number || timeline->steps->len < self->n_plotted
      || timeline->pictures->len == 0)
    g_clear_pointer (&self->past, conifer_snapshot_unref);
  if (timeline->run_number != self->run_number || timeline->steps->len < self->n_plotted) {
    conifer_plot_clear (self->objective);
    self->run_number = timeline->run_number;
    self->n_plotted = self->n_held_out = 0;
  }
  plot_new_steps (self, timeline);
  gtk_widget_set_visible (GTK_WIDGET (self->objective), conifer_convergence_has_plots (self));
  plot_held_out (self);
  gtk_widget_set_size_request (GTK_WIDGET (self), -1,
                               conifer_convergence_has_plots (self) ? PLOT_HEIGHT : -1);
  show_figures (self, timeline);
  show_position (self);
}

void conifer_convergence_scrub (ConiferConvergence *self, double iteration) {
  const ConiferTimeline *timeline = conifer_reconstruction_get_timeline (self->reconstruction);
  const ConiferSnapshot *picture = conifer_timeline_find_picture (timeline, iteration);
  g_clear_pointer (&self->past, conifer_snapshot_unref);
  if (picture != conifer_timeline_find_picture (timeline, G_MAXINT))
    self->past = conifer_snapshot_ref (picture);
  self->updating = TRUE;
  gtk_adjustment_set_value (self->position, iteration);
  self->updating = FALSE;
  conifer_plot_set_cursor (self->objective, self->past ? (double) self->past->iteration : NAN);
  g_signal_emit (self, scrubbed_signal, 0);
}

static void on_position_changed (ConiferConvergence *self) {
  if (!self->updating)
    conifer_convergence_scrub (self, gtk_adjustment_get_value (self->position));
}

ConiferSnapshot *conifer_convergence_get_past (ConiferConvergence *self) {
  return self->past;
}

void conifer_convergence_attach (ConiferConvergence *self, ConiferReconstruction *reconstruction) {
  self->reconstruction = reconstruction;
  conifer_listen (reconstruction, "changed", refresh, self);
  conifer_listen (self->position, "value-changed", on_position_changed, self);
  conifer_listen (self->objective, "picked", conifer_convergence_scrub, self);
}

static void conifer_convergence_dispose (GObject *object) {
  g_clear_pointer (&CONIFER_CONVERGENCE (object)->past, conifer_snapshot_unref);
  G_OBJECT_CLASS (conifer_convergence_parent_class)->dispose (object);
}

static void conifer_convergence_class_init (ConiferConvergenceClass *klass) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  G_OBJECT_CLASS (klass)->dispose = conifer_convergence_dispose;
  scrubbed_signal = conifer_signal_new (klass, "scrubbed", G_TYPE_NONE);
  g_type_ensure (CONIFER_TYPE_PLOT);
  gtk_widget_class_set_template_from_resource (widget_class, CONIFER_TEMPLATE ("convergence"));
  gtk_widget_class_bind_template_child (widget_class, ConiferConvergence, objective);
  gtk_widget_class_bind_template_child (widget_class, ConiferConvergence, held_out);
  gtk_widget_class_bind_template_child (widget_class, ConiferConvergence, held_out_box);
  gtk_widget_class_bind_template_child (widget_class, ConiferConvergence, scrubber);
  gtk_widget_class_bind_template_child (widget_class, ConiferConvergence, figures);
  gtk_widget_class_bind_template_child (widget_class, ConiferConvergence, position);
}

static void conifer_convergence_init (ConiferConvergence *self) {
  gtk_widget_init_template (GTK_WIDGET (self));
}
