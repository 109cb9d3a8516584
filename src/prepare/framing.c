#include "prepare/framing.h"

#include "base/setting-error.h"
#include "geometry/cylinder.h"

#include <glib/gi18n-lib.h>

static ConiferRange kept_range (ConiferRange crop, int size) {
  return crop.count == 0 ? (ConiferRange){ 0, size } : crop;
}

static gboolean is_one_row (const ConiferFraming *framing, ConiferRange kept_rows) {
  return kept_rows.count == 1 && framing->quarter_turns % 2 == 0;
}

gboolean conifer_framing_check (const ConiferFraming *framing, int columns, int rows, int n_views,
                                GError **error) {
  ConiferRange kept_columns = kept_range (framing->crop_columns, columns);
  ConiferRange kept_rows = kept_range (framing->crop_rows, rows);
  if (!conifer_range_lies_within (kept_columns, columns) || !conifer_range_lies_within (kept_rows, rows))
    return conifer_set_setting_error (error, "crop", _ ("it must lie within the images' %d x %d pixels"),
                                      columns, rows);
  if (framing->bin < 0
      || framing->bin > (is_one_row (framing, kept_rows) ? kept_columns.count
                                                         : MIN (kept_columns.count, kept_rows.count)))
    return conifer_set_setting_error (error, "bin", _ ("images of %d x %d pixels cannot be binned by %d"),
                                      kept_columns.count, kept_rows.count, framing->bin);
  for (int i = 0; i < framing->n_skipped_views; i++)
    if (framing->skipped_views[i] < 0 || framing->skipped_views[i] >= n_views)
      return conifer_set_setting_error (error, "skip-views", _ ("there is no view %d; they run from 0 to %d"),
                                        framing->skipped_views[i], n_views - 1);
  int n_used;
  g_free (conifer_framing_list_views (framing, n_views, &n_used));
  return n_used > 0 || conifer_set_setting_error (error, "skip-views", _ ("no view is left"));
}

static ConiferFrameMap upright_map (const ConiferFraming *framing, int columns, int rows) {
  ConiferRange kept[2] = { kept_range (framing->crop_columns, columns),
                           kept_range (framing->crop_rows, rows) };
  ConiferFrameMap map = {
    .columns = kept[0].count,
    .rows = kept[1].count,
    .bin = MAX (1, framing->bin),
    .first = { kept[0].first + (framing->flip_columns ? kept[0].count - 1 : 0),
               kept[1].first + (framing->flip_rows ? kept[1].count - 1 : 0) },
    .per_column = { framing->flip_columns ? -1 : 1, 0 },
    .per_row = { 0, framing->flip_rows ? -1 : 1 },
  };
  for (int turn = 0; turn < (framing->quarter_turns & 3); turn++) {
    ConiferFrameMap before = map;
    map.columns = before.rows;
    map.rows = before.columns;
    for (int axis = 0; axis < 2; axis++) {
      map.first[axis] = conifer_frame_map_stored (&before, axis, 0, before.rows - 1);
      map.per_column[axis] = -before.per_row[axis];
      map.per_row[axis] = before.per_column[axis];
    }
  }
  map.columns /= map.bin;
  map.rows = MAX (1, map.rows / map.bin);
  return map;
}

ConiferFrameMap conifer_framing_map (const ConiferFraming *framing, int columns, int rows) {
  ConiferFrameMap map = upright_map (framing, columns, rows);
  if (map.bin > 1 && is_one_row (framing, kept_range (framing->crop_rows, rows)))
    map.per_row[1] = 0;
  return map;
}

int *conifer_framing_list_views (const ConiferFraming *framing, int n_views, int *n_used) {
  g_autofree guint8 *skipped = g_new0 (guint8, n_views);
  for (int i = 0; i < framing->n_skipped_views; i++)
    skipped[framing->skipped_views[i]] = TRUE;
  int *views = g_new (int, n_views);
  *n_used = 0;
  for (int view = 0; view < n_views; view++)
    if (view % MAX (1, framing->view_stride) == 0 && !skipped[view])
      views[(*n_used)++] = view;
  return views;
}

/* The stored axis along which upright columns are counted. */
static int column_axis (const ConiferFrameMap *map) {
  return map->per_column[0] == 0;
}

static int handedness (const ConiferFraming *framing) {
  return !framing->flip_columns == !framing->flip_rows ? 1 : -1;
}

ConiferOrbit conifer_framing_apply_to_orbit (const ConiferFraming *framing, const ConiferOrbit *stored) {
  ConiferFrameMap map = conifer_framing_map (framing, stored->columns, stored->rows);
  int across = column_axis (&map), down = 1 - across;
  double pitch_mm[2] = { stored->pixel_width_mm, stored->pixel_height_mm }, inset = (map.bin - 1) / 2.0;
  ConiferOrbit orbit = *stored;
  orbit.columns = map.columns;
  orbit.rows = map.rows;
  orbit.pixel_width_mm = pitch_mm[across] * map.bin;
  orbit.pixel_height_mm = pitch_mm[down] * map.bin;
  orbit.centre_column =
      ((stored->centre_column - map.first[across]) * map.per_column[across] - inset) / map.bin;
  int downward = upright_map (framing, stored->columns, stored->rows).per_row[down];
  orbit.centre_row =
      ((stored->centre_row - map.first[down]) * downward - inset * ABS (map.per_row[down])) / map.bin;
  orbit.tilt_deg *= handedness (framing);
  return orbit;
}

void conifer_framing_restore_axis (const ConiferFraming *framing, const ConiferOrbit *prepared,
                                   ConiferOrbit *stored) {
  ConiferFrameMap map = conifer_framing_map (framing, stored->columns, stored->rows);
  int across = column_axis (&map);
  stored->centre_column =
      map.first[across] + (prepared->centre_column * map.bin + (map.bin - 1) / 2.0) * map.per_column[across];
  stored->tilt_deg = prepared->tilt_deg * handedness (framing);
}

ConiferFlattening conifer_framing_flattening (const ConiferFraming *framing, int columns, int rows) {
  if (!(framing->cylinder_radius > 0))
    return (ConiferFlattening){ 0 };
  double middle_row = ((framing->quarter_turns % 2 ? columns : rows) - 1) / 2.0;
  ConiferOrbit stored = { .columns = columns,
                          .rows = rows,
                          .centre_row = isnan (framing->cylinder_row) ? middle_row : framing->cylinder_row };
  ConiferOrbit prepared = conifer_framing_apply_to_orbit (framing, &stored);
  double radius = framing->cylinder_radius / MAX (1, framing->bin), half = prepared.columns / 2.0;
  return (ConiferFlattening){ (float) radius, (float) (tan (half / radius) / half), (float) (half - 0.5),
                              (float) prepared.centre_row };
}

static ConiferVec3 combine (const ConiferView *view, double columns, double rows) {
  return conifer_vec3_step (conifer_vec3_scale (view->column_step_mm, columns), rows, view->row_step_mm);
}

ConiferGeometry *conifer_framing_orbit_geometry (const ConiferFraming *framing, const ConiferOrbit *stored,
                                                 const double *angles_deg, int n_views) {
  ConiferFraming orientation = { .flip_columns = framing->flip_columns,
                                 .flip_rows = framing->flip_rows,
                                 .quarter_turns = framing->quarter_turns };
  ConiferFrameMap map = conifer_framing_map (&orientation, stored->columns, stored->rows);
  ConiferOrbit upright = conifer_framing_apply_to_orbit (&orientation, stored);
  ConiferGeometry *geometry = conifer_geometry_new_orbit (&upright, angles_deg, n_views);
  geometry->columns = stored->columns;
  geometry->rows = stored->rows;
  for (int v = 0; v < n_views; v++) {
    /* The map is orthogonal, so its transpose undoes it. */
    ConiferView view = geometry->views[v];
    geometry->views[v].column_step_mm = combine (&view, map.per_column[0], map.per_row[0]);
    geometry->views[v].row_step_mm = combine (&view, map.per_column[1], map.per_row[1]);
  }
  return geometry;
}

ConiferGeometry *conifer_framing_apply_to_geometry (const ConiferFraming *framing,
                                                    const ConiferGeometry *stored) {
  ConiferFrameMap map = conifer_framing_map (framing, stored->columns, stored->rows);
  int n_used;
  g_autofree int *used = conifer_framing_list_views (framing, stored->n_views, &n_used);
  ConiferGeometry *geometry = conifer_geometry_new (stored->beam, map.columns, map.rows, n_used);
  ConiferFrameMap upright = upright_map (framing, stored->columns, stored->rows);
  double middle[2];
  for (int axis = 0; axis < 2; axis++)
    middle[axis] =
        (map.first[axis]
         + conifer_frame_map_stored (&map, axis, map.columns * map.bin - 1, map.rows * map.bin - 1))
        / 2.0;
  for (int v = 0; v < n_used; v++) {
    const ConiferView *view = &stored->views[used[v]];
    geometry->views[v] = (ConiferView){
      .source_mm = view->source_mm,
      .detector_mm = conifer_geometry_pixel_mm (stored, used[v], middle[0], middle[1]),
      .column_step_mm = combine (view, map.per_column[0] * map.bin, map.per_column[1] * map.bin),
      .row_step_mm = combine (view, upright.per_row[0] * map.bin, upright.per_row[1] * map.bin),
    };
    if (framing->cylinder_radius > 0)
      geometry->views[v] = conifer_cylinder_flatten (&geometry->views[v], map.columns);
  }
  return geometry;
}
