#include "run/fingerprint.h"

#include "base/digest.h"

/* A signed sum moves by about the length of the change in its view, so this is a relative RMS difference. */
#define ROUNDING 1e-3

typedef struct {
  guint64 digest;
  double signed_sum;
} ViewPrint;

G_STATIC_ASSERT (sizeof (ConiferView) == 12 * sizeof (double));

GVariant *conifer_fingerprint_of_views (const ConiferGeometry *geometry) {
  return g_variant_new_fixed_array (G_VARIANT_TYPE_DOUBLE, geometry->views, 12 * (size_t) geometry->n_views,
                                    sizeof (double));
}

gboolean conifer_fingerprint_views_agree (GVariant *saved, const ConiferGeometry *geometry,
                                          double tolerance_pixels) {
  if (g_variant_get_size (saved) != (size_t) geometry->n_views * sizeof (ConiferView))
    return FALSE;
  const ConiferVec3 *then = g_variant_get_data (saved), *now = (const ConiferVec3 *) geometry->views;
  double tolerance_mm = tolerance_pixels * conifer_vec3_length (geometry->views[0].column_step_mm);
  for (size_t i = 0; i < g_variant_get_size (saved) / sizeof *now; i++)
    if (!(conifer_vec3_length (conifer_vec3_sub (then[i], now[i])) <= tolerance_mm))
      return FALSE;
  return TRUE;
}

static double sum_under_random_signs (const float *pixels, size_t count, guint64 view) {
  double sum = 0;
  for (size_t first = 0; first < count; first += 64) {
    guint64 signs = conifer_digest ((guint64[]){ view, first, 0 }, 3 * sizeof (guint64), 0);
    for (size_t i = first; i < MIN (first + 64, count); i++, signs >>= 1)
      sum += pixels[i] * (1 - 2 * (double) (signs & 1));
  }
  return sum;
}

typedef struct {
  size_t view_pixels;
  ViewPrint *prints;
} Printing;

static gboolean print_views (ConiferRange views, const float *values, void *data, GError **error) {
  const Printing *printing = data;
  size_t count = printing->view_pixels;
  for (int view = views.first; view < views.first + views.count; view++, values += count)
    printing->prints[view] = (ViewPrint){ conifer_digest (values, count * sizeof (float), 0),
                                          sum_under_random_signs (values, count, (guint64) view) };
  return TRUE;
}

GVariant *conifer_fingerprint_of_projections (ConiferArray *projections, ConiferCluster *cluster,
                                              GError **error) {
  const int *size = conifer_array_get_size (projections);
  size_t n_views = (size_t) size[2];
  g_autofree ViewPrint *prints = g_new0 (ViewPrint, n_views);
  Printing printing = { (size_t) size[0] * (size_t) size[1], prints };
  if (!conifer_array_store (projections, &(ConiferSink){ print_views, &printing }, error))
    return NULL;
  conifer_cluster_broadcast (cluster, prints, n_views * sizeof *prints, 0);
  return g_variant_ref_sink (
      g_variant_new_fixed_array (G_VARIANT_TYPE ("(td)"), prints, n_views, sizeof *prints));
}

size_t conifer_fingerprint_count_differences (GVariant *saved, GVariant *present, gboolean in_any_bit) {
  size_t n_views = g_variant_n_children (present), n_different = 0;
  if (g_variant_get_size (saved) != g_variant_get_size (present))
    return n_views;
  const ViewPrint *then = g_variant_get_data (saved), *now = g_variant_get_data (present);
  double squares = 0;
  for (size_t view = 0; view < n_views; view++)
    squares += now[view].signed_sum * now[view].signed_sum;
  double tolerance = ROUNDING * sqrt (squares / (double) n_views);
  for (size_t view = 0; view < n_views; view++)
    n_different += in_any_bit ? then[view].digest != now[view].digest
                              : !(fabs (then[view].signed_sum - now[view].signed_sum) <= tolerance);
  return n_different;
}
