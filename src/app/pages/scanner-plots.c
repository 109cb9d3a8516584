#include "app/pages/scanner-plots.h"

#include "app/pages/plot.h"
#include "app/support/widgets.h"
#include "app/viewer/panes/image-pane.h"

struct _ConiferScannerPlots {
  GtkBox parent_instance;
  ConiferPlot *sideways, *upright, *levels;
  ConiferImagePane *gains;
  GtkWidget *charts;
  GtkLabel *summary;

  ConiferReconstruction *reconstruction;
  ConiferScannerFindings *shown;
};

G_DEFINE_FINAL_TYPE (ConiferScannerPlots, conifer_scanner_plots, GTK_TYPE_BOX)

/* Each chart has a box with its heading. */
static void show_chart (gpointer chart, gboolean visible) {
  gtk_widget_set_visible (gtk_widget_get_parent (chart), visible);
}

static void plot_shifts (ConiferPlot *plot, GBytes *found, size_t axis) {
  size_t bytes = 0;
  const double *shifts = found ? g_bytes_get_data (found, &bytes) : NULL;
  conifer_plot_clear (plot);
  for (size_t view = 0; view < bytes / (2 * sizeof *shifts); view++)
    conifer_plot_add_point (plot, (ConiferPlotPoint){ (double) view, shifts[2 * view + axis] });
  show_chart (plot, found != NULL);
}

static void plot_levels (ConiferPlot *plot, const ConiferPicture *levels) {
  conifer_plot_clear (plot);
  for (int view = 0; levels && view < levels->width; view++)
    conifer_plot_add_point (plot, (ConiferPlotPoint){ view, 100 * levels->pixels[view] });
  show_chart (plot, levels != NULL);
}

static void map_gains (ConiferImagePane *pane, const ConiferScannerFindings *found) {
  const ConiferPicture *gains = found->gains;
  g_autoptr (ConiferImage) map =
      gains ? conifer_image_new (gains->width, gains->height, gains->pixels) : NULL;
  for (int i = 0; map && i < map->width * map->height; i++)
    map->values[i] *= 100;
  double reach = MAX (300 * found->gain_rms, 0.01);
  conifer_image_pane_set_levels (pane, &(ConiferLevels){ -reach, reach });
  conifer_image_pane_set_image (pane, map);
  show_chart (pane, map != NULL);
}

static char *summarise (const ConiferScannerFindings *found, gboolean has_charts) {
  g_autoptr (GPtrArray) parts = g_ptr_array_new_with_free_func (g_free);
  if (found->gains)
    g_ptr_array_add (parts, g_strdup_printf (_ ("Gains differ by %.2g %%."), 100 * found->gain_rms));
  if (found->wild_share > 0)
    g_ptr_array_add (parts, g_strdup_printf (_ ("%.2g %% of the rays are wild."), 100 * found->wild_share));
  else if (found->robust)
    g_ptr_array_add (parts, g_strdup (_ ("Rays that fit badly count for less.")));
  if (found->hardening > 0)
    g_ptr_array_add (parts, g_strdup (_ ("Hardening by dense grains is corrected.")));
  if (parts->len == 0 && !has_charts)
    return g_strdup (_ ("No movement or flaw has been found. MBIR looks for them as it starts."));
  g_ptr_array_add (parts, NULL);
  return g_strjoinv (" ", (char **) parts->pdata);
}

static void refresh (ConiferScannerPlots *self) {
  if (!gtk_widget_get_mapped (GTK_WIDGET (self)))
    return;
  ConiferRun *run = conifer_reconstruction_get_run (self->reconstruction);
  g_autoptr (ConiferScannerFindings) found =
      run ? conifer_run_dup_scanner_findings (run) : conifer_scanner_findings_new (NULL);
  if (found == self->shown)
    return;
  conifer_scanner_findings_unref (self->shown);
  self->shown = conifer_scanner_findings_ref (found);
  g_autoptr (ConiferSetup) setup = run ? conifer_run_dup_setup (run) : NULL;
  GBytes *shifts = setup ? setup->shifts : NULL;
  plot_shifts (self->sideways, shifts, 0);
  plot_shifts (self->upright, shifts, 1);
  plot_levels (self->levels, found->levels);
  map_gains (self->gains, found);
  gboolean has_charts = shifts || found->levels || found->gains;
  g_autofree char *summary = summarise (found, has_charts);
  gtk_widget_set_visible (self->charts, has_charts);
  conifer_label_update (self->summary, summary);
}

void conifer_scanner_plots_attach (ConiferScannerPlots *self, ConiferReconstruction *reconstruction) {
  self->reconstruction = reconstruction;
  conifer_listen (reconstruction, "changed", refresh, self);
  g_signal_connect_after (self, "map", G_CALLBACK (refresh), NULL);
}

static void conifer_scanner_plots_finalize (GObject *object) {
  conifer_scanner_findings_unref (CONIFER_SCANNER_PLOTS (object)->shown);
  G_OBJECT_CLASS (conifer_scanner_plots_parent_class)->finalize (object);
}

static void conifer_scanner_plots_class_init (ConiferScannerPlotsClass *klass) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  G_OBJECT_CLASS (klass)->finalize = conifer_scanner_plots_finalize;
  g_type_ensure (CONIFER_TYPE_PLOT);
  g_type_ensure (CONIFER_TYPE_IMAGE_PANE);
  gtk_widget_class_set_template_from_resource (widget_class, CONIFER_TEMPLATE ("scanner-plots"));
  gtk_widget_class_bind_template_child (widget_class, ConiferScannerPlots, sideways);
  gtk_widget_class_bind_template_child (widget_class, ConiferScannerPlots, upright);
  gtk_widget_class_bind_template_child (widget_class, ConiferScannerPlots, levels);
  gtk_widget_class_bind_template_child (widget_class, ConiferScannerPlots, gains);
  gtk_widget_class_bind_template_child (widget_class, ConiferScannerPlots, charts);
  gtk_widget_class_bind_template_child (widget_class, ConiferScannerPlots, summary);
}

static void conifer_scanner_plots_init (ConiferScannerPlots *self) {
  gtk_widget_init_template (GTK_WIDGET (self));
  conifer_image_pane_set_colour_map (self->gains, CONIFER_COLOUR_MAP_DIVERGING);
  conifer_image_pane_set_smooth (self->gains, FALSE);
}
