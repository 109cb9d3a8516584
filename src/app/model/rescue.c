#include "app/model/rescue.h"

#include "app/model/preferences.h"
#include "volume/result-file.h"

#include <glib/gi18n.h>

/* One of the run and the result. Default settings write floats, which lose nothing. */
static void rescue (const char *input, ConiferRun *run, const ConiferResult *result,
                    const ConiferWorksheet *sheet) {
  g_autoptr (ConiferSettings) floats = conifer_settings_new ();
  g_autofree char *state = g_build_filename (g_get_user_state_dir (), "conifer", NULL);
  const char *folders[] = { NULL, state };
  g_mkdir_with_parents (state, 0700);
  for (size_t i = 0; i < G_N_ELEMENTS (folders); i++) {
    g_autoptr (GError) error = NULL;
    g_autofree char *path = conifer_unused_volume_path (input, folders[i]);
    gboolean saved = run ? conifer_run_save (run, (ConiferDestination){ path }, floats, NULL, &error)
                         : conifer_result_save (result, (ConiferDestination){ path }, floats, NULL, &error);
    g_autofree char *news = g_strdup_printf (_ ("An unsaved volume is kept as “%s”"), path);
    g_printerr ("conifer: %s\n", saved ? news : error->message);
    if (saved) {
      g_autofree char *beside = conifer_worksheet_path_beside (path);
      if (!conifer_worksheet_write (sheet, beside, FALSE, &error))
        g_printerr ("conifer: %s\n", error->message);
      conifer_preferences_add_recent (conifer_preferences_get (), path);
      return;
    }
  }
}

void conifer_rescue_volumes (const ConiferModels *models, const ConiferWorksheet *sheet) {
  const char *input = conifer_document_get_path (models->document);
  ConiferRun *run = conifer_reconstruction_get_run (models->reconstruction);
  if (!input)
    return;
  if (run) {
    conifer_run_stop (run);
    conifer_run_wait (run, NULL, NULL); /* for its checkpoint, if it has one */
  }
  g_autoptr (GPtrArray) pins = conifer_keeper_list_unsaved (models->keeper);
  if (conifer_reconstruction_holds_work (models->reconstruction)
      && !g_ptr_array_find (pins, conifer_keeper_find_present (models->keeper), NULL))
    rescue (input, run, NULL, sheet);
  for (guint i = pins->len; i-- > 0;)
    rescue (input, NULL, ((const ConiferPin *) g_ptr_array_index (pins, i))->result, sheet);
}
