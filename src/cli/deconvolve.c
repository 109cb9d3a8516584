#include "cli/commands.h"
#include "run/deconvolution.h"

#include <glib/gi18n.h>

static void summarise (const ConiferSetup *setup, const char *output) {
  const ConiferSettings *settings = setup->settings;
  g_autofree char *name = g_filename_display_name (output);
  for (guint i = 0; i < setup->warnings->len; i++)
    conifer_console_warn (g_array_index (setup->warnings, ConiferWarning, i).message);
  if (conifer_settings_origin (settings, CONIFER_KEY_STRENGTH) == CONIFER_ORIGIN_MEASURED)
    conifer_console_say (_ ("Held-back values chose the prior %s at strength %.2g"),
                         conifer_settings_text (settings, CONIFER_KEY_PRIOR),
                         conifer_settings_number (settings, CONIFER_KEY_STRENGTH, 0));
  conifer_console_say (_ ("Wrote %s after %d iterations on %s"), name,
                       (int) conifer_settings_number (settings, CONIFER_KEY_ITERATIONS, 0),
                       conifer_settings_text (settings, CONIFER_KEY_DEVICES));
}

int conifer_cli_deconvolve (const ConiferArguments *arguments) {
  g_autoptr (GError) error = NULL;
  ConiferDeconvolution job = {
    .input = arguments->inputs[0],
    .kernel = arguments->kernel,
    .normalise_kernel = arguments->normalise_kernel,
    .settings = arguments->settings,
    .output = { arguments->output, arguments->overwrite },
    .cluster = arguments->cluster,
    .monitor = arguments->monitor,
  };
  g_autoptr (ConiferSetup) setup = conifer_deconvolve (&job, &error);
  if (!setup)
    return conifer_console_fail (NULL, error);
  summarise (setup, arguments->output);
  return 0;
}
