#include "app/analysis/counter.h"

#include "analysis/ramp.h"
#include "app/model/setting-text.h"
#include "app/support/latest-task.h"
#include "app/support/signals.h"

enum { MOST_PAST_COUNTS = 6 };

typedef struct {
  ConiferResult *volume;
  ConiferWorksheet *sheet;
  ConiferSubject subject;
  ConiferAnalysis analysis;
  ConiferOverlay *overlay;
} Request;

typedef struct {
  ConiferResult *map;
  double most_mm;
} Walls;

G_DEFINE_FINAL_TYPE (ConiferCounter, conifer_counter, G_TYPE_OBJECT)

static guint changed_signal, progress_signal;

static ConiferColour ramp (double level) {
  guint32 rgb = conifer_ramp_colour (level);
  return (ConiferColour){ (uint8_t) (rgb >> 16), (uint8_t) (rgb >> 8), (uint8_t) rgb, UINT8_MAX };
}

static ConiferColour colour_of_piece (const void *census, int column, int row, int slice) {
  const ConiferPiece *piece = conifer_census_piece_at (census, column, row, slice);
  return piece ? ramp (piece->diameter_mm / conifer_census_ramp_mm (census)) : (ConiferColour){ 0 };
}

static ConiferColour colour_of_wall (const void *data, int column, int row, int slice) {
  const Walls *walls = data;
  const int *size = walls->map->grid.size;
  float thickness_mm =
      walls->map->voxels[((size_t) slice * (size_t) size[1] + (size_t) row) * (size_t) size[0] + column];
  return thickness_mm > 0 ? ramp (1 - thickness_mm / walls->most_mm) : (ConiferColour){ 0 };
}

static void free_walls (gpointer data) {
  conifer_result_unref (((Walls *) data)->map);
  g_free (data);
}

static gboolean work (gpointer data, const ConiferMonitor *monitor, GError **error) {
  Request *request = data;
  ConiferAnalysis *analysis = &request->analysis;
  *analysis =
      (ConiferAnalysis){ conifer_field_of_result (request->volume), request->sheet, .monitor = monitor };
  if (request->subject == CONIFER_SUBJECT_PIECES && conifer_analysis_count (analysis, error)) {
    request->overlay =
        conifer_overlay_new (&analysis->census->grid, colour_of_piece, conifer_census_ref (analysis->census),
                             (GDestroyNotify) conifer_census_unref, monitor, error);
  } else if (request->subject == CONIFER_SUBJECT_WALLS
             && conifer_analysis_measure_walls (analysis, CONIFER_MOST_VOXELS_TO_SHOW, error)) {
    Walls walls = { conifer_result_ref (analysis->thickness.map), analysis->thickness.most_mm };
    request->overlay = conifer_overlay_new (&walls.map->grid, colour_of_wall,
                                            g_memdup2 (&walls, sizeof walls), free_walls, monitor, error);
  }
  return request->overlay != NULL;
}

static void free_request (gpointer data) {
  Request *request = data;
  conifer_analysis_clear (&request->analysis);
  g_clear_pointer (&request->overlay, conifer_overlay_unref);
  conifer_worksheet_free (request->sheet);
  conifer_result_unref (request->volume);
  g_free (request);
}

static void clear_past_count (gpointer data) {
  g_free (((ConiferPastCount *) data)->settings);
  g_free (((ConiferPastCount *) data)->caption);
}

static void remember (ConiferCounter *self, const ConiferResult *volume) {
  ConiferSnapshot picture = { .is_fdk = volume->is_fdk, .settings = volume->settings };
  ConiferPastCount count = { conifer_snapshot_describe (&picture), NULL, self->census->n_pieces,
                             self->census->porosity };
  picture.iteration = volume->iteration;
  count.caption = conifer_snapshot_describe (&picture);
  for (guint i = self->past->len; i-- > 0;)
    if (g_str_equal (g_array_index (self->past, ConiferPastCount, i).settings, count.settings))
      g_array_remove_index (self->past, i);
  if (self->past->len == MOST_PAST_COUNTS)
    g_array_remove_index (self->past, 0);
  g_array_append_val (self->past, count);
}

static gboolean choices_differ (const ConiferWorksheet *a, const ConiferWorksheet *b) {
  return a->count != b->count || a->fewest_voxels != b->fewest_voxels
         || !(a->threshold == b->threshold || (isnan (a->threshold) && isnan (b->threshold)));
}

static void announce (ConiferCounter *self) {
  ConiferScene *scene = self->scene;
  if (!isnan (self->asked.threshold))
    self->threshold = self->asked.threshold;
  gboolean tinted = self->tints && self->subject != CONIFER_SUBJECT_NOTHING
                    && conifer_scene_shows_panel (scene, CONIFER_PORES_PAGE);
  double shown = tinted ? self->threshold : NAN;
  if (!(shown == scene->threshold || (isnan (shown) && isnan (scene->threshold)))) {
    scene->threshold = shown;
    conifer_scene_changed (scene, CONIFER_CHANGE_SHADING);
  }
  self->stage = conifer_latest_task_is_busy (self->task) ? self->stage : NULL;
  g_signal_emit (self, changed_signal, 0);
}

static void drop_outcome (ConiferCounter *self) {
  conifer_free_in_background (g_steal_pointer (&self->census), (GDestroyNotify) conifer_census_unref);
  conifer_free_in_background (g_steal_pointer (&self->thickness.map), (GDestroyNotify) conifer_result_unref);
  g_clear_pointer (&self->failure, g_free);
}

static void on_done (gpointer owner, gpointer data, const GError *error) {
  ConiferCounter *self = owner;
  Request *request = data;
  drop_outcome (self);
  self->failure = error ? g_strdup (error->message) : NULL;
  self->census = g_steal_pointer (&request->analysis.census);
  self->thickness = request->analysis.thickness;
  request->analysis.thickness.map = NULL;
  self->threshold = request->analysis.has_threshold ? request->analysis.threshold.value : NAN;
  if (self->census && request->volume->settings && !choices_differ (request->sheet, &self->asked))
    remember (self, request->volume);
  conifer_scene_set_overlay (self->scene, request->overlay);
  announce (self);
}

static void on_progress (gpointer owner, const char *stage, double fraction) {
  ConiferCounter *self = owner;
  self->stage = stage;
  self->fraction = fraction;
  g_signal_emit (self, progress_signal, 0);
}

/* Nothing stays on show that belongs to another volume, or to choices that will not be worked out. */
static void forget (ConiferCounter *self) {
  conifer_latest_task_cancel (self->task);
  drop_outcome (self);
  conifer_scene_set_overlay (self->scene, NULL);
}

static void ask (ConiferCounter *self) {
  ConiferScene *scene = self->scene;
  if (self->subject == CONIFER_SUBJECT_NOTHING || self->is_stopped || !scene->volume) {
    forget (self);
  } else {
    Request request = { conifer_result_ref (scene->volume), conifer_worksheet_copy (scene->worksheet),
                        self->subject };
    g_array_set_size (request.sheet->gauges, 0);
    conifer_latest_task_submit (self->task, g_memdup2 (&request, sizeof request));
  }
  announce (self);
}

static void start_again (ConiferCounter *self) {
  if (choices_differ (self->scene->worksheet, &self->asked))
    g_array_set_size (self->past, 0);
  self->asked = *self->scene->worksheet;
  ask (self);
  conifer_scene_want_volume (self->scene, CONIFER_FOR_PORES,
                             self->subject != CONIFER_SUBJECT_NOTHING && !self->is_stopped);
}

static void on_scene_changed (ConiferCounter *self, ConiferSceneChange change) {
  gboolean is_open = conifer_scene_shows_panel (self->scene, CONIFER_PORES_PAGE);
  if (change & CONIFER_CHANGE_RESET) {
    g_array_set_size (self->past, 0);
    self->subject = CONIFER_SUBJECT_NOTHING;
    self->has_been_opened = FALSE;
    self->threshold = NAN;
    forget (self);
  }
  gboolean opens = is_open && !self->has_been_opened;
  if (opens) {
    self->has_been_opened = TRUE;
    self->subject = CONIFER_SUBJECT_PIECES;
  }
  if (opens || (change & CONIFER_CHANGE_RESET) || choices_differ (self->scene->worksheet, &self->asked)) {
    self->is_stopped = FALSE;
    start_again (self);
  } else if (change & CONIFER_CHANGE_VOLUME) {
    ask (self);
  } else if (change & CONIFER_CHANGE_LAYOUT) {
    announce (self);
  }
}

void conifer_counter_choose (ConiferCounter *self, ConiferSubject subject, ConiferCount count) {
  gboolean edits = count != self->scene->worksheet->count;
  if (subject == self->subject && !edits)
    return;
  self->subject = subject;
  self->is_stopped = FALSE;
  self->scene->worksheet->count = count;
  forget (self);
  start_again (self);
  if (edits)
    conifer_scene_changed (self->scene, CONIFER_CHANGE_SHAPES);
}

void conifer_counter_set_threshold (ConiferCounter *self, double threshold) {
  self->scene->worksheet->threshold = threshold;
  conifer_scene_changed (self->scene, CONIFER_CHANGE_SHAPES);
}

void conifer_counter_set_fewest_voxels (ConiferCounter *self, int fewest_voxels) {
  self->scene->worksheet->fewest_voxels = fewest_voxels;
  conifer_scene_changed (self->scene, CONIFER_CHANGE_SHAPES);
}

void conifer_counter_set_tints (ConiferCounter *self, gboolean tints) {
  self->tints = tints;
  announce (self);
}

void conifer_counter_set_stopped (ConiferCounter *self, gboolean stopped) {
  self->is_stopped = stopped;
  start_again (self);
}

ConiferCounter *conifer_counter_new (ConiferScene *scene) {
  ConiferCounter *self = g_object_new (CONIFER_TYPE_COUNTER, NULL);
  self->scene = scene;
  conifer_scene_observe (scene, G_CALLBACK (on_scene_changed), self);
  return self;
}

static void conifer_counter_finalize (GObject *object) {
  ConiferCounter *self = CONIFER_COUNTER (object);
  conifer_latest_task_free (self->task);
  drop_outcome (self);
  g_array_unref (self->past);
  G_OBJECT_CLASS (conifer_counter_parent_class)->finalize (object);
}

static void conifer_counter_class_init (ConiferCounterClass *klass) {
  G_OBJECT_CLASS (klass)->finalize = conifer_counter_finalize;
  changed_signal = conifer_signal_new (klass, "changed", G_TYPE_NONE);
  progress_signal = conifer_signal_new (klass, "progress", G_TYPE_NONE);
}

static void conifer_counter_init (ConiferCounter *self) {
  static const ConiferTaskKind counting = { work, on_done, free_request, on_progress };
  self->task = conifer_latest_task_new (&counting, self);
  self->past = g_array_new (FALSE, FALSE, sizeof (ConiferPastCount));
  g_array_set_clear_func (self->past, clear_past_count);
  self->tints = TRUE;
}
