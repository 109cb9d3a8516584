/* The colour and opacity that the 3D view gives to each value. Any thread. */
#pragma once

#include "view/colour-map.h"
#include "view/levels.h"

#include <glib.h>

enum { CONIFER_TRANSFER_MOST_POINTS = 12 };

typedef struct {
  double position; /* 0 at the low level, 1 at the high one */
  double opacity;  /* 0 to 1, as it is drawn in the editor */
  uint32_t colour; /* 0xRRGGBB */
} ConiferTransferPoint;

/* Linear between two or more points in rising order, and level beyond them. */
typedef struct {
  int n_points;
  ConiferTransferPoint points[CONIFER_TRANSFER_MOST_POINTS];
  double headroom; /* how far it reaches above the grey range, as a share of that */
  gboolean glassy; /* a see-through surface is drawn where opacity begins */
} ConiferTransfer;

typedef enum {
  CONIFER_PRESET_AMBER,
  CONIFER_PRESET_BONE,
  CONIFER_PRESET_INCLUSIONS,
  CONIFER_PRESET_GLASS,
  CONIFER_PRESET_METAL,
  CONIFER_N_PRESETS,
} ConiferPreset;

ConiferTransfer conifer_transfer_preset (ConiferPreset preset);
/* Translated. */
const char *conifer_transfer_preset_label (ConiferPreset preset);

/* The values at positions 0 and 1, under this grey range. */
static inline ConiferLevels conifer_transfer_levels (const ConiferTransfer *transfer, ConiferLevels grey) {
  return (ConiferLevels){ grey.low, conifer_levels_value (grey, 1 + transfer->headroom) };
}

/* With the opacity as its alpha. */
ConiferColour conifer_transfer_at (const ConiferTransfer *transfer, double position);

/* The position below which all is clear; hugely negative when nothing is. */
double conifer_transfer_start (const ConiferTransfer *transfer);

/* In the colour that is already there. Returns its index, or -1 when there is no room. */
int conifer_transfer_add (ConiferTransfer *transfer, double position, double opacity);
/* As far as its neighbours allow. */
void conifer_transfer_move (ConiferTransfer *transfer, int index, double position, double opacity);
/* Unless only two are left. */
void conifer_transfer_remove (ConiferTransfer *transfer, int index);
