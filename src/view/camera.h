/* A perspective camera that circles a volume with z up. It works in the stage's space: the sample's axes,
 * with the origin at the volume's centre and its corners at distance 1. */
#pragma once

#include "view/space.h"

typedef struct {
  double azimuth_deg;   /* 0 looks along +y, as the source does at angle 0; 90 looks along -x */
  double elevation_deg; /* positive from above */
  double zoom;
  ConiferVec2 shift; /* of the picture, right and down, in the stage's units */
} ConiferCamera;

/* The ray through a pixel is forward + x right + y up, with x and y measured from the picture's centre in
 * units of pixel_angle. */
typedef struct {
  ConiferVec3 eye, forward, right, up;
  double pixel_angle;
} ConiferLens;

ConiferCamera conifer_camera_default (void);
void conifer_camera_orbit (ConiferCamera *camera, double azimuth_deg, double elevation_deg);
void conifer_camera_zoom (ConiferCamera *camera, double factor);
/* So that the volume's centre moves by so many pixels in a picture of this size. */
void conifer_camera_pan (ConiferCamera *camera, ConiferVec2 pixels, double width, double height);

ConiferLens conifer_camera_lens (const ConiferCamera *camera, double width, double height);
/* In pixels right of and below the picture's centre. */
ConiferVec2 conifer_lens_project (const ConiferLens *lens, ConiferVec3 on_stage);

/* In a picture of this size, at the depth of the volume's centre. */
double conifer_camera_pixels_per_mm (const ConiferCamera *camera, const ConiferGrid *grid, double width,
                                     double height);

ConiferVec3 conifer_stage_from_mm (const ConiferGrid *grid, ConiferVec3 point_mm);
