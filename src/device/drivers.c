#include "device/drivers.h"

#include "base/module-file.h"
#include "config.h"

#include <glib/gi18n-lib.h>

typedef struct {
  ConiferModuleFile file;
  const char *name, *if_missing;
  ConiferDriver driver;
  gsize once;
} Loader;

static void load (const Loader *loader, ConiferDriver *driver) {
  g_autoptr (GError) error = NULL;
  const ConiferModule *module = conifer_module_file_load (&loader->file, &error);
  driver->cards = g_array_new (FALSE, TRUE, sizeof (ConiferDeviceInfo));
  if (g_error_matches (error, G_FILE_ERROR, G_FILE_ERROR_NOENT))
    driver->problem = g_strdup (_ (loader->if_missing));
  else if (module == NULL)
    /* Translators: the first is CUDA or OpenCL. */
    driver->problem =
        g_strdup_printf (_ ("The %s libraries could not be loaded: %s"), loader->name, error->message);
  else if (!g_str_equal (module->version, CONIFER_VERSION) || module->layout != CONIFER_MODULE_LAYOUT)
    driver->problem =
        g_strdup_printf (_ ("The %s module belongs to another version of Conifer"), loader->name);
  else if (!module->list (driver->cards, &error))
    driver->problem = g_strdup (error->message);
  driver->module = driver->cards->len > 0 ? module : NULL;
}

static const ConiferDriver *load_once (Loader *loader) {
  if (g_once_init_enter (&loader->once)) {
    load (loader, &loader->driver);
    g_once_init_leave (&loader->once, 1);
  }
  return &loader->driver;
}

const ConiferDriver *conifer_driver_get_cuda (void) {
  static Loader loader = { { "libconifer-cuda.so", "cuda", "CONIFER_CUDA_MODULE", "conifer_cuda_module" },
                           "CUDA",
                           N_ ("This copy of Conifer was built without the CUDA Toolkit") };
  return load_once (&loader);
}

const ConiferDriver *conifer_driver_get_opencl (void) {
  static Loader loader = { { "libconifer-opencl.so", "src/opencl", "CONIFER_OPENCL_MODULE",
                             "conifer_opencl_module" },
                           "OpenCL",
                           N_ ("This copy of Conifer was built without OpenCL") };
  return load_once (&loader);
}

const ConiferInterop *conifer_interop_get (void) {
  const ConiferModule *module = conifer_driver_get_cuda ()->module;
  return module != NULL ? module->interop : NULL;
}

ConiferCurrentCard conifer_current_card_note (gboolean on_cards) {
  const ConiferModule *module = on_cards ? conifer_driver_get_cuda ()->module : NULL;
  return module != NULL && module->get_current != NULL ? module->get_current () : -1;
}

void conifer_current_card_restore (ConiferCurrentCard card) {
  conifer_driver_get_cuda ()->module->set_current (card);
}
