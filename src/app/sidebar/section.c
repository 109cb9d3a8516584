#include "app/sidebar/section.h"

#include "app/model/setting-text.h"
#include "app/support/widgets.h"

struct _ConiferSettingSection {
  GtkBox parent_instance;
  GtkToggleButton *header, *more;
  GtkLabel *title, *summary;
  AdwBin *lead;
  GtkBox *plain_rows, *advanced_rows;

  ConiferDocument *document;
  GtkWidget *rows[CONIFER_N_KEYS];
};

G_DEFINE_FINAL_TYPE (ConiferSettingSection, conifer_setting_section, GTK_TYPE_BOX)

/* A folded section still says what the user has set in it. */
static void summarise (ConiferSettingSection *self) {
  const ConiferSettings *settings = conifer_document_get_settings (self->document);
  const ConiferSettings *found = conifer_outlook_get_settings (conifer_document_get_outlook (self->document));
  g_autoptr (GString) summary = g_string_new (NULL);
  for (ConiferKey key = 0; key < CONIFER_N_KEYS && !gtk_toggle_button_get_active (self->header); key++) {
    if (!self->rows[key] || conifer_settings_origin (settings, key) == CONIFER_ORIGIN_DEFAULT)
      continue;
    gboolean measured = conifer_settings_origin (found, key) == CONIFER_ORIGIN_MEASURED;
    g_autofree char *words =
        conifer_setting_describe (key, conifer_settings_text (measured ? found : settings, key),
                                  conifer_document_get_grid (self->document));
    g_string_append_printf (summary, "%s%s", summary->len ? " · " : "", words);
  }
  conifer_label_update (self->summary, summary->str);
  conifer_widget_update_tooltip (GTK_WIDGET (self->summary), summary->str);
  gtk_accessible_update_state (GTK_ACCESSIBLE (self->header), GTK_ACCESSIBLE_STATE_EXPANDED,
                               gtk_toggle_button_get_active (self->header), -1);
}

ConiferSettingSection *conifer_setting_section_new (ConiferDocument *document, ConiferGroup group) {
  ConiferSettingSection *self = g_object_new (CONIFER_TYPE_SETTING_SECTION, NULL);
  self->document = document;
  gtk_label_set_text (self->title, conifer_group_label (group));
  conifer_widget_set_name (GTK_WIDGET (self->header), conifer_group_label (group));

  gboolean has_plain = FALSE;
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    has_plain |= conifer_setting_info (key)->group == group && !conifer_setting_info (key)->advanced;
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++) {
    const ConiferSettingInfo *info = conifer_setting_info (key);
    if (info->group != group)
      continue;
    gboolean folded =
        (info->advanced && has_plain) || key == CONIFER_KEY_PHANTOM || key == CONIFER_KEY_DETECTOR;
    self->rows[key] = conifer_setting_row_new (document, key);
    gtk_box_append (folded ? self->advanced_rows : self->plain_rows, self->rows[key]);
  }
  gtk_widget_set_visible (GTK_WIDGET (self->more),
                          gtk_widget_get_first_child (GTK_WIDGET (self->advanced_rows)) != NULL);
  conifer_listen (conifer_document_get_outlook (document), "changed", summarise, self);
  conifer_listen (self->header, "toggled", summarise, self);
  return self;
}

void conifer_setting_section_set_lead (ConiferSettingSection *self, GtkWidget *widget) {
  adw_bin_set_child (self->lead, widget);
}

void conifer_setting_section_set_open (ConiferSettingSection *self, gboolean open) {
  gtk_toggle_button_set_active (self->header, open);
  gtk_toggle_button_set_active (self->more, FALSE);
}

GtkWidget *conifer_setting_section_reveal (ConiferSettingSection *self, ConiferKey key) {
  GtkWidget *row = self->rows[key];
  gtk_toggle_button_set_active (self->header, TRUE);
  if (gtk_widget_get_parent (row) == GTK_WIDGET (self->advanced_rows))
    gtk_toggle_button_set_active (self->more, TRUE);
  if (!gtk_widget_get_visible (row))
    conifer_setting_row_keep_shown (CONIFER_SETTING_ROW (row));
  return row;
}

ConiferSettingRow *conifer_setting_section_get_row (ConiferSettingSection *self, ConiferKey key) {
  return CONIFER_SETTING_ROW (self->rows[key]);
}

static void conifer_setting_section_class_init (ConiferSettingSectionClass *klass) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  gtk_widget_class_set_template_from_resource (widget_class, CONIFER_TEMPLATE ("section"));
  gtk_widget_class_bind_template_child (widget_class, ConiferSettingSection, header);
  gtk_widget_class_bind_template_child (widget_class, ConiferSettingSection, more);
  gtk_widget_class_bind_template_child (widget_class, ConiferSettingSection, title);
  gtk_widget_class_bind_template_child (widget_class, ConiferSettingSection, summary);
  gtk_widget_class_bind_template_child (widget_class, ConiferSettingSection, lead);
  gtk_widget_class_bind_template_child (widget_class, ConiferSettingSection, plain_rows);
  gtk_widget_class_bind_template_child (widget_class, ConiferSettingSection, advanced_rows);
}

static void conifer_setting_section_init (ConiferSettingSection *self) {
  gtk_widget_init_template (GTK_WIDGET (self));
}
