/* ImageJ's TIFF description: lines of key=value that carry a stack's length and calibration. */
#pragma once

#include "io/volumes/volume-format.h"

/* The fallback if the description is not ImageJ's or lacks the key. */
double conifer_imagej_number (const char *description, const char *key, double fallback);

/* To be freed. */
char *conifer_imagej_describe (const ConiferVolumeInfo *info);
/* Sets the voxel size, the centre and the scale, where the description records them. */
void conifer_imagej_parse (const char *description, double pixels_per_unit, ConiferGrid *grid,
                           ConiferGreyScale *scale);
