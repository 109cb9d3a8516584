/* The commands of conifer-cli. Each returns the exit status, having shown any error. */
#pragma once

#include "cli/console.h"
#include "engine/mpi/cluster.h"
#include "settings/recipe.h"

/* As typed; any may be NULL. */
typedef struct {
  char *threshold, *smallest, *count, *measurements, *readings, *thickness;
  GStrv outputs;
} ConiferAnalysisFlags;

typedef struct {
  ConiferSettings *settings; /* the flags */
  GStrv inputs;
  int n_inputs;
  char *output, *report, *recipe_path, *kernel;
  ConiferProject *recipe; /* may be NULL */
  gboolean overwrite, json, quiet, help;
  gboolean held_back, resolution, normalise_kernel;
  ConiferAnalysisFlags analysis;
  const ConiferMonitor *monitor;
  ConiferCluster *cluster;
} ConiferArguments;

typedef enum {
  CONIFER_TAKES_OUTPUT = 1 << 0, /* and needs it */
  CONIFER_TAKES_REPORT = 1 << 1,
  CONIFER_TAKES_JSON = 1 << 2,
  CONIFER_TAKES_RANKS = 1 << 3,
  CONIFER_TAKES_RECIPE = 1 << 4,
  CONIFER_TAKES_KERNEL = 1 << 5, /* and needs it */
  CONIFER_TAKES_ANALYSIS = 1 << 8,
} ConiferTakes;

typedef struct {
  ConiferKey key;
  const char *default_hint; /* untranslated; NULL where it is the setting's own */
} ConiferCommandKey;

typedef struct {
  const char *name;
  const char *synopsis, *summary; /* the summary is untranslated */
  int (*run) (const ConiferArguments *arguments);
  int fewest_inputs, most_inputs;
  ConiferTakes takes;
  guint groups;                  /* a bit for each ConiferGroup that its help lists */
  const ConiferCommandKey *keys; /* NULL, or the only settings that it takes, up to CONIFER_N_KEYS */
} ConiferCommand;

int conifer_cli_reconstruct (const ConiferArguments *arguments);
int conifer_cli_info (const ConiferArguments *arguments);
int conifer_cli_simulate (const ConiferArguments *arguments);
int conifer_cli_project (const ConiferArguments *arguments);
int conifer_cli_backproject (const ConiferArguments *arguments);
int conifer_cli_analyse (const ConiferArguments *arguments);
int conifer_cli_deconvolve (const ConiferArguments *arguments);
int conifer_cli_devices (const ConiferArguments *arguments);

/* NULL where the command has a list of keys without this one, or none. */
const ConiferCommandKey *conifer_command_find_key (const ConiferCommand *command, ConiferKey key);

/* Both are to be freed. */
char *conifer_cli_overview (const ConiferCommand *commands, size_t n_commands);
char *conifer_cli_help (const ConiferCommand *command);
