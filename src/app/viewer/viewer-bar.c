#include "app/viewer/viewer-bar.h"

#include "app/viewer/histogram-view.h"
#include "app/viewer/options.h"
#include "app/viewer/style.h"

struct _ConiferViewerBar {
  GtkBox parent_instance;

  ConiferScene *scene;
  GtkWidget *tabs;
  GtkDropDown *compare;
  ConiferHistogramView *histogram;
  GtkToggleButton *automatic;
  GtkMenuButton *save_button;
  GMenu *colour_maps;
  GMenuModel *save_menu, *maximised_save_menu;
};

G_DEFINE_FINAL_TYPE (ConiferViewerBar, conifer_viewer_bar, GTK_TYPE_BOX)

static void on_compare_selected (ConiferViewerBar *self) {
  ConiferCompare compare = gtk_drop_down_get_selected (self->compare);
  if (self->scene && compare != self->scene->compare) {
    self->scene->compare = compare;
    conifer_scene_changed (self->scene, CONIFER_CHANGE_COMPARE);
  }
}

static void on_automatic_toggled (ConiferViewerBar *self) {
  ConiferContrast *contrast = conifer_scene_contrast (self->scene);
  if (contrast->automatic != gtk_toggle_button_get_active (self->automatic)) {
    contrast->automatic = !contrast->automatic;
    conifer_scene_changed (self->scene, CONIFER_CHANGE_SHADING);
  }
}

static const char *panel_of (GtkWidget *tab) {
  return g_object_get_data (G_OBJECT (tab), "panel");
}

static void on_tab_toggled (GtkWidget *tab, ConiferViewerBar *self) {
  gboolean active = gtk_toggle_button_get_active (GTK_TOGGLE_BUTTON (tab));
  if (active != conifer_scene_shows_panel (self->scene, panel_of (tab)))
    conifer_scene_show_panel (self->scene, active ? panel_of (tab) : NULL);
}

void conifer_viewer_bar_add_tab (ConiferViewerBar *self, const char *panel, const char *title) {
  g_autofree char *name = g_strconcat (panel, "_tab", NULL);
  GtkWidget *tab =
      g_object_new (GTK_TYPE_TOGGLE_BUTTON, "label", title, "name", name, "has-frame", FALSE, NULL);
  g_object_set_data (G_OBJECT (tab), "panel", (gpointer) g_intern_string (panel));
  g_signal_connect (tab, "toggled", G_CALLBACK (on_tab_toggled), self);
  gtk_box_append (GTK_BOX (self->tabs), tab);
}

static void on_scene_changed (ConiferViewerBar *self, ConiferSceneChange change) {
  ConiferScene *scene = self->scene;
  gtk_widget_set_visible (GTK_WIDGET (self), !scene->presenting);
  gtk_widget_set_sensitive (GTK_WIDGET (self), conifer_scene_grid (scene) != NULL);
  gtk_widget_set_visible (GTK_WIDGET (self->compare), scene->snapshots[CONIFER_PINNED] != NULL);
  gtk_drop_down_set_selected (self->compare, scene->compare);
  GMenuModel *saves = scene->maximised == CONIFER_PANE_ALL ? self->save_menu : self->maximised_save_menu;
  if (saves != gtk_menu_button_get_menu_model (self->save_button))
    gtk_menu_button_set_menu_model (self->save_button, saves);
  gtk_toggle_button_set_active (self->automatic, conifer_scene_contrast (scene)->automatic);
  for (GtkWidget *tab = gtk_widget_get_first_child (self->tabs); tab; tab = gtk_widget_get_next_sibling (tab))
    gtk_toggle_button_set_active (GTK_TOGGLE_BUTTON (tab), conifer_scene_shows_panel (scene, panel_of (tab)));
}

void conifer_viewer_bar_bind (ConiferViewerBar *self, ConiferScene *scene) {
  self->scene = scene;
  conifer_histogram_view_bind (self->histogram, scene);
  conifer_scene_observe (scene, G_CALLBACK (on_scene_changed), self);
}

static void conifer_viewer_bar_class_init (ConiferViewerBarClass *klass) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  g_type_ensure (CONIFER_TYPE_HISTOGRAM_VIEW);
  gtk_widget_class_set_template_from_resource (widget_class, CONIFER_VIEWER_RESOURCES "/viewer-bar.ui");
  gtk_widget_class_bind_template_child (widget_class, ConiferViewerBar, compare);
  gtk_widget_class_bind_template_child (widget_class, ConiferViewerBar, tabs);
  gtk_widget_class_bind_template_child (widget_class, ConiferViewerBar, histogram);
  gtk_widget_class_bind_template_child (widget_class, ConiferViewerBar, automatic);
  gtk_widget_class_bind_template_child (widget_class, ConiferViewerBar, colour_maps);
  gtk_widget_class_bind_template_child (widget_class, ConiferViewerBar, save_button);
  gtk_widget_class_bind_template_child (widget_class, ConiferViewerBar, save_menu);
  gtk_widget_class_bind_template_child (widget_class, ConiferViewerBar, maximised_save_menu);
  gtk_widget_class_bind_template_callback (widget_class, on_compare_selected);
  gtk_widget_class_bind_template_callback (widget_class, on_automatic_toggled);
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_TOOLBAR);
}

static void conifer_viewer_bar_init (ConiferViewerBar *self) {
  gtk_widget_init_template (GTK_WIDGET (self));
  for (int map = 0; map < CONIFER_N_COLOUR_MAPS; map++) {
    g_autofree char *action = g_strconcat ("viewer.colour-map::", conifer_colour_map_names[map], NULL);
    g_menu_append (self->colour_maps, conifer_colour_map_label (map), action);
  }
}
