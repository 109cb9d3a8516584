/* The commands that make or apply projections without reconstructing. */
#include "run/operators.h"
#include "cli/commands.h"
#include "scan/simulation.h"

static ConiferDestination destination (const ConiferArguments *arguments) {
  return (ConiferDestination){ arguments->output, arguments->overwrite };
}

int conifer_cli_simulate (const ConiferArguments *arguments) {
  g_autoptr (GError) error = NULL;
  return conifer_simulation_save (arguments->settings, destination (arguments), arguments->monitor, &error)
             ? 0
             : conifer_console_fail (NULL, error);
}

static int conclude (const ConiferSetup *setup, const GError *error) {
  if (!setup)
    return conifer_console_fail (NULL, error);
  for (guint i = 0; i < setup->warnings->len; i++)
    conifer_console_warn (g_array_index (setup->warnings, ConiferWarning, i).message);
  return 0;
}

int conifer_cli_project (const ConiferArguments *arguments) {
  g_autoptr (GError) error = NULL;
  g_autoptr (ConiferProject) project = conifer_project_new (arguments->inputs[0], arguments->settings);
  g_autoptr (ConiferSetup) setup = conifer_operator_project_file (
      project, destination (arguments), arguments->cluster, arguments->monitor, &error);
  return conclude (setup, error);
}

int conifer_cli_backproject (const ConiferArguments *arguments) {
  g_autoptr (GError) error = NULL;
  g_autoptr (ConiferProject) project =
      conifer_project_open (arguments->inputs[0], arguments->settings, &error);
  g_autoptr (ConiferSetup) setup =
      project ? conifer_operator_backproject_file (project, destination (arguments), arguments->cluster,
                                                   arguments->monitor, &error)
              : NULL;
  return conclude (setup, error);
}
