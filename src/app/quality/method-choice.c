#include "app/quality/method-choice.h"

#include "app/model/setting-text.h"
#include "app/support/latest-task.h"
#include "app/support/widgets.h"
#include "setup/resolve.h"

/* The first few have buttons, and the rest are in the menu. */
enum { N_PLAIN = 2 };

static const struct {
  const char *method, *title, *purpose;
} METHODS[] = {
  { "fdk", N_ ("Quick"), N_ ("FDK: for a first look, or for many clean views") },
  { "mbir", N_ ("Best"), N_ ("MBIR: the least noise and streaks, tuned to this scan") },
  { "cg", NULL, N_ ("Plain least squares, with a result that is linear in the data") },
  { "gradient", NULL, N_ ("The same in the least memory, more slowly") },
  { "sirt", NULL, N_ ("For comparing with other programs") },
  { "os-sart", NULL, N_ ("Like SIRT, in fewer iterations") },
  { "mlem", NULL, N_ ("For sparse samples; it gives no value below zero") },
};

struct _ConiferMethodChoice {
  GtkBox parent_instance;
  GtkWidget *buttons[G_N_ELEMENTS (METHODS)];
  GtkLabel *times[N_PLAIN];
  GtkPopover *others;

  ConiferDocument *document;
  ConiferLatestTask *estimator;
};

G_DEFINE_FINAL_TYPE (ConiferMethodChoice, conifer_method_choice, GTK_TYPE_BOX)

typedef struct {
  ConiferDataset *dataset;
  ConiferSettings *settings;
  double seconds[N_PLAIN]; /* 0 where the method cannot run */
} Estimate;

static void estimate_free (gpointer data) {
  Estimate *estimate = data;
  conifer_settings_free (estimate->settings);
  conifer_dataset_unref (estimate->dataset);
  g_free (estimate);
}

static gboolean estimate_times (gpointer data, const ConiferMonitor *monitor, GError **error) {
  Estimate *estimate = data;
  for (int i = 0; i < N_PLAIN; i++) {
    conifer_settings_set (estimate->settings, CONIFER_KEY_METHOD, METHODS[i].method, CONIFER_ORIGIN_TYPED,
                          NULL);
    g_autoptr (ConiferSetup) setup =
        conifer_dataset_resolve (estimate->dataset, estimate->settings, CONIFER_RESOLVE_QUICK, monitor, NULL);
    estimate->seconds[i] = setup && setup->fits ? ceil (setup->seconds_estimated) : 0;
  }
  return TRUE;
}

static void show_times (gpointer owner, gpointer data, const GError *error) {
  ConiferMethodChoice *self = owner;
  const Estimate *estimate = data;
  for (int i = 0; i < N_PLAIN; i++) {
    g_autofree char *time = conifer_describe_seconds (estimate->seconds[i]);
    /* Translators: a time, such as "3 min". */
    g_autofree char *about = g_strdup_printf (_ ("about %s"), time);
    conifer_label_show (self->times[i], estimate->seconds[i] > 0 ? about : NULL);
  }
}

static void show_choice (ConiferMethodChoice *self) {
  const ConiferSettings *settings =
      conifer_outlook_get_settings (conifer_document_get_outlook (self->document));
  for (size_t i = 0; i < G_N_ELEMENTS (METHODS); i++)
    gtk_toggle_button_set_active (GTK_TOGGLE_BUTTON (self->buttons[i]),
                                  conifer_settings_is (settings, CONIFER_KEY_METHOD, METHODS[i].method));
}

static void on_outlook_changed (ConiferMethodChoice *self) {
  ConiferDataset *dataset = conifer_document_get_dataset (self->document);
  show_choice (self);
  if (!dataset) {
    conifer_latest_task_cancel (self->estimator);
    show_times (self, &(Estimate){ 0 }, NULL);
  } else if (conifer_outlook_is_settled (conifer_document_get_outlook (self->document))) {
    Estimate estimate = { conifer_dataset_ref (dataset),
                          conifer_settings_copy (conifer_document_get_settings (self->document)) };
    conifer_latest_task_replace (self->estimator, g_memdup2 (&estimate, sizeof estimate));
  }
}

static void on_clicked (ConiferMethodChoice *self, GtkWidget *button) {
  gtk_popover_popdown (self->others);
  conifer_document_edit (self->document, CONIFER_KEY_METHOD, gtk_widget_get_name (button), 0, NULL);
  show_choice (self);
}

static GtkWidget *button_new (ConiferMethodChoice *self, size_t i) {
  gboolean plain = i < N_PLAIN;
  const char *title = plain ? _ (METHODS[i].title) : conifer_setting_word_label (METHODS[i].method);
  GtkWidget *box = plain ? g_object_new (GTK_TYPE_BOX, "spacing", 6, "halign", GTK_ALIGN_CENTER, NULL)
                         : gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);
  GtkWidget *heading = g_object_new (GTK_TYPE_LABEL, "label", title, "xalign", 0.0, NULL);
  GtkWidget *line = g_object_new (GTK_TYPE_LABEL, "label", plain ? "" : _ (METHODS[i].purpose), "xalign", 0.0,
                                  "ellipsize", plain ? PANGO_ELLIPSIZE_START : PANGO_ELLIPSIZE_NONE, NULL);
  gtk_widget_add_css_class (line, "caption");
  gtk_box_append (GTK_BOX (box), heading);
  gtk_box_append (GTK_BOX (box), line);
  if (plain)
    self->times[i] = GTK_LABEL (line);
  self->buttons[i] =
      g_object_new (GTK_TYPE_TOGGLE_BUTTON, "name", METHODS[i].method, "child", box, "has-frame", plain,
                    "tooltip-text", plain ? _ (METHODS[i].purpose) : NULL, NULL);
  conifer_widget_set_name (self->buttons[i], title);
  conifer_listen (self->buttons[i], "clicked", on_clicked, self);
  return self->buttons[i];
}

GtkWidget *conifer_method_choice_new (ConiferDocument *document, GtkPopover *others) {
  ConiferMethodChoice *self = g_object_new (CONIFER_TYPE_METHOD_CHOICE, "homogeneous", TRUE, "name",
                                            "method_choice", "margin-bottom", 4, NULL);
  self->document = document;
  self->others = others;
  GtkBox *menu = GTK_BOX (gtk_box_new (GTK_ORIENTATION_VERTICAL, 2));
  gtk_popover_set_child (others, GTK_WIDGET (menu));
  gtk_widget_add_css_class (GTK_WIDGET (self), "linked");
  for (size_t i = 0; i < G_N_ELEMENTS (METHODS); i++)
    gtk_box_append (i < N_PLAIN ? GTK_BOX (self) : menu, button_new (self, i));
  conifer_listen (conifer_document_get_outlook (document), "changed", on_outlook_changed, self);
  on_outlook_changed (self);
  return GTK_WIDGET (self);
}

static void conifer_method_choice_dispose (GObject *object) {
  g_clear_pointer (&CONIFER_METHOD_CHOICE (object)->estimator, conifer_latest_task_free);
  G_OBJECT_CLASS (conifer_method_choice_parent_class)->dispose (object);
}

static void conifer_method_choice_class_init (ConiferMethodChoiceClass *klass) {
  G_OBJECT_CLASS (klass)->dispose = conifer_method_choice_dispose;
}

static void conifer_method_choice_init (ConiferMethodChoice *self) {
  static const ConiferTaskKind estimating = { estimate_times, show_times, estimate_free };
  self->estimator = conifer_latest_task_new (&estimating, self);
}
