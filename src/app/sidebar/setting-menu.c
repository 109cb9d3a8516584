#include "app/sidebar/setting-menu.h"

#include "app/model/trial.h"
#include "app/support/file-dialog.h"
#include "app/support/widgets.h"

static void set_up_item (GtkListItemFactory *factory, GtkListItem *item, gpointer ellipsize) {
  gtk_list_item_set_child (
      item, g_object_new (GTK_TYPE_LABEL, "xalign", 0.0, "ellipsize", GPOINTER_TO_INT (ellipsize), NULL));
}

static void bind_item (GtkListItemFactory *factory, GtkListItem *item, gpointer unused) {
  gtk_label_set_text (GTK_LABEL (gtk_list_item_get_child (item)),
                      gtk_string_object_get_string (gtk_list_item_get_item (item)));
}

static GtkListItemFactory *label_factory_new (PangoEllipsizeMode ellipsize) {
  GtkListItemFactory *factory = gtk_signal_list_item_factory_new ();
  g_signal_connect (factory, "setup", G_CALLBACK (set_up_item), GINT_TO_POINTER (ellipsize));
  g_signal_connect (factory, "bind", G_CALLBACK (bind_item), NULL);
  return factory;
}

GtkDropDown *conifer_setting_choices_new (ConiferKey key) {
  g_autoptr (GtkStringList) labels = gtk_string_list_new (NULL);
  for (const char *const *word = conifer_setting_info (key)->words; *word; word++)
    gtk_string_list_append (labels, conifer_setting_word_label (*word));
  g_autoptr (GtkListItemFactory) in_button = label_factory_new (PANGO_ELLIPSIZE_END);
  g_autoptr (GtkListItemFactory) in_list = label_factory_new (PANGO_ELLIPSIZE_NONE);
  return g_object_new (GTK_TYPE_DROP_DOWN, "list-factory", in_list, "factory", in_button, "model", labels,
                       NULL);
}

static void append (GMenu *menu, const char *label, const char *action, GVariant *target) {
  g_autoptr (GMenuItem) item = g_menu_item_new (label, NULL);
  g_menu_item_set_action_and_target_value (item, action, target);
  g_menu_append_item (menu, item);
}

static gboolean offers_file (ConiferKey key) {
  return conifer_setting_info (key)->type == CONIFER_SETTING_PATH && key != CONIFER_KEY_SCRATCH;
}

static gboolean offers_folder (ConiferKey key) {
  const ConiferSettingInfo *info = conifer_setting_info (key);
  return info->type == CONIFER_SETTING_PATH && (info->max_count > 1 || key == CONIFER_KEY_SCRATCH);
}

static ConiferChoose usual_chooser (ConiferKey key) {
  return key == CONIFER_KEY_CHECKPOINT ? CONIFER_CHOOSE_SAVE
         : offers_file (key)           ? CONIFER_CHOOSE_FILE
                                       : CONIFER_CHOOSE_FOLDER;
}

GMenuModel *conifer_setting_menu_new (ConiferKey key) {
  const ConiferSettingInfo *info = conifer_setting_info (key);
  GMenu *menu = g_menu_new ();
  for (const char *const *word = info->words; info->type != CONIFER_SETTING_CHOICE && word && *word; word++)
    append (menu, conifer_setting_word_label (*word), "row.set", g_variant_new_string (*word));
  if (offers_file (key))
    append (menu, _ ("Choose a File…"), "row.choose", g_variant_new_int32 (usual_chooser (key)));
  if (offers_folder (key))
    append (menu, _ ("Choose a Folder…"), "row.choose", g_variant_new_int32 (CONIFER_CHOOSE_FOLDER));
  if (conifer_key_can_be_swept (key))
    append (menu, _ ("Sweep…"), "win.sweep", g_variant_new_string (info->name));
  append (menu, _ ("Reset"), "row.set", g_variant_new_string (""));
  return G_MENU_MODEL (menu);
}

static void browse (GtkWidget *entry, GtkEntryIconPosition position, gpointer data) {
  ConiferKey key = GPOINTER_TO_INT (data);
  if (offers_file (key) && offers_folder (key))
    gtk_widget_activate_action (entry, "row.menu", NULL);
  else
    gtk_widget_activate_action (entry, "row.choose", "i", usual_chooser (key));
}

void conifer_setting_entry_equip (GtkEntry *entry, ConiferKey key) {
  g_autoptr (GMenuModel) menu = conifer_setting_menu_new (key);
  gtk_entry_set_extra_menu (entry, menu);
  if (conifer_setting_info (key)->type != CONIFER_SETTING_PATH)
    return;
  g_object_set (entry, "secondary-icon-name", "document-open-symbolic", "secondary-icon-tooltip-text",
                offers_file (key) ? _ ("Choose a File…") : _ ("Choose a Folder…"), NULL);
  g_signal_connect (entry, "icon-release", G_CALLBACK (browse), GINT_TO_POINTER (key));
}

/* The keyboard reaches the words through the row's menu, so that Tab goes from value to value. */
GtkWidget *conifer_setting_word_button_new (const char *word) {
  const char *label = g_str_equal (word, "auto") ? _ ("Auto") : conifer_setting_word_label (word);
  GtkWidget *button =
      g_object_new (GTK_TYPE_TOGGLE_BUTTON, "label", label, "name", word, "focusable", FALSE, NULL);
  gtk_widget_add_css_class (button, "word");
  return button;
}
