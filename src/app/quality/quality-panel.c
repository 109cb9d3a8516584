#include "app/quality/quality-panel.h"

#include "app/model/setting-text.h"
#include "app/quality/judge.h"
#include "app/quality/shell-plot.h"
#include "app/support/widgets.h"

struct _ConiferQualityPanel {
  GtkBox parent_instance;
  GtkWidget *compare_button, *resolution_button, *cancel_button, *curve_box;
  GtkLabel *status, *verdict, *scores, *curve_title;
  GtkDrawingArea *curve;

  const ConiferModels *models;
  ConiferJudge *judge;
  ConiferShellCurve current_curve, pinned_curve;
};

G_DEFINE_FINAL_TYPE (ConiferQualityPanel, conifer_quality_panel, GTK_TYPE_BOX)

static const char *length_unit (ConiferQualityPanel *self) {
  return conifer_setting_unit (CONIFER_KEY_VOXEL, conifer_document_get_grid (self->models->document));
}

static void append_score (ConiferQualityPanel *self, GString *markup, const ConiferEntrant *entrant) {
  const ConiferAssessment *found = &entrant->found;
  g_autoptr (GString) lines = g_string_new (NULL);
  if (found->known & CONIFER_ASSESS_HELD_BACK)
    g_string_append_printf (g_string_append_c (lines, '\n'), _ ("Held-back error %.2f %%"),
                            100 * found->held_back_error);
  if (found->known & CONIFER_ASSESS_RESOLUTION && isnan (found->curve.resolution_mm))
    g_string_append_printf (lines, "\n%s", _ ("The two half scans have nothing in common."));
  else if (found->known & CONIFER_ASSESS_RESOLUTION)
    g_string_append_printf (g_string_append_c (lines, '\n'), _ ("Resolution %.3g %s"),
                            found->curve.resolution_mm, length_unit (self));
  if (!found->known)
    g_string_append_printf (
        lines, "\n%s", entrant->of_open_scan ? _ ("Not measured") : _ ("Restore its settings to measure it"));
  g_autofree char *text =
      g_markup_printf_escaped ("%s<b>%s</b>%s", markup->len ? "\n\n" : "",
                               entrant->pin ? entrant->pin->label : _ ("Current"), lines->str);
  g_string_append (markup, text);
}

/* NULL until both are known. */
static const char *verdict_on (const ConiferEntrant *current, const ConiferEntrant *pinned) {
  if (!current || !pinned || !(current->found.known & pinned->found.known & CONIFER_ASSESS_HELD_BACK)
      || (current->run_number == pinned->run_number && current->iteration == pinned->iteration))
    return NULL;
  if (!conifer_assessments_are_comparable (current->settings, pinned->settings))
    return _ ("No verdict: the two differ in their data or their grid.");
  int better = conifer_assessments_compare (&current->found, &pinned->found);
  return better < 0   ? _ ("The current result is better than the pinned one.")
         : better > 0 ? _ ("The pinned result is better than the current one.")
                      : _ ("The current and the pinned result are too close to call.");
}

static void draw_curves (GtkDrawingArea *area, cairo_t *cr, int width, int height, gpointer data) {
  ConiferQualityPanel *self = data;
  conifer_shell_plot_draw (GTK_WIDGET (area), cr, &self->current_curve, &self->pinned_curve);
}

static void show_curves (ConiferQualityPanel *self, const ConiferEntrant *current,
                         const ConiferEntrant *pinned) {
  self->current_curve = current ? current->found.curve : (ConiferShellCurve){ 0 };
  self->pinned_curve = pinned ? pinned->found.curve : (ConiferShellCurve){ 0 };
  gtk_widget_set_visible (self->curve_box, self->current_curve.n_shells + self->pinned_curve.n_shells > 0);
  g_autofree char *title =
      g_strdup_printf (_ ("Correlation of two half scans, by cycles/%s"), length_unit (self));
  conifer_label_update (self->curve_title, title);
  gtk_widget_queue_draw (GTK_WIDGET (self->curve));
}

static void refresh (ConiferQualityPanel *self) {
  if (!self->judge || !gtk_widget_get_mapped (GTK_WIDGET (self)))
    return;
  g_autoptr (GArray) entrants = conifer_judge_dup_entrants (self->judge);
  g_autoptr (GString) scores = g_string_new (NULL);
  const ConiferEntrant *current = NULL, *pinned = NULL;
  for (guint i = 0; i < entrants->len; i++) {
    const ConiferEntrant *entrant = &g_array_index (entrants, ConiferEntrant, i);
    append_score (self, scores, entrant);
    if (!entrant->pin)
      current = entrant;
    else if (entrant->pin == conifer_pins_get_chosen (self->models->pins))
      pinned = entrant;
  }
  gtk_label_set_markup (self->scores, scores->str);
  conifer_label_show (self->verdict, verdict_on (current, pinned));
  show_curves (self, current, pinned);

  const char *stage = conifer_judge_get_stage (self->judge);
  const GError *problem = conifer_judge_get_problem (self->judge);
  gboolean working = conifer_reconstruction_is_working (self->models->reconstruction);
  g_autofree char *news = stage     ? g_strconcat (stage, "…", NULL)
                          : problem ? conifer_describe_problem (problem)
                                    : NULL;
  const char *obstacle = entrants->len == 0 ? _ ("This needs a result made from the open scan.")
                         : working          ? _ ("Pause the run, or let it finish.")
                                            : NULL;
  conifer_label_show (self->status, news ? news : obstacle);
  gtk_widget_set_visible (self->cancel_button, stage != NULL);
  gtk_widget_set_sensitive (self->compare_button, !obstacle);
  gtk_widget_set_sensitive (self->resolution_button, !obstacle);
}

static void on_clicked (ConiferQualityPanel *self, GtkWidget *button) {
  if (button == self->cancel_button)
    conifer_judge_cancel (self->judge);
  else
    conifer_judge_start (self->judge, button == self->compare_button ? CONIFER_ASSESS_HELD_BACK
                                                                     : CONIFER_ASSESS_RESOLUTION);
}

GtkWidget *conifer_quality_panel_new (const ConiferModels *models) {
  ConiferQualityPanel *self = g_object_new (CONIFER_TYPE_QUALITY_PANEL, "name", "quality_panel", NULL);
  self->models = models;
  self->judge = conifer_judge_new (models);
  conifer_listen (self->judge, "changed", refresh, self);
  conifer_listen (models->reconstruction, "changed", refresh, self);
  conifer_listen (models->pins, "changed", refresh, self);
  conifer_listen (self->compare_button, "clicked", on_clicked, self);
  conifer_listen (self->resolution_button, "clicked", on_clicked, self);
  conifer_listen (self->cancel_button, "clicked", on_clicked, self);
  gtk_drawing_area_set_draw_func (self->curve, draw_curves, self, NULL);
  g_signal_connect_after (self, "map", G_CALLBACK (refresh), NULL);
  return GTK_WIDGET (self);
}

static void conifer_quality_panel_dispose (GObject *object) {
  g_clear_object (&CONIFER_QUALITY_PANEL (object)->judge);
  G_OBJECT_CLASS (conifer_quality_panel_parent_class)->dispose (object);
}

static void conifer_quality_panel_class_init (ConiferQualityPanelClass *klass) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  G_OBJECT_CLASS (klass)->dispose = conifer_quality_panel_dispose;
  gtk_widget_class_set_template_from_resource (widget_class, CONIFER_TEMPLATE ("quality-panel"));
  gtk_widget_class_bind_template_child (widget_class, ConiferQualityPanel, compare_button);
  gtk_widget_class_bind_template_child (widget_class, ConiferQualityPanel, resolution_button);
  gtk_widget_class_bind_template_child (widget_class, ConiferQualityPanel, cancel_button);
  gtk_widget_class_bind_template_child (widget_class, ConiferQualityPanel, curve_box);
  gtk_widget_class_bind_template_child (widget_class, ConiferQualityPanel, status);
  gtk_widget_class_bind_template_child (widget_class, ConiferQualityPanel, verdict);
  gtk_widget_class_bind_template_child (widget_class, ConiferQualityPanel, scores);
  gtk_widget_class_bind_template_child (widget_class, ConiferQualityPanel, curve_title);
  gtk_widget_class_bind_template_child (widget_class, ConiferQualityPanel, curve);
}

static void conifer_quality_panel_init (ConiferQualityPanel *self) {
  gtk_widget_init_template (GTK_WIDGET (self));
}
