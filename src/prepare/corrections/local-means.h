/* Means over a window that slides across a picture. Private to this folder. Uses all cores. */
#pragma once

typedef struct {
  int columns, rows;             /* of the pictures */
  int reach_columns, reach_rows; /* to either side; the window stops at the edges */
  float *scratch;                /* a picture */
} ConiferSlidingWindow;

/* The mean of one x other around each pixel. */
void conifer_local_mean_products (const ConiferSlidingWindow *window, const float *one, const float *other,
                                  float *means);
