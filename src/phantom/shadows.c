/* Line integrals. With the ellipsoid mapped to the unit ball, the ray o + t d is inside it for a span of
 * t = 2 sqrt (|d|^2 - |o x d|^2) / |d|^2. Both d and o x d are linear in the column and the row, so the
 * shadow is a conic, and each row meets it in one run of pixels. */
#include "base/parallel.h"
#include "base/portable.h"
#include "base/rounding.h"
#include "phantom/unit-ball.h"

#include <string.h>

enum { BAND_ROWS = 64, MANY_ELLIPSOIDS = 10000 };

/* A vector that is linear in the column u and the row v. */
typedef struct {
  ConiferVec3 at_zero, per_column, per_row;
} Field;

typedef struct {
  double uu, uv, vv, u, v, constant;
} Conic;

typedef struct {
  float constant, linear, square;
} Parabola;

typedef struct {
  Conic inside; /* positive in the shadow */
  Conic mapped_length_squared, length_squared;
  float gain;
} Shadow;

typedef struct {
  const ConiferPhantom *phantom;
  const ConiferGeometry *geometry;
  ConiferRange views, rows;
  int rays_per_side, bands, band_rows;
  float *line_integrals;
} Work;

static Conic squared_length (const Field *f) {
  return (Conic){
    conifer_vec3_dot (f->per_column, f->per_column), 2 * conifer_vec3_dot (f->per_column, f->per_row),
    conifer_vec3_dot (f->per_row, f->per_row),       2 * conifer_vec3_dot (f->per_column, f->at_zero),
    2 * conifer_vec3_dot (f->per_row, f->at_zero),   conifer_vec3_dot (f->at_zero, f->at_zero),
  };
}

static Field map_field (const ConiferEllipsoid *ellipsoid, const Field *f) {
  return (Field){ conifer_ellipsoid_to_unit_ball (ellipsoid, f->at_zero),
                  conifer_ellipsoid_to_unit_ball (ellipsoid, f->per_column),
                  conifer_ellipsoid_to_unit_ball (ellipsoid, f->per_row) };
}

static Shadow cast_shadow (const ConiferEllipsoid *ellipsoid, const ConiferGeometry *geometry, int view) {
  const ConiferView *vectors = &geometry->views[view];
  gboolean cone = geometry->beam == CONIFER_BEAM_CONE;
  ConiferVec3 first_pixel = conifer_geometry_pixel_mm (geometry, view, 0, 0);
  Field varying = { conifer_vec3_sub (first_pixel, cone ? vectors->source_mm : ellipsoid->centre_mm),
                    vectors->column_step_mm, vectors->row_step_mm };
  Field fixed = { cone ? conifer_vec3_sub (vectors->source_mm, ellipsoid->centre_mm) : vectors->source_mm };
  Field mapped_varying = map_field (ellipsoid, &varying), mapped_fixed = map_field (ellipsoid, &fixed);
  Field moment = { conifer_vec3_cross (mapped_fixed.at_zero, mapped_varying.at_zero),
                   conifer_vec3_cross (mapped_fixed.at_zero, mapped_varying.per_column),
                   conifer_vec3_cross (mapped_fixed.at_zero, mapped_varying.per_row) };
  Conic d = squared_length (cone ? &mapped_varying : &mapped_fixed), m = squared_length (&moment);
  return (Shadow){
    .inside = { d.uu - m.uu, d.uv - m.uv, d.vv - m.vv, d.u - m.u, d.v - m.v, d.constant - m.constant },
    .mapped_length_squared = d,
    .length_squared = squared_length (cone ? &varying : &fixed),
    .gain = (float) (2 * ellipsoid->attenuation_per_mm),
  };
}

/* The whole numbers within `margin` of where a x^2 + b x + c can be positive. */
static ConiferRange where_positive (double a, double b, double c, double margin, ConiferRange bounds) {
  if (a >= 0)
    return bounds;
  double discriminant = b * b - 4 * a * c;
  if (discriminant <= 0)
    return (ConiferRange){ bounds.first, 0 };
  double middle = b / (-2 * a), half_width = sqrt (discriminant) / (-2 * a) + margin;
  return conifer_range_between (middle - half_width, middle + half_width, bounds);
}

static ConiferRange rows_of_shadow (const Conic *q, ConiferRange bounds) {
  if (q->uu >= 0)
    return bounds;
  /* Where the row's own parabola has real roots. */
  return where_positive (q->uv * q->uv - 4 * q->uu * q->vv, 2 * q->uv * q->u - 4 * q->uu * q->v,
                         q->u * q->u - 4 * q->uu * q->constant, 0.5, bounds);
}

/* Expanded about the middle of the run, where single precision is enough. */
static inline Parabola along_row (const Conic *q, double u, double v) {
  return (Parabola){ (float) ((q->uu * u + q->uv * v + q->u) * u + (q->vv * v + q->v) * v + q->constant),
                     (float) (2 * q->uu * u + q->uv * v + q->u), (float) q->uu };
}

static inline float evaluate (Parabola p, float x) {
  return p.constant + (p.linear + p.square * x) * x;
}

CONIFER_VECTORISED static void add_run (const Shadow *shadow, double v, double u_offset, float weight,
                                        int columns, float *restrict row) {
  const Conic *q = &shadow->inside;
  ConiferRange run = where_positive (q->uu, q->uv * v + q->u, (q->vv * v + q->v) * v + q->constant, 0.5,
                                     (ConiferRange){ 0, columns });
  int middle = run.first + run.count / 2;
  Parabola inside = along_row (q, middle + u_offset, v);
  Parabola mapped = along_row (&shadow->mapped_length_squared, middle + u_offset, v);
  Parabola length = along_row (&shadow->length_squared, middle + u_offset, v);
  float gain = shadow->gain * weight;
  for (int u = run.first; u < run.first + run.count; u++) {
    float x = (float) (u - middle), depth = evaluate (inside, x);
    row[u] += gain * sqrtf (0.5f * (depth + fabsf (depth)) * evaluate (length, x)) / evaluate (mapped, x);
  }
}

static void project_band (size_t index, void *context) {
  const Work *work = context;
  int columns = work->geometry->columns, rays = work->rays_per_side;
  int plane = (int) (index / (size_t) work->bands),
      top = (int) (index % (size_t) work->bands) * work->band_rows;
  ConiferRange band = { work->rows.first + top, MIN (work->band_rows, work->rows.count - top) };
  float *pixels = work->line_integrals + ((size_t) plane * work->rows.count + top) * columns;
  memset (pixels, 0, sizeof (float) * band.count * columns);
  for (guint e = 0; e < work->phantom->ellipsoids->len; e++) {
    Shadow shadow = cast_shadow (&g_array_index (work->phantom->ellipsoids, ConiferEllipsoid, e),
                                 work->geometry, work->views.first + plane);
    ConiferRange rows = rows_of_shadow (&shadow.inside, band);
    for (int v = rows.first; v < rows.first + rows.count; v++)
      for (int ray = 0; ray < rays * rays; ray++)
        add_run (&shadow, v + conifer_subsample_offset (ray / rays, rays),
                 conifer_subsample_offset (ray % rays, rays), 1.0f / (float) (rays * rays), columns,
                 pixels + (size_t) (v - band.first) * columns);
  }
}

void conifer_phantom_project_part (const ConiferPhantom *phantom, const ConiferGeometry *geometry,
                                   ConiferRange views, ConiferRange rows, int rays_per_side,
                                   float *line_integrals) {
  g_return_if_fail (rays_per_side > 0);
  /* Each band casts every shadow again, which is most of the work where they are many and small. */
  int band_rows = phantom->ellipsoids->len > MANY_ELLIPSOIDS ? MAX (rows.count, 1) : BAND_ROWS;
  Work work = { phantom,  geometry, views, rows, rays_per_side, CONIFER_DIVIDE_UP (rows.count, band_rows),
                band_rows };
  work.line_integrals = line_integrals;
  conifer_parallel_for ((size_t) views.count * work.bands, project_band, &work);
}

void conifer_phantom_project (const ConiferPhantom *phantom, const ConiferGeometry *geometry,
                              int rays_per_side, float *line_integrals) {
  conifer_phantom_project_part (phantom, geometry, (ConiferRange){ 0, geometry->n_views },
                                (ConiferRange){ 0, geometry->rows }, rays_per_side, line_integrals);
}
