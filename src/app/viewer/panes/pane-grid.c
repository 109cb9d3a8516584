#include "app/viewer/panes/pane-grid.h"

#include "app/viewer/caption.h"
#include "app/viewer/draw.h"
#include "app/viewer/grab.h"
#include "app/viewer/panes/image-pane-private.h"
#include "app/viewer/panes/slice-pane.h"
#include "app/viewer/panes/slice-slider.h"
#include "app/viewer/panes/volume-pane.h"
#include "app/viewer/pointer.h"

#include <glib/gi18n-lib.h>

enum { N_PANES = CONIFER_PANE_ALL, GAP = 2 };

/* XY lies over XZ so that they share x, and XZ beside YZ so that they share z. */
static const ConiferPane reading_order[N_PANES] = { CONIFER_PANE_XY, CONIFER_PANE_3D, CONIFER_PANE_XZ,
                                                    CONIFER_PANE_YZ };
static const GdkRGBA gap_ink = { 0.2f, 0.205f, 0.225f, 1 };

struct _ConiferPaneGrid {
  GtkWidget parent_instance;

  ConiferScene *scene;
  GtkWidget *panes[N_PANES], *frames[N_PANES], *buttons[N_PANES];
  GtkWidget *choices[CONIFER_PANE_3D]; /* of the slice that is shown side by side */
  int caption_height;
};

G_DEFINE_FINAL_TYPE (ConiferPaneGrid, conifer_pane_grid, GTK_TYPE_WIDGET)

GtkWidget *conifer_pane_grid_get_pane (ConiferPaneGrid *self, ConiferPane pane) {
  return pane == CONIFER_PANE_ALL ? GTK_WIDGET (self) : self->panes[pane];
}

static void measure (GtkWidget *widget, GtkOrientation orientation, int for_size, int *minimum, int *natural,
                     int *minimum_baseline, int *natural_baseline) {
  *minimum = orientation == GTK_ORIENTATION_HORIZONTAL ? 300 : 240;
  *natural = 600;
  *minimum_baseline = *natural_baseline = -1;
}

/* Each pane then holds two pictures, so there is room for one slice over the 3D view. */
static gboolean shows_two_rows (const ConiferPaneGrid *self) {
  return self->scene->maximised == CONIFER_PANE_ALL
         && conifer_scene_comparison (self->scene) == CONIFER_COMPARE_SIDE_BY_SIDE;
}

static gboolean is_shown (const ConiferPaneGrid *self, ConiferPane pane) {
  if (shows_two_rows (self))
    return pane == self->scene->beside || pane == CONIFER_PANE_3D;
  return self->scene->maximised == pane || self->scene->maximised == CONIFER_PANE_ALL;
}

static void size_allocate (GtkWidget *widget, int width, int height, int baseline) {
  ConiferPaneGrid *self = CONIFER_PANE_GRID (widget);
  self->caption_height = conifer_caption_height (widget, self->scene); /* here the font is up to date */
  int room = height - self->caption_height, left = (width - GAP) / 2, upper = (room - GAP) / 2;

  for (int place = 0; place < N_PANES; place++) {
    GtkWidget *frame = self->frames[reading_order[place]];
    gboolean is_right = place % 2 == 1, is_lower = place >= 2;
    GtkAllocation area = { is_right ? left + GAP : 0, is_lower ? upper + GAP : 0,
                           is_right ? width - left - GAP : left, is_lower ? room - upper - GAP : upper };
    if (self->scene->maximised != CONIFER_PANE_ALL)
      area = (GtkAllocation){ 0, 0, width, room };
    else if (shows_two_rows (self))
      area = reading_order[place] == CONIFER_PANE_3D
                 ? (GtkAllocation){ 0, upper + GAP, width, room - upper - GAP }
                 : (GtkAllocation){ 0, 0, width, upper };
    if (gtk_widget_get_child_visible (frame)) {
      gtk_widget_measure (frame, GTK_ORIENTATION_HORIZONTAL, -1, NULL, NULL, NULL, NULL);
      gtk_widget_size_allocate (frame, &area, -1);
    }
  }
}

static const char *hint_for_keys (ConiferPaneGrid *self) {
  for (int pane = 0; pane < CONIFER_PANE_3D && !self->scene->presenting; pane++)
    if (gtk_widget_is_focus (self->panes[pane]))
      return conifer_slice_pane_explain_keys (CONIFER_SLICE_PANE (self->panes[pane]));
  return NULL;
}

static void snapshot (GtkWidget *widget, GtkSnapshot *snapshot) {
  ConiferPaneGrid *self = CONIFER_PANE_GRID (widget);
  double width = gtk_widget_get_width (widget), height = gtk_widget_get_height (widget);
  conifer_draw_rect (snapshot, &gap_ink, (ConiferRect){ 0, 0, width, height });
  GTK_WIDGET_CLASS (conifer_pane_grid_parent_class)->snapshot (widget, snapshot);
  conifer_caption_draw (widget, snapshot, self->scene,
                        (ConiferRect){ 0, height - self->caption_height, width, self->caption_height },
                        hint_for_keys (self));
}

/* Straight from its class, which draws this moment's state, without the button, the focus ring and the
 * read-out. */
static void draw_pane (ConiferPaneGrid *self, GtkSnapshot *snapshot, GtkWidget *pane,
                       const graphene_point_t *origin) {
  if (CONIFER_IS_VOLUME_PANE (pane))
    conifer_volume_pane_complete (CONIFER_VOLUME_PANE (pane));
  gtk_snapshot_save (snapshot);
  gtk_snapshot_translate (snapshot, origin);
  gtk_snapshot_push_clip (snapshot, &GRAPHENE_RECT_INIT (0, 0, (float) gtk_widget_get_width (pane),
                                                         (float) gtk_widget_get_height (pane)));
  gboolean has_readout = CONIFER_IS_IMAGE_PANE (pane);
  if (has_readout)
    conifer_image_pane_private (CONIFER_IMAGE_PANE (pane))->hides_readout = TRUE;
  GTK_WIDGET_GET_CLASS (pane)->snapshot (pane, snapshot);
  if (has_readout)
    conifer_image_pane_private (CONIFER_IMAGE_PANE (pane))->hides_readout = FALSE;
  gtk_snapshot_pop (snapshot);
  gtk_snapshot_restore (snapshot);
}

static gboolean is_on_screen (GtkWidget *widget) {
  return gtk_widget_get_mapped (widget) && gtk_widget_get_width (widget) > 0;
}

GdkTexture *conifer_pane_grid_grab (ConiferPaneGrid *self, ConiferPane pane) {
  GtkWidget *widget = conifer_pane_grid_get_pane (self, pane);
  if (!is_on_screen (widget))
    return NULL;

  int width = gtk_widget_get_width (widget);
  int height = gtk_widget_get_height (widget) + (pane == CONIFER_PANE_ALL ? 0 : self->caption_height);
  GtkSnapshot *snapshot = conifer_grab_begin (widget);
  conifer_draw_rect (snapshot, &gap_ink, (ConiferRect){ 0, 0, width, height });
  for (int i = 0; i < N_PANES; i++) {
    graphene_point_t origin;
    if ((pane == CONIFER_PANE_ALL || (int) pane == i) && is_on_screen (self->panes[i])
        && gtk_widget_compute_point (self->panes[i], widget, &GRAPHENE_POINT_INIT (0, 0), &origin))
      draw_pane (self, snapshot, self->panes[i], &origin);
  }
  conifer_caption_draw (GTK_WIDGET (self), snapshot, self->scene,
                        (ConiferRect){ 0, height - self->caption_height, width, self->caption_height }, NULL);
  return conifer_grab_end (widget, snapshot, width, height);
}

static ConiferPane pane_holding (ConiferPaneGrid *self, GtkWidget *widget) {
  for (int pane = 0; widget && pane < N_PANES; pane++)
    if (widget == self->frames[pane] || gtk_widget_is_ancestor (widget, self->frames[pane]))
      return pane;
  return CONIFER_PANE_ALL;
}

static void on_button (GtkWidget *button, ConiferPaneGrid *self) {
  conifer_scene_toggle_maximised (self->scene, pane_holding (self, button));
}

static gboolean on_key (GtkEventControllerKey *keys, guint key, guint code, GdkModifierType state,
                        ConiferPaneGrid *self) {
  ConiferScene *scene = self->scene;
  if (conifer_is_shortcut (state))
    return GDK_EVENT_PROPAGATE;
  if (conifer_is_enter (key))
    conifer_scene_toggle_maximised (scene,
                                    pane_holding (self, gtk_widget_get_focus_child (GTK_WIDGET (self))));
  else if (key == GDK_KEY_Escape && scene->maximised != CONIFER_PANE_ALL && !scene->presenting)
    conifer_scene_toggle_maximised (scene, scene->maximised);
  else if (conifer_wipe_direction (key) != 0 && conifer_scene_comparison (scene) == CONIFER_COMPARE_WIPE)
    conifer_scene_move_wipe (scene, scene->wipe + 0.04 * conifer_wipe_direction (key));
  else
    return GDK_EVENT_PROPAGATE;
  return GDK_EVENT_STOP;
}

static void update_pane (ConiferPaneGrid *self, ConiferPane pane) {
  gboolean maximised = self->scene->maximised == pane;
  const char *label = maximised ? _ ("Show All Views") : _ ("Maximise");

  gtk_widget_set_child_visible (self->frames[pane], is_shown (self, pane));
  if (pane != CONIFER_PANE_3D)
    gtk_widget_set_visible (self->choices[pane], shows_two_rows (self) && !self->scene->presenting);
  gtk_widget_set_visible (self->buttons[pane], !self->scene->presenting);
  gtk_button_set_icon_name (GTK_BUTTON (self->buttons[pane]),
                            maximised ? "conifer-panes-symbolic" : "conifer-maximise-symbolic");
  gtk_widget_set_tooltip_text (self->buttons[pane], label);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->buttons[pane]), GTK_ACCESSIBLE_PROPERTY_LABEL, label,
                                  -1);
}

static void on_scene_changed (ConiferPaneGrid *self, ConiferSceneChange change) {
  GtkWidget *widget = GTK_WIDGET (self);
  if (!(change & (CONIFER_CHANGE_LAYOUT | CONIFER_CHANGE_COMPARE)))
    return;

  g_autofree char *caption = conifer_caption_text (self->scene);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, caption, -1);
  if (self->scene->maximised != CONIFER_PANE_ALL && gtk_widget_get_focus_child (widget))
    gtk_widget_grab_focus (self->panes[self->scene->maximised]);
  for (int pane = 0; pane < N_PANES; pane++)
    update_pane (self, pane);
  gtk_widget_queue_allocate (widget);
  gtk_widget_queue_draw (widget);
}

static GtkWidget *slice_choice_new (void) {
  static const char *const slices[][2] = { { "XY", "viewer.beside::xy" },
                                           { "XZ", "viewer.beside::xz" },
                                           { "YZ", "viewer.beside::yz" } };
  GtkWidget *box =
      g_object_new (GTK_TYPE_BOX, "halign", GTK_ALIGN_END, "valign", GTK_ALIGN_START, "margin-end", 36, NULL);
  gtk_widget_add_css_class (box, "slice-choice");
  for (size_t i = 0; i < G_N_ELEMENTS (slices); i++) {
    GtkWidget *button = gtk_toggle_button_new_with_label (slices[i][0]);
    gtk_actionable_set_detailed_action_name (GTK_ACTIONABLE (button), slices[i][1]);
    gtk_widget_add_css_class (button, "osd");
    gtk_box_append (GTK_BOX (box), button);
  }
  return box;
}

static void add_pane (ConiferPaneGrid *self, ConiferPane pane) {
  self->panes[pane] = pane == CONIFER_PANE_3D ? conifer_volume_pane_new (self->scene)
                                              : conifer_slice_pane_new (self->scene, pane);
  GtkOverlay *overlay = g_object_new (GTK_TYPE_OVERLAY, "child", self->panes[pane], "vexpand", TRUE, NULL);
  self->frames[pane] = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);
  gtk_box_append (GTK_BOX (self->frames[pane]), GTK_WIDGET (overlay));
  self->buttons[pane] = g_object_new (GTK_TYPE_BUTTON, "halign", GTK_ALIGN_END, "valign", GTK_ALIGN_START,
                                      "focusable", FALSE, NULL);
  gtk_widget_add_css_class (self->buttons[pane], "osd");
  g_signal_connect (self->buttons[pane], "clicked", G_CALLBACK (on_button), self);
  gtk_overlay_add_overlay (overlay, self->buttons[pane]);
  if (pane != CONIFER_PANE_3D) {
    self->choices[pane] = slice_choice_new ();
    gtk_overlay_add_overlay (overlay, self->choices[pane]);
    gtk_box_append (GTK_BOX (self->frames[pane]), conifer_slice_slider_new (self->scene, pane));
  }
  gtk_widget_set_parent (self->frames[pane], GTK_WIDGET (self));
}

static void dispose (GObject *object) {
  ConiferPaneGrid *self = CONIFER_PANE_GRID (object);
  for (int pane = 0; pane < N_PANES; pane++)
    g_clear_pointer (&self->frames[pane], gtk_widget_unparent);
  G_OBJECT_CLASS (conifer_pane_grid_parent_class)->dispose (object);
}

static void conifer_pane_grid_class_init (ConiferPaneGridClass *klass) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  G_OBJECT_CLASS (klass)->dispose = dispose;
  widget_class->measure = measure;
  widget_class->size_allocate = size_allocate;
  widget_class->snapshot = snapshot;
  gtk_widget_class_set_css_name (widget_class, "panegrid");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_GROUP);
}

static void conifer_pane_grid_init (ConiferPaneGrid *self) {
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  _ ("Views of the volume"), -1);
  conifer_add_controller (GTK_WIDGET (self), gtk_event_controller_key_new (), "key-pressed",
                          G_CALLBACK (on_key));
}

GtkWidget *conifer_pane_grid_new (ConiferScene *scene) {
  ConiferPaneGrid *self = g_object_new (CONIFER_TYPE_PANE_GRID, "hexpand", TRUE, "vexpand", TRUE, NULL);
  self->scene = scene;
  for (int place = 0; place < N_PANES; place++)
    add_pane (self, reading_order[place]);
  conifer_scene_observe (scene, G_CALLBACK (on_scene_changed), self);
  return GTK_WIDGET (self);
}
