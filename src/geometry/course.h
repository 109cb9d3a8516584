/* What kind of path the views of a scan follow, judged from their vectors. Pure functions; any thread. */
#pragma once

#include "geometry/geometry.h"

typedef enum {
  CONIFER_COURSE_CIRCLE,  /* in one plane, which the beam follows */
  CONIFER_COURSE_OBLIQUE, /* a circle whose beam crosses that plane steeply, as in laminography */
  CONIFER_COURSE_HELIX,
  CONIFER_COURSE_OTHER,
} ConiferCourseKind;

typedef struct {
  ConiferCourseKind kind;
  double dip_rad; /* by which the detector's normal points down, away from the source; the mean */
  /* The source, or a parallel beam's detector, is nearest to z = height_mm + rise_mm_per_rad x heading. */
  double height_mm, rise_mm_per_rad;
  double pitch_mm;               /* the same rise, as in ConiferOrbit */
  gboolean is_climbing_steadily; /* however little, and whatever the kind */
} ConiferCourse;

ConiferCourse conifer_course_of (const ConiferGeometry *geometry);

/* Only such a scan has a narrow band of rows that sees a slice, and rays that face each other. */
gboolean conifer_course_is_circle (const ConiferGeometry *geometry);

/* Whether the detector's rows are nearer level than 30 degrees in every view. */
gboolean conifer_course_has_level_rows (const ConiferGeometry *geometry);

/* The level unit vector along which a view looks at the axis. */
ConiferVec3 conifer_course_forward (const ConiferGeometry *geometry, int view);
/* Its angle from +x in each view, anticlockwise and counted on past a turn. For g_free (). */
double *conifer_course_headings_rad (const ConiferGeometry *geometry);
double conifer_course_dip_rad (const ConiferGeometry *geometry, int view);
