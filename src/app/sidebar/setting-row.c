#include "app/sidebar/setting-row.h"

#include "app/model/history.h"
#include "app/model/setting-text.h"
#include "app/sidebar/setting-menu.h"
#include "app/sidebar/setting-slider.h"
#include "app/support/file-dialog.h"
#include "app/support/widgets.h"
#include "base/setting-error.h"

enum { TYPING_PAUSE_MS = 600, GESTURE_PAUSE_US = 1000000 };

struct _ConiferSettingRow {
  GtkBox parent_instance;
  GtkLabel *title, *caption, *problem;
  AdwBin *control;
  GtkWidget *words; /* the control, and after it a toggle for each word that may stand for a number */
  GtkWidget *menu;  /* made on first use: there are dozens of rows */

  ConiferDocument *document;
  ConiferKey key;
  GtkEntry *entry; /* one of these two */
  GtkDropDown *choices;
  ConiferSettingSlider *slider;
  char *shown_text; /* the entry holds the user's own typing when it differs from this */
  char *refusal;    /* of that typing */
  ConiferSettings *found;
  guint typing_timer, gesture;
  gint64 gesture_time_us;
  gboolean updating, always_shown;
};

G_DEFINE_FINAL_TYPE (ConiferSettingRow, conifer_setting_row, GTK_TYPE_BOX)

static gboolean holds_typing (ConiferSettingRow *self) {
  return self->entry && !g_str_equal (gtk_editable_get_text (GTK_EDITABLE (self->entry)), self->shown_text);
}

static gboolean has_focus (ConiferSettingRow *self) {
  return (gtk_widget_get_state_flags (GTK_WIDGET (self->entry)) & GTK_STATE_FLAG_FOCUS_WITHIN) != 0;
}

static void show_in_entry (ConiferSettingRow *self, const ConiferSettings *settings) {
  const ConiferSettingInfo *info = conifer_setting_info (self->key);
  gboolean is_word = conifer_settings_choice (settings, self->key) >= 0; /* which its toggle shows */
  g_autofree char *text =
      conifer_setting_to_entry (self->key, is_word ? NULL : conifer_settings_text (settings, self->key));
  gboolean is_default = conifer_settings_origin (settings, self->key) == CONIFER_ORIGIN_DEFAULT;
  const char *hint = info->default_hint && !is_word ? _ (info->default_hint) : "";
  gtk_entry_set_placeholder_text (self->entry, is_default && *text ? text : hint);
  if (holds_typing (self) || self->typing_timer)
    return;
  /* "30." on its way to "30.5" is left as it is. */
  g_autofree char *typed = conifer_setting_from_entry (self->key, self->shown_text);
  g_autoptr (ConiferSettings) as_typed = conifer_settings_new ();
  if (has_focus (self) && !is_default
      && conifer_settings_set (as_typed, self->key, typed, CONIFER_ORIGIN_TYPED, NULL) && *typed
      && !conifer_settings_differ (as_typed, settings, self->key))
    return;
  if (g_str_equal (self->shown_text, is_default ? "" : text))
    return;
  g_free (self->shown_text);
  self->shown_text = g_strdup (is_default ? "" : text);
  gtk_editable_set_text (GTK_EDITABLE (self->entry), self->shown_text);
}

/* Which flats or darks were found by name; NULL for the other settings. */
static const char *references_found (ConiferSettingRow *self) {
  const ConiferDataset *dataset = conifer_document_get_dataset (self->document);
  if (!dataset || (self->key != CONIFER_KEY_FLAT && self->key != CONIFER_KEY_DARK))
    return NULL;
  const ConiferDatasetInfo *info = conifer_dataset_info (dataset);
  const char *found = self->key == CONIFER_KEY_FLAT ? info->flats : info->darks;
  return found ? found : _ ("none found");
}

/* Where the user gave nothing and the default depends on other settings, the word in use stands in. */
static gboolean asks_for (ConiferSettingRow *self, const char *word) {
  const ConiferSettings *own = conifer_document_get_settings (self->document);
  const ConiferSettings *used = conifer_outlook_get_settings (conifer_document_get_outlook (self->document));
  return conifer_settings_is (conifer_settings_text (own, self->key) ? own : used, self->key, word);
}

static gboolean shows_found (ConiferSettingRow *self) {
  return self->found && asks_for (self, "auto");
}

static gboolean awaits_measurement (ConiferSettingRow *self, ConiferOrigin origin) {
  return (self->key == CONIFER_KEY_CENTRE || self->key == CONIFER_KEY_TILT)
         && origin == CONIFER_ORIGIN_DEFAULT
         && conifer_settings_is (conifer_document_get_settings (self->document), self->key, "auto")
         && conifer_outlook_is_examining (conifer_document_get_outlook (self->document));
}

static void show_caption (ConiferSettingRow *self, ConiferOrigin origin) {
  const char *unit = conifer_setting_unit (self->key, conifer_document_get_grid (self->document));
  const ConiferSetup *diagnosis =
      conifer_outlook_get_diagnosis (conifer_document_get_outlook (self->document));
  g_autoptr (GString) caption = g_string_new (unit);
  if (origin != CONIFER_ORIGIN_DEFAULT
      && (origin != CONIFER_ORIGIN_PROJECT || !conifer_document_is_simulated (self->document)))
    g_string_append_printf (caption, "%s%s", unit ? " · " : "", conifer_origin_label (origin));
  if (origin == CONIFER_ORIGIN_DEFAULT && references_found (self))
    g_string_append (caption, references_found (self));
  if (origin == CONIFER_ORIGIN_MEASURED && diagnosis
      && conifer_settings_is (conifer_document_get_settings (self->document), self->key, "auto")
      && (self->key == CONIFER_KEY_CENTRE || self->key == CONIFER_KEY_TILT)) {
    g_string_append_printf (
        caption, ", %.0f %%",
        100 * (self->key == CONIFER_KEY_CENTRE ? diagnosis->centre_confidence : diagnosis->tilt_confidence));
  }
  if (awaits_measurement (self, origin))
    g_string_append_printf (caption, " · %s", _ ("measuring…"));
  if (shows_found (self)) {
    g_autofree char *value =
        conifer_setting_describe_value (self->key, conifer_settings_text (self->found, self->key), NULL);
    g_string_printf (caption, "%s · %s", value, conifer_origin_label (CONIFER_ORIGIN_MEASURED));
  }
  conifer_label_show (self->caption, caption->str);
  conifer_widget_update_tooltip (GTK_WIDGET (self->caption),
                                 origin == CONIFER_ORIGIN_MEASURED
                                     ? _ ("Measured in the images. A percentage is the confidence")
                                     : NULL);
}

static gboolean show_problem (ConiferSettingRow *self) {
  const GError *error = conifer_document_get_problem (self->document);
  gboolean is_mine =
      error && g_strcmp0 (conifer_setting_error_get_key (error), conifer_setting_info (self->key)->name) == 0;
  g_autofree char *cause = is_mine ? conifer_describe_cause (error) : NULL;
  conifer_label_show (self->problem, self->refusal ? self->refusal : cause);
  conifer_widget_set_class (adw_bin_get_child (self->control), "error", self->refusal || cause);
  return self->refusal || cause;
}

static GtkWidget *first_word (ConiferSettingRow *self) {
  return gtk_widget_get_next_sibling (GTK_WIDGET (self->control));
}

/* A measured value stays "auto" among the user's own settings. */
static gboolean word_holds (ConiferSettingRow *self, const char *word) {
  const ConiferSettings *own = conifer_document_get_settings (self->document);
  const ConiferSettings *used = conifer_outlook_get_settings (conifer_document_get_outlook (self->document));
  gboolean own_counts = conifer_settings_origin (own, self->key) != CONIFER_ORIGIN_DEFAULT
                        || conifer_settings_origin (used, self->key) != CONIFER_ORIGIN_SCANNER;
  return own_counts && asks_for (self, word);
}

static void refresh (ConiferSettingRow *self) {
  const ConiferSettings *settings =
      conifer_outlook_get_settings (conifer_document_get_outlook (self->document));
  self->updating = TRUE;
  if (self->entry)
    show_in_entry (self, settings);
  else if (conifer_settings_choice (settings, self->key) >= 0)
    gtk_drop_down_set_selected (self->choices, (guint) conifer_settings_choice (settings, self->key));
  if (self->slider)
    conifer_setting_slider_show (self->slider, shows_found (self) ? self->found : settings);
  for (GtkWidget *word = first_word (self); word; word = gtk_widget_get_next_sibling (word))
    gtk_toggle_button_set_active (GTK_TOGGLE_BUTTON (word), word_holds (self, gtk_widget_get_name (word)));
  self->updating = FALSE;
  /* An "auto" has no origin until it has been measured. */
  show_caption (self, conifer_settings_is (settings, self->key, "auto")
                          ? CONIFER_ORIGIN_DEFAULT
                          : conifer_settings_origin (settings, self->key));
  gboolean troubled = show_problem (self);
  gtk_widget_set_visible (GTK_WIDGET (self),
                          troubled || self->always_shown || conifer_settings_applies (settings, self->key));
}

static void forget_typing (ConiferSettingRow *self) {
  g_clear_handle_id (&self->typing_timer, g_source_remove);
  g_clear_pointer (&self->refusal, g_free);
  if (self->entry) {
    g_free (self->shown_text);
    self->shown_text = g_strdup (gtk_editable_get_text (GTK_EDITABLE (self->entry)));
  }
}

static gboolean edit (ConiferSettingRow *self, const char *text, guint gesture) {
  g_autoptr (GError) error = NULL;
  gboolean accepted = conifer_document_edit (self->document, self->key, text, gesture, &error);
  if (accepted) {
    forget_typing (self);
  } else {
    g_free (self->refusal);
    self->refusal = conifer_describe_cause (error);
  }
  refresh (self);
  return accepted;
}

gboolean conifer_setting_row_commit (ConiferSettingRow *self) {
  g_clear_handle_id (&self->typing_timer, g_source_remove);
  if (!holds_typing (self))
    return TRUE;
  g_autofree char *text =
      conifer_setting_from_entry (self->key, gtk_editable_get_text (GTK_EDITABLE (self->entry)));
  return edit (self, text, self->gesture);
}

static void on_typing_ended (ConiferSettingRow *self) {
  conifer_setting_row_commit (self);
  self->gesture = conifer_history_new_gesture ();
}

/* The drawing follows the geometry as it is typed. What makes no sense yet is passed over in silence. */
static void on_typing_paused (gpointer data) {
  ConiferSettingRow *self = data;
  g_autofree char *text =
      conifer_setting_from_entry (self->key, gtk_editable_get_text (GTK_EDITABLE (self->entry)));
  self->typing_timer = 0;
  if (*text && conifer_document_edit (self->document, self->key, text, self->gesture, NULL))
    forget_typing (self);
}

static void on_typed (ConiferSettingRow *self) {
  const ConiferSettingInfo *info = conifer_setting_info (self->key);
  if (self->updating)
    return;
  g_clear_pointer (&self->refusal, g_free);
  g_clear_handle_id (&self->typing_timer, g_source_remove);
  show_problem (self);
  if (info->group == CONIFER_GROUP_GEOMETRY && info->type == CONIFER_SETTING_NUMBER)
    self->typing_timer = g_timeout_add_once (TYPING_PAUSE_MS, on_typing_paused, self);
}

static void on_chosen (ConiferSettingRow *self) {
  if (!self->updating)
    edit (self, conifer_setting_info (self->key)->words[gtk_drop_down_get_selected (self->choices)], 0);
}

static void on_slider_moved (ConiferSettingRow *self, const char *text) {
  gint64 now_us = g_get_monotonic_time ();
  if (now_us - self->gesture_time_us > GESTURE_PAUSE_US)
    self->gesture = conifer_history_new_gesture ();
  self->gesture_time_us = now_us;
  edit (self, text, self->gesture);
  if (self->key != CONIFER_KEY_STRENGTH
      && conifer_setting_info (self->key)->group != CONIFER_GROUP_SIMULATION)
    gtk_widget_activate_action (GTK_WIDGET (self), "win.tune", NULL);
}

static void on_path_chosen (GtkWidget *self, const char *path, const char *option) {
  edit (CONIFER_SETTING_ROW (self), path, 0);
}

static void choose_path (GtkWidget *self, const char *action, GVariant *choose) {
  ConiferFileRequest request = { g_variant_get_int32 (choose),
                                 gtk_label_get_text (CONIFER_SETTING_ROW (self)->title),
                                 conifer_document_get_path (CONIFER_SETTING_ROW (self)->document) };
  conifer_choose_file (self, &request, on_path_chosen);
}

static void set_word (GtkWidget *self, const char *action, GVariant *word) {
  edit (CONIFER_SETTING_ROW (self), g_variant_get_string (word, NULL), 0);
}

/* Switching "auto" off keeps the number that it found. With none to keep, the user is to type one. */
static void on_word_toggled (ConiferSettingRow *self, GtkToggleButton *button) {
  const ConiferSettings *used =
      shows_found (self) ? self->found
                         : conifer_outlook_get_settings (conifer_document_get_outlook (self->document));
  if (self->updating)
    return;
  if (gtk_toggle_button_get_active (button)) {
    edit (self, gtk_widget_get_name (GTK_WIDGET (button)), 0);
    return;
  }
  g_autofree char *kept = g_strdup (
      conifer_settings_choice (used, self->key) < 0 ? conifer_settings_text (used, self->key) : NULL);
  edit (self, kept ? kept : "", 0);
  gtk_widget_grab_focus (GTK_WIDGET (self->entry));
}

static void on_menu_closed (ConiferSettingRow *self) {
  gtk_widget_grab_focus (adw_bin_get_child (self->control));
}

static void open_menu (GtkWidget *widget, const char *action, GVariant *unused) {
  ConiferSettingRow *self = CONIFER_SETTING_ROW (widget);
  if (!self->menu) {
    g_autoptr (GMenuModel) model = conifer_setting_menu_new (self->key);
    self->menu = gtk_popover_menu_new_from_model (model);
    gtk_widget_set_parent (self->menu, gtk_widget_get_first_child (widget));
    conifer_listen (self->menu, "closed", on_menu_closed, self);
  }
  gtk_popover_popup (GTK_POPOVER (self->menu));
}

static void on_secondary_click (GtkWidget *self) {
  open_menu (self, NULL, NULL);
}

/* The keys come before a field's own. A click in a field opens that field's menu, which has these items too.
 */
static void add_menu_gestures (ConiferSettingRow *self) {
  GtkEventController *keys = gtk_shortcut_controller_new ();
  gtk_event_controller_set_propagation_phase (keys, GTK_PHASE_CAPTURE);
  gtk_shortcut_controller_add_shortcut (
      GTK_SHORTCUT_CONTROLLER (keys), gtk_shortcut_new (gtk_shortcut_trigger_parse_string ("Menu|<Shift>F10"),
                                                        gtk_named_action_new ("row.menu")));
  gtk_widget_add_controller (GTK_WIDGET (self), keys);
  GtkEventController *click = g_object_new (GTK_TYPE_GESTURE_CLICK, "button", GDK_BUTTON_SECONDARY, NULL);
  conifer_listen (click, "released", on_secondary_click, self);
  gtk_widget_add_controller (GTK_WIDGET (self), click);
}

static void on_opened (ConiferSettingRow *self) {
  forget_typing (self);
  self->always_shown = FALSE;
}

static GtkWidget *make_entry (ConiferSettingRow *self) {
  self->entry =
      g_object_new (GTK_TYPE_ENTRY, "width-chars", 4, "max-width-chars", 4, "enable-undo", FALSE, NULL);
  GtkEventController *focus = gtk_event_controller_focus_new ();
  conifer_listen (focus, "leave", on_typing_ended, self);
  gtk_widget_add_controller (GTK_WIDGET (self->entry), focus);
  conifer_listen (self->entry, "activate", on_typing_ended, self);
  conifer_listen (self->entry, "changed", on_typed, self);
  conifer_setting_entry_equip (self->entry, self->key);
  for (const char *const *word = conifer_setting_info (self->key)->words; word && *word; word++) {
    GtkWidget *button = conifer_setting_word_button_new (*word);
    gtk_box_append (GTK_BOX (self->words), button);
    conifer_listen (button, "toggled", on_word_toggled, self);
  }
  return GTK_WIDGET (self->entry);
}

static GtkWidget *make_choices (ConiferSettingRow *self) {
  self->choices = conifer_setting_choices_new (self->key);
  conifer_listen (self->choices, "notify::selected", on_chosen, self);
  return GTK_WIDGET (self->choices);
}

GtkWidget *conifer_setting_row_new (ConiferDocument *document, ConiferKey key) {
  const ConiferSettingInfo *info = conifer_setting_info (key);
  g_autofree char *tooltip = g_strdup_printf ("%s\n--%s", _ (info->tooltip), info->name);
  ConiferSettingRow *self =
      g_object_new (CONIFER_TYPE_SETTING_ROW, "name", info->name, "tooltip-text", tooltip, NULL);
  self->document = document;
  self->key = key;
  gtk_label_set_text (self->title, _ (info->label));

  GtkWidget *control = info->type == CONIFER_SETTING_CHOICE ? make_choices (self) : make_entry (self);
  adw_bin_set_child (self->control, control);
  gtk_accessible_update_property (GTK_ACCESSIBLE (control), GTK_ACCESSIBLE_PROPERTY_LABEL, _ (info->label),
                                  GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, _ (info->tooltip), -1);
  gtk_accessible_update_relation (GTK_ACCESSIBLE (control), GTK_ACCESSIBLE_RELATION_DESCRIBED_BY,
                                  self->caption, self->problem, NULL, -1);
  self->slider = conifer_setting_slider_new (key);
  if (self->slider) {
    gtk_box_insert_child_after (GTK_BOX (self), GTK_WIDGET (self->slider),
                                gtk_widget_get_first_child (GTK_WIDGET (self)));
    conifer_listen (self->slider, "moved", on_slider_moved, self);
  }
  conifer_listen (document, "opened", on_opened, self);
  conifer_listen (conifer_document_get_outlook (document), "changed", refresh, self);
  refresh (self);
  return GTK_WIDGET (self);
}

void conifer_setting_row_keep_shown (ConiferSettingRow *self) {
  self->always_shown = TRUE;
  refresh (self);
}

void conifer_setting_row_set_found (ConiferSettingRow *self, const ConiferSettings *found) {
  if (found && self->found ? !conifer_settings_differ (found, self->found, self->key) : found == self->found)
    return;
  g_clear_pointer (&self->found, conifer_settings_free);
  self->found = found ? conifer_settings_copy (found) : NULL;
  refresh (self);
}

static void conifer_setting_row_dispose (GObject *object) {
  ConiferSettingRow *self = CONIFER_SETTING_ROW (object);
  forget_typing (self);
  self->entry = NULL;
  if (self->menu)
    g_signal_handlers_disconnect_by_data (self->menu, self);
  g_clear_pointer (&self->menu, gtk_widget_unparent);
  g_clear_pointer (&self->found, conifer_settings_free);
  g_clear_pointer (&self->shown_text, g_free);
  G_OBJECT_CLASS (conifer_setting_row_parent_class)->dispose (object);
}

static void conifer_setting_row_class_init (ConiferSettingRowClass *klass) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  G_OBJECT_CLASS (klass)->dispose = conifer_setting_row_dispose;
  gtk_widget_class_set_template_from_resource (widget_class, CONIFER_TEMPLATE ("setting-row"));
  gtk_widget_class_bind_template_child (widget_class, ConiferSettingRow, title);
  gtk_widget_class_bind_template_child (widget_class, ConiferSettingRow, caption);
  gtk_widget_class_bind_template_child (widget_class, ConiferSettingRow, problem);
  gtk_widget_class_bind_template_child (widget_class, ConiferSettingRow, control);
  gtk_widget_class_bind_template_child (widget_class, ConiferSettingRow, words);
  gtk_widget_class_install_action (widget_class, "row.menu", NULL, open_menu);
  gtk_widget_class_install_action (widget_class, "row.set", "s", set_word);
  gtk_widget_class_install_action (widget_class, "row.choose", "i", choose_path);
}

static void conifer_setting_row_init (ConiferSettingRow *self) {
  gtk_widget_init_template (GTK_WIDGET (self));
  add_menu_gestures (self);
  self->shown_text = g_strdup ("");
  self->gesture = conifer_history_new_gesture ();
}
