/* The level and the noise of small tiles in a few views: enough to find the air, the white level and the
 * photon count without reading the scan. Private to this folder. */
#pragma once

#include "prepare/preparation.h"

enum { CONIFER_SURVEY_VIEWS = 12 };

typedef struct {
  int n_views, views[CONIFER_SURVEY_VIEWS];
  ConiferRegion region; /* the tiles are spread over it from edge to edge */
  int across, down, tile_columns, tile_rows;
  /* By view, then tile: transmission and a pixel's variance. Without flats, in counts until it is scaled. */
  float *levels, *variances;
  float brightest[CONIFER_SURVEY_VIEWS]; /* the level of the brightest plateau */
  float white;           /* that of a typical view, or of air at its rim that no tile fits in */
  ConiferRegion rim_air; /* empty, or where such air is in every view */
} ConiferTileSurvey;

gboolean conifer_tile_survey_take (ConiferTileSurvey *self, const ConiferPreparation *preparation,
                                   GCancellable *cancellable, GError **error);
void conifer_tile_survey_clear (ConiferTileSurvey *self);

void conifer_tile_survey_scale (ConiferTileSurvey *self, float factor);

/* The brightest plateau's level in a typical view. */
float conifer_tile_survey_brightest (const ConiferTileSurvey *self);

/* The typical level at the left and right edges. */
float conifer_tile_survey_edge_level (const ConiferTileSurvey *self);

/* FALSE for a surveyed view in which the beam was off. */
gboolean conifer_tile_survey_is_lit (const ConiferTileSurvey *self, int view);

/* The prepared row whose picture changes most from view to view. */
int conifer_tile_survey_busiest_row (const ConiferTileSurvey *self, const ConiferFrameMap *map);

/* Photons in a stored pixel of the open beam, or 0 where there is no noise. */
double conifer_tile_survey_photons (const ConiferTileSurvey *self);

/* The largest rectangle that is bright in every view. Empty where there is none. */
ConiferRegion conifer_tile_survey_find_air (const ConiferTileSurvey *self);
