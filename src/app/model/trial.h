/* Trial slices, and the values that a sweep tries. */
#pragma once

#include "scan/dataset.h"
#include "view/image.h"

typedef struct {
  ConiferDataset *dataset;
  ConiferProject *project;
  double height;     /* from 0 at the top slice to 1 at the bottom one */
  gboolean reread;   /* the settings need a dataset of their own */
  gboolean iterated; /* with the settings' own method on a thin slab, rather than FDK */
} ConiferTrial;

/* Blocks. The image's plane is in mm, with y running along -y. */
ConiferImage *conifer_trial_make (const ConiferTrial *trial, const ConiferMonitor *monitor, GError **error);
void conifer_trial_clear (ConiferTrial *trial);

/* Turns the optional corrections off, for a "before" picture. */
void conifer_settings_drop_corrections (ConiferSettings *settings);

/* Whether the setting is one number that shows in a slice. */
gboolean conifer_key_can_be_swept (ConiferKey key);
/* A range worth trying about the present value. */
void conifer_sweep_suggest (const ConiferSettings *complete, ConiferKey key, double *from, double *to);
/* The text of one of `count` values, to be freed: evenly spaced, or in even ratios over a wide range. */
char *conifer_sweep_value (ConiferKey key, double from, double to, int index, int count);
