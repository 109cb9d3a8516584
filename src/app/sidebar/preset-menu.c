#include "app/sidebar/preset-menu.h"

#include "app/model/presets.h"
#include "app/support/file-dialog.h"
#include "app/support/question.h"
#include "app/support/toast.h"
#include "app/support/widgets.h"
#include "settings/recipe.h"

struct _ConiferPresetMenu {
  GtkBox parent_instance;
  GtkPopover *popover;
  GtkBox *list;
  ConiferDocument *document;
  char *subject;  /* the preset that a question is about; NULL for a new one */
  char *new_name; /* as typed */
};

G_DEFINE_FINAL_TYPE (ConiferPresetMenu, conifer_preset_menu, GTK_TYPE_BOX)

static void list_presets (ConiferPresetMenu *self) {
  g_auto (GStrv) names = conifer_presets_list ();
  conifer_box_empty (self->list);
  for (char **name = names; *name; name++) {
    GtkBox *row = GTK_BOX (gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 0));
    GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "label", *name, "xalign", 0.0, "ellipsize",
                                     PANGO_ELLIPSIZE_END, "max-width-chars", 24, NULL);
    gtk_box_append (row, g_object_new (GTK_TYPE_BUTTON, "name", "apply", "child", label, "tooltip-text",
                                       *name, "has-frame", FALSE, "hexpand", TRUE, "action-target",
                                       g_variant_new_string (*name), "action-name", "preset.apply", NULL));
    gtk_box_append (row, conifer_icon_button_new ("document-edit-symbolic", _ ("Rename"), "preset.rename",
                                                  g_variant_new_string (*name)));
    gtk_box_append (row, conifer_icon_button_new ("user-trash-symbolic", _ ("Delete"), "preset.delete",
                                                  g_variant_new_string (*name)));
    gtk_box_append (self->list, GTK_WIDGET (row));
  }
  gtk_widget_set_visible (gtk_widget_get_ancestor (GTK_WIDGET (self->list), GTK_TYPE_SCROLLED_WINDOW),
                          names[0] != NULL);
}

static void take_settings (ConiferPresetMenu *self, const char *path, const char *name) {
  g_autoptr (GError) error = NULL;
  g_autoptr (ConiferProject) recipe = conifer_recipe_read (path, &error);
  g_autoptr (ConiferProject) taken =
      recipe ? conifer_document_take_recipe (self->document, recipe, &error) : NULL;
  g_autofree char *news = g_strdup_printf (_ ("The settings are now those of “%s”."), name);
  if (taken)
    conifer_toast_remarks (GTK_WIDGET (self), news, taken->remarks);
  else
    conifer_toast_error (GTK_WIDGET (self), error);
}

static void on_source_chosen (GtkWidget *self, const char *path, const char *option) {
  g_autofree char *name = g_filename_display_basename (path);
  take_settings (CONIFER_PRESET_MENU (self), path, name);
}

static void choose_source (ConiferPresetMenu *self) {
  conifer_choose_file (GTK_WIDGET (self),
                       &(ConiferFileRequest){ CONIFER_CHOOSE_RESULT,
                                              _ ("Settings From a Project or a Saved Volume"),
                                              conifer_document_get_path (self->document) },
                       on_source_chosen);
}

static void store (ConiferPresetMenu *self) {
  g_autoptr (GError) error = NULL;
  g_autoptr (ConiferProject) project = conifer_document_dup_project (self->document);
  g_autoptr (ConiferProject) preset = conifer_recipe_to_preset (project);
  g_autofree char *news = g_strdup_printf (_ ("Saved as the preset “%s”."), self->new_name);
  if (self->subject ? !conifer_preset_rename (self->subject, self->new_name, &error)
                    : !conifer_preset_save (self->new_name, preset, &error))
    conifer_toast_error (GTK_WIDGET (self), error);
  else if (!self->subject)
    conifer_toast_remarks (GTK_WIDGET (self), news, preset->remarks);
}

static void on_replacing_answered (ConiferPresetMenu *self, const char *response) {
  if (g_str_equal (response, "yes"))
    store (self);
}

static void on_named (ConiferPresetMenu *self, const char *response, AdwMessageDialog *dialog) {
  g_free (self->new_name);
  self->new_name = g_strstrip (
      g_strdup (gtk_editable_get_text (GTK_EDITABLE (adw_message_dialog_get_extra_child (dialog)))));
  g_autofree char *body = g_strdup_printf (_ ("There is already a preset called “%s”."), self->new_name);
  if (!g_str_equal (response, "save") || !*self->new_name || g_strcmp0 (self->subject, self->new_name) == 0)
    return;
  if (conifer_preset_exists (self->new_name))
    conifer_question_confirm (GTK_WIDGET (self), _ ("Replace the Preset?"), body, _ ("_Replace"),
                              G_CALLBACK (on_replacing_answered));
  else
    store (self);
}

static void on_name_typed (AdwMessageDialog *dialog, GtkEditable *entry) {
  g_autofree char *name = g_strstrip (g_strdup (gtk_editable_get_text (entry)));
  adw_message_dialog_set_response_enabled (dialog, "save", *name != '\0');
}

static void ask_for_a_name (ConiferPresetMenu *self) {
  AdwMessageDialog *dialog = conifer_question_new (
      GTK_WIDGET (self), self->subject ? _ ("Rename the Preset") : _ ("Save as a Preset"),
      self->subject ? "" : _ ("Whatever is set to Automatic will be measured again in each scan."),
      G_CALLBACK (on_named));
  GtkWidget *entry = g_object_new (GTK_TYPE_ENTRY, "text", self->subject ? self->subject : "",
                                   "activates-default", TRUE, NULL);
  conifer_widget_set_name (entry, _ ("Name"));
  adw_message_dialog_set_extra_child (dialog, entry);
  adw_message_dialog_add_response (dialog, "close", _ ("_Cancel"));
  conifer_question_suggest (dialog, "save", _ ("_Save"));
  conifer_listen (entry, "changed", on_name_typed, dialog);
  on_name_typed (dialog, GTK_EDITABLE (entry));
  gtk_window_present (GTK_WINDOW (dialog));
  gtk_widget_grab_focus (entry);
}

static void on_deleting_answered (ConiferPresetMenu *self, const char *response) {
  g_autoptr (GError) error = NULL;
  if (g_str_equal (response, "yes") && !conifer_preset_delete (self->subject, &error))
    conifer_toast_error (GTK_WIDGET (self), error);
}

static void act (GtkWidget *widget, const char *action, GVariant *name) {
  ConiferPresetMenu *self = CONIFER_PRESET_MENU (widget);
  g_free (self->subject);
  self->subject = name ? g_variant_dup_string (name, NULL) : NULL;
  gtk_popover_popdown (self->popover);
  if (g_str_equal (action, "preset.apply")) {
    g_autofree char *path = conifer_preset_path (self->subject);
    take_settings (self, path, self->subject);
  } else if (g_str_equal (action, "preset.delete")) {
    conifer_question_confirm (widget, _ ("Delete the Preset?"), self->subject, _ ("_Delete"),
                              G_CALLBACK (on_deleting_answered));
  } else {
    ask_for_a_name (self);
  }
}

/* The demonstration's settings suit no scan, nor do a scan's suit it. */
static void on_opened (ConiferPresetMenu *self) {
  gtk_widget_set_visible (GTK_WIDGET (self), !conifer_document_is_simulated (self->document));
}

void conifer_preset_menu_attach (ConiferPresetMenu *self, ConiferDocument *document) {
  self->document = document;
  conifer_listen (document, "opened", on_opened, self);
}

static void conifer_preset_menu_finalize (GObject *object) {
  g_free (CONIFER_PRESET_MENU (object)->subject);
  g_free (CONIFER_PRESET_MENU (object)->new_name);
  G_OBJECT_CLASS (conifer_preset_menu_parent_class)->finalize (object);
}

static void conifer_preset_menu_class_init (ConiferPresetMenuClass *klass) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  G_OBJECT_CLASS (klass)->finalize = conifer_preset_menu_finalize;
  gtk_widget_class_set_template_from_resource (widget_class, CONIFER_TEMPLATE ("preset-menu"));
  gtk_widget_class_bind_template_child (widget_class, ConiferPresetMenu, popover);
  gtk_widget_class_bind_template_child (widget_class, ConiferPresetMenu, list);
  gtk_widget_class_bind_template_callback (widget_class, list_presets);
  gtk_widget_class_bind_template_callback (widget_class, choose_source);
  gtk_widget_class_install_action (widget_class, "preset.save", NULL, act);
  gtk_widget_class_install_action (widget_class, "preset.apply", "s", act);
  gtk_widget_class_install_action (widget_class, "preset.rename", "s", act);
  gtk_widget_class_install_action (widget_class, "preset.delete", "s", act);
}

static void conifer_preset_menu_init (ConiferPresetMenu *self) {
  gtk_widget_init_template (GTK_WIDGET (self));
}
