#include "io/dicom/dicom-module.h"

#include "base/module-file.h"
#include "config.h"
#include "io/file-error.h"

#include <glib/gi18n-lib.h>

static const ConiferDicomModule *load (char **why_not) {
  static const ConiferModuleFile file = { "libconifer-dicom.so", "src/io/dicom", "CONIFER_DICOM_MODULE",
                                          "conifer_dicom_module_entry" };
  g_autoptr (GError) error = NULL;
  const ConiferDicomModule *module = conifer_module_file_load (&file, &error);
  if (module == NULL)
    *why_not = g_strdup (error != NULL ? error->message : _ ("DCMTK's dictionary, dicom.dic, is missing"));
  else if (!g_str_equal (module->version, CONIFER_VERSION))
    *why_not = g_strdup (_ ("its module belongs to another version"));
  return *why_not == NULL ? module : NULL;
}

const ConiferDicomModule *conifer_dicom_module_get (const char *path, GError **error) {
  static gsize tried;
  static const ConiferDicomModule *module;
  static char *why_not;
  if (g_once_init_enter (&tried)) {
    module = load (&why_not);
    g_once_init_leave (&tried, TRUE);
  }
  if (module == NULL)
    conifer_fail_input (error, path, _ ("this copy of Conifer cannot use DICOM: %s"), why_not);
  return module;
}
