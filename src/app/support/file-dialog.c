#include "app/support/file-dialog.h"

#include "io/volumes/volume-format.h"
#include "settings/project.h"

#include <glib/gi18n.h>

typedef struct {
  GtkWidget *owner;
  ConiferFileChosenFunc chosen;
  ConiferFileCancelledFunc cancelled;
  gboolean has_formats;
} Pending;

static void on_response (GtkNativeDialog *dialog, int response, gpointer data) {
  g_autofree Pending *pending = data;
  GtkFileChooser *chooser = GTK_FILE_CHOOSER (dialog);
  if (response == GTK_RESPONSE_ACCEPT && gtk_widget_get_realized (pending->owner)) {
    g_autoptr (GListModel) files = gtk_file_chooser_get_files (chooser);
    const char *ending = pending->has_formats ? gtk_file_chooser_get_choice (chooser, "format") : NULL;
    for (guint i = 0; i < g_list_model_get_n_items (files); i++) {
      g_autoptr (GFile) file = g_list_model_get_item (files, i);
      if (g_file_peek_path (file))
        pending->chosen (pending->owner, g_file_peek_path (file), ending);
    }
  } else if (pending->cancelled) {
    pending->cancelled (pending->owner);
  }
  g_object_unref (pending->owner);
  g_object_unref (dialog);
}

static void add_formats (GtkFileChooser *chooser) {
  g_autoptr (GPtrArray) endings = g_ptr_array_new_null_terminated (0, NULL, TRUE);
  g_autoptr (GPtrArray) labels = g_ptr_array_new_null_terminated (0, g_free, TRUE);
  for (const ConiferVolumeFormat *const *format = conifer_volume_formats (); *format; format++) {
    const char *ending = (*format)->endings[0];
    g_ptr_array_add (endings, (gpointer) (ending ? ending : "/"));
    g_ptr_array_add (labels,
                     g_strdup_printf ("%s (%s)", (*format)->name, ending ? ending : _ ("folder of slices")));
  }
  gtk_file_chooser_add_choice (chooser, "format", _ ("Format"), (const char **) endings->pdata,
                               (const char **) labels->pdata);
  gtk_file_chooser_set_choice (chooser, "format", endings->pdata[0]);
}

/* The chooser owns it. */
static GtkFileFilter *add_filter (GtkFileChooser *chooser, const char *name) {
  g_autoptr (GtkFileFilter) filter = g_object_new (GTK_TYPE_FILE_FILTER, "name", name, NULL);
  gtk_file_chooser_add_filter (chooser, filter);
  return filter;
}

static void add_endings (GtkFileFilter *filter, const char *const *endings) {
  for (; *endings; endings++)
    gtk_file_filter_add_suffix (filter, *endings + 1);
}

static void add_filters (GtkFileChooser *chooser, ConiferChoose choose) {
  if (choose == CONIFER_CHOOSE_VOLUME) {
    GtkFileFilter *volumes = add_filter (chooser, _ ("Volumes"));
    for (const ConiferImageFormat *const *format = conifer_image_formats (); *format; format++)
      add_endings (volumes, (*format)->endings);
  } else if (choose == CONIFER_CHOOSE_RESULT) {
    GtkFileFilter *results = add_filter (chooser, _ ("Projects and Volumes"));
    add_endings (results, (const char *[]){ CONIFER_PROJECT_SUFFIX, NULL });
    for (const ConiferVolumeFormat *const *format = conifer_volume_formats (); *format; format++)
      add_endings (results, (*format)->endings);
  } else if (choose == CONIFER_CHOOSE_SAVE_VOLUME) {
    add_formats (chooser); /* beside which GTK shows its list of filters, even an empty one */
  } else {
    return;
  }
  gtk_file_filter_add_pattern (add_filter (chooser, _ ("All Files")), "*");
}

static void suggest (GtkFileChooser *chooser, const ConiferFileRequest *request) {
  if (g_path_is_absolute (request->suggested_path)) {
    g_autofree char *folder_path = g_path_get_dirname (request->suggested_path);
    g_autoptr (GFile) folder = g_file_new_for_path (folder_path);
    gtk_file_chooser_set_current_folder (chooser, folder, NULL);
  }
  if (request->choose >= CONIFER_CHOOSE_SAVE) {
    g_autofree char *name = g_filename_display_basename (request->suggested_path);
    gtk_file_chooser_set_current_name (chooser, name);
  }
}

void conifer_choose_file (GtkWidget *owner, const ConiferFileRequest *request, ConiferFileChosenFunc chosen) {
  GtkFileChooserAction action = request->choose >= CONIFER_CHOOSE_SAVE ? GTK_FILE_CHOOSER_ACTION_SAVE
                                : request->choose >= CONIFER_CHOOSE_FOLDER
                                    ? GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER
                                    : GTK_FILE_CHOOSER_ACTION_OPEN;
  GtkFileChooserNative *dialog = gtk_file_chooser_native_new (
      request->title, GTK_WINDOW (gtk_widget_get_root (owner)), action, NULL, NULL);
  gtk_native_dialog_set_modal (GTK_NATIVE_DIALOG (dialog), TRUE);
  gtk_file_chooser_set_select_multiple (GTK_FILE_CHOOSER (dialog), request->choose == CONIFER_CHOOSE_FOLDERS);
  if (request->suggested_path)
    suggest (GTK_FILE_CHOOSER (dialog), request);
  add_filters (GTK_FILE_CHOOSER (dialog), request->choose);

  Pending *pending = g_new (Pending, 1);
  *pending = (Pending){ g_object_ref (owner), chosen, request->cancelled,
                        request->choose == CONIFER_CHOOSE_SAVE_VOLUME };
  g_signal_connect (dialog, "response", G_CALLBACK (on_response), pending);
  gtk_native_dialog_show (GTK_NATIVE_DIALOG (dialog));
}
