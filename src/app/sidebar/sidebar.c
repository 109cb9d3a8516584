#include "app/sidebar/sidebar.h"

#include "app/sidebar/diagnosis-list.h"
#include "app/sidebar/geometry-drawing.h"
#include "app/sidebar/preset-menu.h"
#include "app/sidebar/run-bar.h"
#include "app/sidebar/section.h"
#include "app/support/widgets.h"
#include "base/setting-error.h"

struct _ConiferSidebar {
  GtkBox parent_instance;
  GtkScrolledWindow *scroller;
  GtkBox *groups;
  ConiferPresetMenu *preset_menu;
  ConiferDiagnosisList *diagnosis;
  ConiferGeometryDrawing *drawing;
  GtkWidget *region_button;
  ConiferRunBar *run_bar;

  ConiferDocument *document;
  ConiferSettingSection *sections[CONIFER_N_GROUPS];
  GtkWidget *wanted_row; /* to scroll to, once it has been laid out */
};

G_DEFINE_FINAL_TYPE (ConiferSidebar, conifer_sidebar, GTK_TYPE_BOX)

static ConiferSettingSection *section_of (ConiferSidebar *self, ConiferKey key) {
  return self->sections[conifer_setting_info (key)->group];
}

static void on_opened (ConiferSidebar *self) {
  gboolean simulated = conifer_document_is_simulated (self->document);
  for (ConiferGroup group = 0; group < CONIFER_N_GROUPS; group++)
    conifer_setting_section_set_open (
        self->sections[group],
        group == CONIFER_GROUP_METHOD
            || group == (simulated ? CONIFER_GROUP_SIMULATION : CONIFER_GROUP_GEOMETRY));
  gtk_widget_set_visible (GTK_WIDGET (self->sections[CONIFER_GROUP_SIMULATION]), simulated);
  gtk_adjustment_set_value (gtk_scrolled_window_get_vadjustment (self->scroller), 0);
}

static void on_outlook_changed (ConiferSidebar *self) {
  const ConiferSetup *setup = conifer_outlook_get_setup (conifer_document_get_outlook (self->document));
  const GError *problem = conifer_document_get_problem (self->document);
  const char *name = problem ? conifer_setting_error_get_key (problem) : NULL;
  ConiferKey key = 0;
  conifer_geometry_drawing_set (self->drawing, setup);
  if (name && conifer_setting_find (name, &key))
    conifer_setting_section_reveal (section_of (self, key), key);
}

static void show_search (ConiferSidebar *self, ConiferReconstruction *reconstruction) {
  const ConiferSnapshot *newest = conifer_reconstruction_get_snapshot (reconstruction);
  for (ConiferKey key = CONIFER_KEY_PRIOR; key <= CONIFER_KEY_STRENGTH; key++) {
    gboolean is_found = newest && conifer_settings_origin (newest->settings, key) == CONIFER_ORIGIN_MEASURED;
    conifer_setting_row_set_found (conifer_setting_section_get_row (section_of (self, key), key),
                                   is_found ? newest->settings : NULL);
  }
  conifer_outlook_note_prior (conifer_document_get_outlook (self->document),
                              newest ? newest->settings : NULL);
}

static gboolean scroll_to_wanted_row (GtkWidget *widget, GdkFrameClock *clock, gpointer data) {
  ConiferSidebar *self = CONIFER_SIDEBAR (widget);
  graphene_rect_t bounds;
  if (!self->wanted_row || !gtk_widget_get_mapped (self->wanted_row))
    return G_SOURCE_REMOVE;
  if (gtk_widget_get_height (self->wanted_row) == 0)
    return G_SOURCE_CONTINUE;
  if (gtk_widget_compute_bounds (g_steal_pointer (&self->wanted_row),
                                 gtk_widget_get_parent (GTK_WIDGET (self->groups)), &bounds))
    gtk_adjustment_clamp_page (gtk_scrolled_window_get_vadjustment (self->scroller), bounds.origin.y - 30,
                               bounds.origin.y + bounds.size.height + 50);
  return G_SOURCE_REMOVE;
}

void conifer_sidebar_show_setting (ConiferSidebar *self, ConiferKey key) {
  self->wanted_row = conifer_setting_section_reveal (section_of (self, key), key);
  gtk_root_set_focus (gtk_widget_get_root (GTK_WIDGET (self)), NULL);
  gtk_widget_child_focus (self->wanted_row, GTK_DIR_TAB_FORWARD);
  gtk_widget_add_tick_callback (GTK_WIDGET (self), scroll_to_wanted_row, NULL, NULL);
}

gboolean conifer_sidebar_commit (ConiferSidebar *self) {
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    if (!conifer_setting_row_commit (conifer_setting_section_get_row (section_of (self, key), key))) {
      conifer_sidebar_show_setting (self, key);
      return FALSE;
    }
  return TRUE;
}

void conifer_sidebar_attach (ConiferSidebar *self, const ConiferModels *models) {
  self->document = models->document;
  for (ConiferGroup group = 0; group < CONIFER_N_GROUPS; group++) {
    self->sections[group] = conifer_setting_section_new (self->document, group);
    (group == CONIFER_GROUP_SIMULATION ? gtk_box_prepend
                                       : gtk_box_append) (self->groups, GTK_WIDGET (self->sections[group]));
  }
  conifer_setting_section_set_lead (self->sections[CONIFER_GROUP_GEOMETRY], GTK_WIDGET (self->drawing));
  conifer_setting_section_set_lead (self->sections[CONIFER_GROUP_VOLUME], self->region_button);
  conifer_preset_menu_attach (self->preset_menu, self->document);
  conifer_diagnosis_list_attach (self->diagnosis, self->document);
  conifer_run_bar_attach (self->run_bar, models);
  conifer_listen (models->reconstruction, "changed", show_search, self);
  conifer_listen (self->document, "opened", on_opened, self);
  conifer_listen (conifer_document_get_outlook (self->document), "changed", on_outlook_changed, self);
}

static void conifer_sidebar_class_init (ConiferSidebarClass *klass) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  g_type_ensure (CONIFER_TYPE_DIAGNOSIS_LIST);
  g_type_ensure (CONIFER_TYPE_GEOMETRY_DRAWING);
  g_type_ensure (CONIFER_TYPE_PRESET_MENU);
  g_type_ensure (CONIFER_TYPE_RUN_BAR);
  gtk_widget_class_set_template_from_resource (widget_class, CONIFER_TEMPLATE ("sidebar"));
  gtk_widget_class_bind_template_child (widget_class, ConiferSidebar, scroller);
  gtk_widget_class_bind_template_child (widget_class, ConiferSidebar, groups);
  gtk_widget_class_bind_template_child (widget_class, ConiferSidebar, preset_menu);
  gtk_widget_class_bind_template_child (widget_class, ConiferSidebar, diagnosis);
  gtk_widget_class_bind_template_child (widget_class, ConiferSidebar, drawing);
  gtk_widget_class_bind_template_child (widget_class, ConiferSidebar, region_button);
  gtk_widget_class_bind_template_child (widget_class, ConiferSidebar, run_bar);
}

static void conifer_sidebar_init (ConiferSidebar *self) {
  gtk_widget_init_template (GTK_WIDGET (self));
}
