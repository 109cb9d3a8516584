#include "settings/project.h"

#include "device/device-list.h"
#include "settings/paths.h"
#include "settings/project-defaults.h"
#include "settings/scan-print.h"

static void clear_edit (void *edit) {
  g_free (((ConiferEdit *) edit)->text);
}

ConiferProject *conifer_project_new (const char *input, const ConiferSettings *settings) {
  ConiferProject *project = g_new0 (ConiferProject, 1);
  project->input = input ? conifer_path_absolute (input, NULL) : NULL;
  project->settings = settings ? conifer_settings_copy (settings) : conifer_settings_new ();
  project->edits = g_array_new (FALSE, FALSE, sizeof (ConiferEdit));
  g_array_set_clear_func (project->edits, clear_edit);
  project->interruptions = g_array_new (FALSE, FALSE, sizeof (int));
  project->found = conifer_found_list_new ();
  project->remarks = g_ptr_array_new_with_free_func (g_free);
  return project;
}

ConiferProject *conifer_project_new_demonstration (int size) {
  if (size <= 0)
    size = conifer_devices_why_no_gpu () ? 128 : 512;
  ConiferProject *project = conifer_project_new (NULL, NULL);
  ConiferSettings *settings = project->settings;
  conifer_settings_set (settings, CONIFER_KEY_PHANTOM, "pine-cone", CONIFER_ORIGIN_PROJECT, NULL);
  conifer_settings_set (settings, CONIFER_KEY_METHOD, "mbir", CONIFER_ORIGIN_PROJECT, NULL);
  conifer_settings_set (settings, CONIFER_KEY_PHOTONS, "5000", CONIFER_ORIGIN_PROJECT, NULL);
  conifer_settings_set_numbers (settings, CONIFER_KEY_DETECTOR, (double[]){ size, size }, 2,
                                CONIFER_ORIGIN_PROJECT, NULL);
  conifer_settings_set_numbers (settings, CONIFER_KEY_VIEWS, (double[]){ CLAMP (size / 4 + 16, 45, 180) }, 1,
                                CONIFER_ORIGIN_PROJECT, NULL);
  return project;
}

ConiferProject *conifer_project_copy (const ConiferProject *project) {
  ConiferProject *copy = conifer_project_new (project->input, project->settings);
  copy->file = g_strdup (project->file);
  for (guint i = 0; i < project->edits->len; i++) {
    const ConiferEdit *edit = &g_array_index (project->edits, ConiferEdit, i);
    conifer_project_add_edit (copy, edit->iteration, edit->key, edit->text);
  }
  g_array_append_vals (copy->interruptions, project->interruptions->data, project->interruptions->len);
  for (guint i = 0; i < project->found->len; i++)
    conifer_found_put (copy->found, g_array_index (project->found, ConiferFound, i));
  for (guint i = 0; i < project->remarks->len; i++)
    g_ptr_array_add (copy->remarks, g_strdup (project->remarks->pdata[i]));
  copy->fingerprint = g_strdupv (project->fingerprint);
  copy->format = project->format;
  return copy;
}

void conifer_project_free (ConiferProject *project) {
  if (!project)
    return;
  g_free (project->input);
  g_free (project->file);
  conifer_settings_free (project->settings);
  g_array_unref (project->edits);
  g_array_unref (project->interruptions);
  g_array_unref (project->found);
  g_ptr_array_unref (project->remarks);
  g_strfreev (project->fingerprint);
  g_free (project);
}

void conifer_project_add_edit (ConiferProject *project, int iteration, ConiferKey key, const char *text) {
  guint place = project->edits->len;
  while (place > 0 && g_array_index (project->edits, ConiferEdit, place - 1).iteration > iteration)
    place--;
  ConiferEdit edit = { iteration, key, g_strdup (text ? text : "") };
  g_array_insert_val (project->edits, place, edit);
}

void conifer_project_add_interruption (ConiferProject *project, int iteration) {
  if (!conifer_project_has_interruption (project, iteration))
    g_array_append_val (project->interruptions, iteration);
}

gboolean conifer_project_has_interruption (const ConiferProject *project, int iteration) {
  for (guint i = 0; i < project->interruptions->len; i++)
    if (g_array_index (project->interruptions, int, i) == iteration)
      return TRUE;
  return FALSE;
}

void conifer_project_override (ConiferProject *project, const ConiferSettings *typed) {
  if (!typed)
    return;
  for (ConiferKey key = 0; project->fingerprint && key < CONIFER_N_KEYS; key++)
    if (conifer_settings_origin (typed, key) && conifer_settings_differ (typed, project->settings, key))
      project->fingerprint = conifer_scan_print_without (project->fingerprint, key);
  conifer_settings_overlay (project->settings, typed);
  for (guint i = project->edits->len; i-- > 0;)
    if (conifer_settings_origin (typed, g_array_index (project->edits, ConiferEdit, i).key))
      g_array_remove_index (project->edits, i);
}

void conifer_project_part_found (ConiferProject *project) {
  g_autoptr (ConiferSettings) mixed = conifer_settings_copy (project->settings);
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    if (conifer_settings_origin (mixed, key) == CONIFER_ORIGIN_MEASURED
        && !conifer_settings_set (project->settings, key, "auto", CONIFER_ORIGIN_PROJECT, NULL))
      conifer_settings_reset (project->settings, key);
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    if (conifer_settings_origin (mixed, key) == CONIFER_ORIGIN_MEASURED)
      conifer_project_note_found (project, key, conifer_settings_text (mixed, key), FALSE);
}

void conifer_project_note_found (ConiferProject *project, ConiferKey key, const char *text,
                                 gboolean assumed) {
  guint32 basis = conifer_found_basis (key, project->settings, project->input);
  conifer_found_put (project->found, (ConiferFound){ key, (char *) text, basis, assumed });
}

static char *find_project_file (const char *path) {
  if (g_file_test (path, G_FILE_TEST_IS_DIR)) {
    g_autofree char *inside = g_build_filename (path, CONIFER_FOLDER_PROJECT, NULL);
    return g_file_test (inside, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer (&inside) : NULL;
  }
  g_autofree char *lower = g_ascii_strdown (path, -1);
  return g_str_has_suffix (lower, CONIFER_PROJECT_SUFFIX) ? g_strdup (path) : NULL;
}

ConiferProject *conifer_project_open (const char *path, const ConiferSettings *typed, GError **error) {
  g_autofree char *file = path ? find_project_file (path) : NULL;
  if (!file)
    return conifer_project_new (path, typed);
  ConiferProject *project = conifer_project_read (file, error);
  if (project && !g_str_equal (file, path) && !conifer_path_same_file (project->input, path)) {
    conifer_project_free (project); /* it lies in the folder, but belongs to another scan */
    return conifer_project_new (path, typed);
  }
  if (project)
    conifer_project_override (project, typed);
  if (project && project->format == 1)
    conifer_defaults_keep_old_angles (project);
  return project;
}

char *conifer_project_path_beside (const char *output) {
  return conifer_path_beside (output, CONIFER_PROJECT_SUFFIX);
}

ConiferSettings *conifer_project_final_settings (const ConiferProject *project) {
  ConiferSettings *settings = conifer_settings_copy (project->settings);
  for (guint i = 0; i < project->edits->len; i++) {
    const ConiferEdit *edit = &g_array_index (project->edits, ConiferEdit, i);
    conifer_settings_set (settings, edit->key, edit->text, CONIFER_ORIGIN_PROJECT, NULL);
  }
  return settings;
}

static void append_quoted (GString *line, const char *start, size_t length) {
  static const char PLAIN[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+.,:/";
  g_autofree char *text = g_strndup (start, length);
  g_autofree char *quoted = g_shell_quote (text);
  g_string_append (line, length > 0 && strspn (text, PLAIN) == length ? text : quoted);
}

/* A clipboard holds only UTF-8, so the shell is left to make any other byte. */
static void append_argument (GString *line, const char *argument) {
  g_string_append_c (line, ' ');
  for (const char *stray = NULL; !g_utf8_validate (argument, -1, &stray); argument = stray + 1) {
    append_quoted (line, argument, (size_t) (stray - argument));
    g_string_append_printf (line, "\"$(printf '\\%o')\"", (guchar) *stray);
  }
  append_quoted (line, argument, strlen (argument));
}

char *conifer_project_command_line (const ConiferProject *project, const char *output) {
  g_autoptr (ConiferSettings) settings = conifer_project_final_settings (project);
  GString *line = g_string_new ("conifer-cli reconstruct");
  if (project->input)
    append_argument (line, project->input);
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    if (conifer_settings_origin (settings, key) > CONIFER_ORIGIN_SCANNER
        && conifer_settings_applies (settings, key)) {
      g_string_append_printf (line, " --%s", conifer_setting_info (key)->name);
      append_argument (line, conifer_settings_text (settings, key));
    }
  g_string_append (line, " -o");
  append_argument (line, output ? output : "volume.tif");
  return g_string_free (line, FALSE);
}
