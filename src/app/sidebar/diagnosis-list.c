#include "app/sidebar/diagnosis-list.h"

#include "app/model/setting-text.h"
#include "app/sidebar/finding-window.h"
#include "app/support/widgets.h"

struct _ConiferDiagnosisList {
  GtkBox parent_instance;
  GtkWidget *header;
  GtkImage *icon;
  GtkLabel *title;
  GtkBox *findings;

  ConiferDocument *document;
  char *listed; /* the messages on show, joined */
};

G_DEFINE_FINAL_TYPE (ConiferDiagnosisList, conifer_diagnosis_list, GTK_TYPE_BOX)

static GtkWidget *remedy_button_new (ConiferKey key, const ConiferWarning *warning) {
  const char *setting = _ (conifer_setting_info (key)->label);
  g_autofree char *value = warning->value ? conifer_setting_describe_value (key, warning->value, NULL) : NULL;
  g_autofree char *label = value ? g_strdup_printf (_ ("Set “%s” to %s"), setting, value)
                                 : g_strdup_printf (_ ("Show “%s”"), setting);
  GVariant *target = warning->value ? g_variant_new ("(ss)", warning->key, warning->value)
                                    : g_variant_new_string (warning->key);
  GtkWidget *button =
      g_object_new (GTK_TYPE_BUTTON, "label", label, "halign", GTK_ALIGN_START, "action-target", target,
                    "action-name", warning->value ? "win.apply-setting" : "win.show-setting", NULL);
  g_object_set (gtk_button_get_child (GTK_BUTTON (button)), "wrap", TRUE, "xalign", 0.0, NULL);
  return button;
}

static GtkWidget *entry_new (const char *text) {
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 4);
  gtk_widget_add_css_class (box, "finding");
  gtk_box_append (GTK_BOX (box), g_object_new (GTK_TYPE_LABEL, "label", text, "wrap", TRUE, "wrap-mode",
                                               PANGO_WRAP_WORD_CHAR, "xalign", 0.0, NULL));
  return box;
}

static GtkWidget *warning_new (const ConiferWarning *warning) {
  g_autofree char *message = conifer_describe_with_labels (warning->message);
  GtkWidget *box = entry_new (message);
  ConiferKey key = 0;
  if (warning->key && conifer_setting_find (warning->key, &key))
    gtk_box_append (GTK_BOX (box), remedy_button_new (key, warning));
  return box;
}

static GtkWidget *finding_new (const ConiferWarning *finding) {
  ConiferKey key = 0;
  conifer_setting_find (finding->key, &key);
  g_autofree char *setting = conifer_setting_describe (key, finding->value, NULL);
  g_autofree char *text = g_strdup_printf ("%s → %s", finding->message, setting);
  GtkWidget *box = entry_new (text), *buttons = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6);
  gtk_box_append (GTK_BOX (buttons),
                  g_object_new (GTK_TYPE_BUTTON, "label", _ ("Before and After"), "action-target",
                                g_variant_new_int32 ((int) key), "action-name", "findings.compare", NULL));
  gtk_box_append (GTK_BOX (buttons), g_object_new (GTK_TYPE_BUTTON, "label", _ ("Undo"), "action-target",
                                                   g_variant_new ("(ss)", finding->key, finding->earlier),
                                                   "action-name", "win.apply-setting", NULL));
  gtk_box_append (GTK_BOX (box), buttons);
  return box;
}

static void compare (GtkWidget *widget, const char *action, GVariant *key) {
  conifer_finding_window_show (widget, CONIFER_DIAGNOSIS_LIST (widget)->document,
                               (ConiferKey) g_variant_get_int32 (key));
}

/* A missing distance is shown beside its field instead. */
static gboolean is_listed (const ConiferSetup *setup, const ConiferWarning *warning) {
  static const char *const distances[] = { "source-axis", "source-detector", "pixel", NULL };
  return setup->geometry || !warning->key || !g_strv_contains (distances, warning->key);
}

/* Returns how many warnings there are. */
static guint list (ConiferDiagnosisList *self, const ConiferSetup *setup) {
  g_autoptr (GPtrArray) found = g_ptr_array_new ();
  g_autoptr (GString) joined = g_string_new (NULL);
  for (guint i = 0; setup && i < setup->warnings->len; i++) {
    ConiferWarning *warning = &g_array_index (setup->warnings, ConiferWarning, i);
    if (is_listed (setup, warning)) {
      g_ptr_array_add (found, warning);
      g_string_append (joined, warning->message);
    }
  }
  guint n_findings = setup ? setup->findings->len : 0;
  for (guint i = 0; i < n_findings; i++) {
    const ConiferWarning *finding = &g_array_index (setup->findings, ConiferWarning, i);
    g_string_append_printf (joined, "%s=%s", finding->key, finding->value);
  }
  if (g_strcmp0 (joined->str, self->listed) != 0) {
    g_free (self->listed);
    self->listed = g_strdup (joined->str);
    conifer_box_empty (self->findings);
    guint n_urgent = found->len > 0 && conifer_setup_will_be_refused (setup);
    if (n_urgent > 0) {
      gtk_box_append (self->findings, warning_new (g_ptr_array_index (found, 0)));
      g_object_set (self->header, "active", TRUE, NULL);
    }
    for (guint i = 0; i < n_findings; i++)
      gtk_box_append (self->findings, finding_new (&g_array_index (setup->findings, ConiferWarning, i)));
    for (guint i = n_urgent; i < found->len; i++)
      gtk_box_append (self->findings, warning_new (g_ptr_array_index (found, i)));
  }
  return found->len;
}

static void refresh (ConiferDiagnosisList *self) {
  ConiferOutlook *outlook = conifer_document_get_outlook (self->document);
  const ConiferSetup *setup = conifer_outlook_get_diagnosis (outlook);
  guint count = list (self, setup), n_findings = setup ? setup->findings->len : 0;
  gboolean examining = conifer_outlook_is_examining (outlook);
  g_autoptr (GString) title = g_string_new (NULL);
  if (n_findings > 0)
    g_string_printf (title, ngettext ("%u thing set up", "%u things set up", n_findings), n_findings);
  g_string_append (title, n_findings > 0 && count > 0 ? " · " : "");
  if (count > 0)
    g_string_append_printf (title,
                            n_findings > 0 ? ngettext ("%u to look at", "%u to look at", count)
                                           : ngettext ("%u thing to look at", "%u things to look at", count),
                            count);
  if (setup && conifer_setup_will_be_refused (setup))
    g_string_assign (title, _ ("The scan cannot be set up"));
  gboolean is_examined = setup && setup->geometry;
  const char *clean = is_examined ? _ ("No faults found") : _ ("Not examined yet");

  conifer_label_update (self->title, title->len > 0 ? title->str
                                     : examining    ? _ ("Examining the scan…")
                                                    : clean);
  gtk_image_set_from_icon_name (self->icon, count > 0                   ? "dialog-warning-symbolic"
                                            : is_examined && !examining ? "object-select-symbolic"
                                                                        : "content-loading-symbolic");
  conifer_widget_set_class (self->header, "has-findings", count > 0);
  gtk_widget_set_sensitive (self->header, count + n_findings > 0);
  gtk_widget_set_visible (GTK_WIDGET (self), count > 0 || !conifer_document_is_simulated (self->document));
}

void conifer_diagnosis_list_attach (ConiferDiagnosisList *self, ConiferDocument *document) {
  self->document = document;
  conifer_listen (conifer_document_get_outlook (document), "changed", refresh, self);
}

static void conifer_diagnosis_list_finalize (GObject *object) {
  g_free (CONIFER_DIAGNOSIS_LIST (object)->listed);
  G_OBJECT_CLASS (conifer_diagnosis_list_parent_class)->finalize (object);
}

static void conifer_diagnosis_list_class_init (ConiferDiagnosisListClass *klass) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  G_OBJECT_CLASS (klass)->finalize = conifer_diagnosis_list_finalize;
  gtk_widget_class_install_action (widget_class, "findings.compare", "i", compare);
  gtk_widget_class_set_template_from_resource (widget_class, CONIFER_TEMPLATE ("diagnosis-list"));
  gtk_widget_class_bind_template_child (widget_class, ConiferDiagnosisList, header);
  gtk_widget_class_bind_template_child (widget_class, ConiferDiagnosisList, icon);
  gtk_widget_class_bind_template_child (widget_class, ConiferDiagnosisList, title);
  gtk_widget_class_bind_template_child (widget_class, ConiferDiagnosisList, findings);
}

static void conifer_diagnosis_list_init (ConiferDiagnosisList *self) {
  gtk_widget_init_template (GTK_WIDGET (self));
}
