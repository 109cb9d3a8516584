#include "cli/commands.h"
#include "device/device-list.h"
#include "run/report.h"

#include <glib/gi18n.h>

static char *describe (const GArray *devices) {
  GString *text = g_string_new (NULL);
  for (guint i = 0; i < devices->len; i++) {
    const ConiferDeviceInfo *device = &g_array_index (devices, ConiferDeviceInfo, i);
    g_autofree char *free_size = g_format_size_full (device->free_bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *total_size = g_format_size_full (device->total_bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_string_append_printf (text, _ ("%-8s %s, %s free of %s\n"), device->name, device->description,
                            free_size, total_size);
  }
  const char *problems[] = { conifer_devices_why_no_cuda (), conifer_devices_opencl_problems () };
  for (size_t i = 0; i < G_N_ELEMENTS (problems); i++)
    if (problems[i] != NULL)
      g_string_append_printf (text, "%s\n", problems[i]);
  return g_string_free (text, FALSE);
}

int conifer_cli_devices (const ConiferArguments *arguments) {
  g_autoptr (GError) error = NULL;
  g_autoptr (GArray) devices = conifer_devices_list ();
  g_autofree char *text = (arguments->json ? conifer_report_of_devices : describe) (devices);
  return conifer_console_print (text, &error) ? 0 : conifer_console_fail (NULL, error);
}
