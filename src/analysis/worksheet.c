#include "analysis/worksheet.h"

static void clear_gauge (void *gauge) {
  g_free (((ConiferGauge *) gauge)->name);
}

ConiferWorksheet *conifer_worksheet_new (void) {
  ConiferWorksheet *sheet = g_new (ConiferWorksheet, 1);
  *sheet = (ConiferWorksheet){ g_array_new (FALSE, FALSE, sizeof (ConiferGauge)), CONIFER_POSE_IDENTITY, NAN,
                               .fewest_voxels = CONIFER_USUAL_FEWEST_VOXELS };
  g_array_set_clear_func (sheet->gauges, clear_gauge);
  return sheet;
}

ConiferWorksheet *conifer_worksheet_copy (const ConiferWorksheet *sheet) {
  ConiferWorksheet *copy = conifer_worksheet_new ();
  GArray *gauges = copy->gauges;
  *copy = *sheet;
  copy->gauges = gauges;
  for (guint i = 0; i < sheet->gauges->len; i++)
    conifer_worksheet_add (copy, conifer_worksheet_gauge (sheet, i));
  return copy;
}

void conifer_worksheet_free (ConiferWorksheet *sheet) {
  if (sheet)
    g_array_unref (sheet->gauges);
  g_free (sheet);
}

gboolean conifer_worksheet_is_empty (const ConiferWorksheet *sheet) {
  return sheet->gauges->len == 0 && conifer_pose_is_identity (&sheet->pose) && isnan (sheet->threshold)
         && sheet->count == CONIFER_COUNT_PORES && sheet->fewest_voxels == CONIFER_USUAL_FEWEST_VOXELS;
}

static gboolean same_vectors (const ConiferVec3 *a, const ConiferVec3 *b, int count) {
  while (count > 0 && conifer_vec3_length (conifer_vec3_sub (a[count - 1], b[count - 1])) == 0)
    count--;
  return count == 0;
}

static gboolean same_gauge (const ConiferGauge *a, const ConiferGauge *b) {
  return a->kind == b->kind && g_str_equal (a->name, b->name) && a->snaps == b->snaps
         && a->length_mm == b->length_mm
         && same_vectors (a->points_mm, b->points_mm, conifer_gauge_kind_points (a->kind))
         && same_vectors (&a->right, &b->right, 1) && same_vectors (&a->up, &b->up, 1);
}

gboolean conifer_worksheet_equal (const ConiferWorksheet *a, const ConiferWorksheet *b) {
  gboolean same = a->gauges->len == b->gauges->len && a->count == b->count
                  && a->fewest_voxels == b->fewest_voxels
                  && (a->threshold == b->threshold || (isnan (a->threshold) && isnan (b->threshold)))
                  && same_vectors (&a->pose.origin_mm, &b->pose.origin_mm, 1)
                  && same_vectors (a->pose.axes, b->pose.axes, 3);
  for (guint i = 0; same && i < a->gauges->len; i++)
    same = same_gauge (conifer_worksheet_gauge (a, i), conifer_worksheet_gauge (b, i));
  return same;
}

static char *free_name (const ConiferWorksheet *sheet, ConiferGaugeKind kind) {
  for (int number = 1;; number++) {
    g_autofree char *name = g_strdup_printf ("%s %d", conifer_gauge_kind_label (kind), number);
    guint i = 0;
    while (i < sheet->gauges->len && !g_str_equal (conifer_worksheet_gauge (sheet, i)->name, name))
      i++;
    if (i == sheet->gauges->len)
      return g_steal_pointer (&name);
  }
}

guint conifer_worksheet_add (ConiferWorksheet *sheet, const ConiferGauge *gauge) {
  ConiferGauge copy = *gauge;
  copy.name = gauge->name ? g_utf8_make_valid (gauge->name, -1) : free_name (sheet, gauge->kind);
  g_array_append_val (sheet->gauges, copy);
  return sheet->gauges->len - 1;
}

/* Those that a reading can touch, with room for a fit to move and for the search for edges. */
static ConiferRange slices_near (const ConiferGauge *gauge, const ConiferGrid *grid) {
  double span_mm = conifer_vec3_length (conifer_vec3_sub (gauge->points_mm[1], gauge->points_mm[0]));
  gboolean is_level = gauge->right.z == 0 && gauge->up.z == 0;
  gboolean is_solid = gauge->kind == CONIFER_GAUGE_SPHERE || gauge->kind == CONIFER_GAUGE_CYLINDER;
  double reach_mm = gauge->kind == CONIFER_GAUGE_RULER || (is_level && !is_solid) ? 0 : 2.5 * span_mm;
  double reach = (reach_mm + gauge->length_mm) / grid->voxel_mm + 24;
  double a = conifer_grid_index (grid, gauge->points_mm[0]).z,
         b = conifer_grid_index (grid, gauge->points_mm[1]).z;
  int first = (int) CLAMP (fmin (a, b) - reach, 0, grid->size[2] - 1);
  return (ConiferRange){ first, (int) CLAMP (fmax (a, b) + reach, first, grid->size[2] - 1) - first + 1 };
}

static gboolean read_gauge (const ConiferGauge *gauge, const ConiferField *field,
                            const ConiferReading *background, ConiferReading *reading, GError **error) {
  g_autoptr (ConiferResult) slab = NULL;
  ConiferField near = *field;
  if (field->reader) {
    ConiferGrid grid = field->grid;
    ConiferRange slices = slices_near (gauge, &grid);
    grid.centre_mm.z = conifer_grid_voxel_mm (&grid, 0, 0, slices.first + (slices.count - 1) / 2.0).z;
    grid.size[2] = slices.count;
    slab = conifer_result_new (&grid, error);
    if (!slab || !conifer_volume_reader_read (field->reader, slices, slab->voxels, NULL, error))
      return FALSE;
    near = conifer_field_of_result (slab);
  }
  *reading = conifer_gauge_read (gauge, &near, background);
  return TRUE;
}

GArray *conifer_worksheet_measure (const ConiferWorksheet *sheet, const ConiferField *field, GError **error) {
  g_autoptr (GArray) readings = g_array_new (FALSE, TRUE, sizeof (ConiferReading));
  g_array_set_clear_func (readings, (GDestroyNotify) conifer_reading_clear);
  g_array_set_size (readings, sheet->gauges->len);
  const ConiferReading *background = NULL;
  for (int backgrounds = TRUE; backgrounds >= FALSE; backgrounds--)
    for (guint i = 0; i < sheet->gauges->len; i++) {
      const ConiferGauge *gauge = conifer_worksheet_gauge (sheet, i);
      ConiferReading *reading = &g_array_index (readings, ConiferReading, i);
      if ((gauge->kind == CONIFER_GAUGE_BACKGROUND) != backgrounds)
        continue;
      if (!read_gauge (gauge, field, background, reading, error))
        return NULL;
      background = backgrounds ? reading : background;
    }
  return g_steal_pointer (&readings);
}
