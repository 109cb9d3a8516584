#include "app/sidebar/run-bar.h"

#include "app/learning/learning-bar.h"
#include "app/model/setting-text.h"
#include "app/quality/method-choice.h"
#include "app/support/widgets.h"

enum { PULSE_MS = 300 };

struct _ConiferRunBar {
  GtkBox parent_instance;
  GtkLabel *headline, *detail;
  GtkProgressBar *progress;
  GtkButton *pause;
  AdwSplitButton *start;
  const ConiferModels *models;
  guint pulse_timer;
};

G_DEFINE_FINAL_TYPE (ConiferRunBar, conifer_run_bar, GTK_TYPE_BOX)

char *conifer_describe_cost (const ConiferSetup *setup, gboolean with_memory) {
  const int *size = setup->grid.size;
  g_autofree char *memory = g_format_size_full (setup->device_bytes, G_FORMAT_SIZE_IEC_UNITS);
  g_autofree char *time = conifer_describe_seconds (ceil (setup->seconds_estimated));
  if (!setup->fits)
    return g_strdup_printf (_ ("%d × %d × %d does not fit"), size[0], size[1], size[2]);
  if (!with_memory)
    return g_strdup_printf (_ ("%d × %d × %d voxels · about %s"), size[0], size[1], size[2], time);
  return g_strdup_printf (_ ("%d × %d × %d · %s · about %s"), size[0], size[1], size[2], memory, time);
}

static char *describe_work (const ConiferRunStatus *status, const ConiferIteration *last) {
  if (status->state == CONIFER_RUN_PAUSED)
    return g_strdup_printf (_ ("Paused after iteration %d"), status->iteration);
  if (status->state == CONIFER_RUN_PREPARING || status->iteration == 0)
    return g_strdup_printf ("%s…", status->stage ? status->stage : _ ("Starting"));
  double seconds_left = last ? last->seconds * (status->n_iterations - status->iteration) : 0;
  g_autofree char *left = conifer_describe_seconds (ceil (seconds_left));
  if (seconds_left > 2)
    return g_strdup_printf (_ ("Iteration %d of %d · %s left"), status->iteration, status->n_iterations,
                            left);
  if (status->n_iterations > 0)
    return g_strdup_printf (_ ("Iteration %d of %d"), status->iteration, status->n_iterations);
  return g_strdup_printf (_ ("Iteration %d, until converged"), status->iteration);
}

static void show_detail (ConiferRunBar *self, const char *text) {
  conifer_label_update (self->detail, text);
  conifer_widget_update_tooltip (GTK_WIDGET (self->detail), text);
}

/* The toast or the dialog that told of it has gone by the time the user comes back. */
static void show_failure (ConiferRunBar *self) {
  g_autoptr (GError) error =
      conifer_run_dup_error (conifer_reconstruction_get_run (self->models->reconstruction));
  g_autofree char *cause = error ? conifer_describe_problem (error) : NULL;
  conifer_label_update (self->headline, _ ("The reconstruction has failed"));
  gtk_widget_add_css_class (GTK_WIDGET (self->headline), "error");
  show_detail (self, cause);
}

static const ConiferSetup *setup_of (ConiferRunBar *self) {
  return conifer_outlook_get_setup (conifer_document_get_outlook (self->models->document));
}

static void show_cost (ConiferRunBar *self) {
  const GError *problem = conifer_document_get_problem (self->models->document);
  const ConiferSetup *setup = setup_of (self);
  g_autofree char *cost = setup ? conifer_describe_cost (setup, FALSE) : NULL;
  conifer_label_update (self->headline, problem ? _ ("Not ready yet") : cost);
  conifer_widget_set_class (GTK_WIDGET (self->headline), "error", problem || (setup && !setup->fits));
}

static void show_plan (ConiferRunBar *self) {
  const GError *problem = conifer_document_get_problem (self->models->document);
  const ConiferSetup *setup = setup_of (self);
  g_autofree char *text = NULL;
  if (problem)
    text = conifer_describe_problem (problem);
  else if (setup)
    text =
        g_strconcat (conifer_setting_word_label (conifer_settings_text (setup->settings, CONIFER_KEY_METHOD)),
                     " · ", setup->plan_text, NULL);
  show_detail (self, text);
}

static gboolean pulse (gpointer self) {
  gtk_progress_bar_pulse (CONIFER_RUN_BAR (self)->progress);
  return G_SOURCE_CONTINUE;
}

/* A negative fraction is work of unknown length. */
static void show_fraction (ConiferRunBar *self, double fraction) {
  if (fraction >= 0) {
    g_clear_handle_id (&self->pulse_timer, g_source_remove);
    gtk_progress_bar_set_fraction (self->progress, fraction);
  } else if (!self->pulse_timer) {
    self->pulse_timer = g_timeout_add (PULSE_MS, pulse, self);
  }
}

static void refresh (ConiferRunBar *self) {
  ConiferRunStatus status = conifer_reconstruction_get_status (self->models->reconstruction);
  gboolean working = status.state <= CONIFER_RUN_SOLVING, under_way = status.state <= CONIFER_RUN_PAUSED;
  gboolean counted = status.n_iterations > 1 && status.iteration > 0;
  if (under_way) {
    g_autofree char *headline = describe_work (
        &status,
        conifer_timeline_last_iteration (conifer_reconstruction_get_timeline (self->models->reconstruction)));
    conifer_label_update (self->headline, headline);
    gtk_widget_remove_css_class (GTK_WIDGET (self->headline), "error");
    show_plan (self);
  } else if (status.state == CONIFER_RUN_FAILED
             && !conifer_reconstruction_is_stale (self->models->reconstruction)) {
    show_failure (self);
  } else {
    show_cost (self);
    show_plan (self);
  }
  double unknown = working ? -1 : 0;
  show_fraction (self, counted && under_way             ? (double) status.iteration / status.n_iterations
                       : working && status.fraction > 0 ? status.fraction
                                                        : unknown);
  gtk_widget_set_opacity (GTK_WIDGET (self->progress), under_way);

  const char *tooltip = working ? _ ("Pause") : _ ("Continue");
  if (g_strcmp0 (gtk_widget_get_tooltip_text (GTK_WIDGET (self->pause)), tooltip) != 0) {
    gtk_button_set_icon_name (self->pause,
                              working ? "media-playback-pause-symbolic" : "media-playback-start-symbolic");
    conifer_widget_update_tooltip (GTK_WIDGET (self->pause), tooltip);
    conifer_widget_set_name (GTK_WIDGET (self->pause), tooltip);
  }
}

void conifer_run_bar_attach (ConiferRunBar *self, const ConiferModels *models) {
  self->models = models;
  gtk_box_append (GTK_BOX (self), conifer_learning_bar_new (models));
  GtkPopover *others = GTK_POPOVER (gtk_popover_new ());
  adw_split_button_set_popover (self->start, others);
  gtk_box_insert_child_after (GTK_BOX (self), conifer_method_choice_new (models->document, others),
                              GTK_WIDGET (self->progress));
  conifer_listen (models->document, "changed", refresh, self);
  conifer_listen (models->reconstruction, "changed", refresh, self);
}

static void conifer_run_bar_dispose (GObject *object) {
  g_clear_handle_id (&CONIFER_RUN_BAR (object)->pulse_timer, g_source_remove);
  G_OBJECT_CLASS (conifer_run_bar_parent_class)->dispose (object);
}

static void conifer_run_bar_class_init (ConiferRunBarClass *klass) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  G_OBJECT_CLASS (klass)->dispose = conifer_run_bar_dispose;
  gtk_widget_class_set_template_from_resource (widget_class, CONIFER_TEMPLATE ("run-bar"));
  gtk_widget_class_bind_template_child (widget_class, ConiferRunBar, headline);
  gtk_widget_class_bind_template_child (widget_class, ConiferRunBar, detail);
  gtk_widget_class_bind_template_child (widget_class, ConiferRunBar, progress);
  gtk_widget_class_bind_template_child (widget_class, ConiferRunBar, pause);
  gtk_widget_class_bind_template_child (widget_class, ConiferRunBar, start);
}

static void conifer_run_bar_init (ConiferRunBar *self) {
  gtk_widget_init_template (GTK_WIDGET (self));
}
