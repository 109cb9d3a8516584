/* The worksheet's gauges, and what they read in the pictures on show. */
#include "app/viewer/scene-private.h"

typedef struct {
  ConiferWorksheet *sheet;
  ConiferHeldField sources[CONIFER_N_PICTURES];
  ConiferMeasurements found[CONIFER_N_PICTURES];
} Survey;

ConiferGauge *conifer_scene_selected_gauge (ConiferScene *self) {
  return self->selected >= 0 ? conifer_worksheet_gauge (self->worksheet, (guint) self->selected) : NULL;
}

void conifer_scene_select (ConiferScene *self, int index) {
  self->selected = index;
  self->profile_cursor = NAN;
  conifer_scene_changed (self, CONIFER_CHANGE_TOOL);
}

void conifer_scene_remove_selected (ConiferScene *self) {
  if (self->selected < 0)
    return;
  g_array_remove_index (self->worksheet->gauges, (guint) self->selected);
  self->selected = -1;
  conifer_scene_changed (self, CONIFER_CHANGE_SHAPES);
}

const ConiferReading *conifer_scene_reading (ConiferScene *self, ConiferWhich which, int index) {
  const GArray *readings = self->measurements[which].readings;
  if (!readings || index < 0 || (guint) index >= readings->len || readings->len > self->worksheet->gauges->len
      || conifer_worksheet_gauge (self->measured, (guint) index)->kind
             != conifer_worksheet_gauge (self->worksheet, (guint) index)->kind)
    return NULL;
  return &g_array_index (readings, ConiferReading, index);
}

static void survey_free (gpointer data) {
  Survey *survey = data;
  for (int which = 0; which < CONIFER_N_PICTURES; which++) {
    conifer_held_field_clear (&survey->sources[which]);
    g_clear_pointer (&survey->found[which].readings, g_array_unref);
  }
  conifer_worksheet_free (survey->sheet);
  g_free (survey);
}

static gboolean measure_in_thread (gpointer data, const ConiferMonitor *monitor, GError **error) {
  Survey *survey = data;
  for (int which = 0; which < CONIFER_N_PICTURES; which++) {
    const ConiferField *field = &survey->sources[which].field;
    if (survey->sources[which].snapshot)
      survey->found[which] =
          (ConiferMeasurements){ conifer_worksheet_measure (survey->sheet, field, NULL), field->coarse };
  }
  return TRUE;
}

static void take_readings (ConiferScene *self, Survey *survey) {
  for (int which = 0; which < CONIFER_N_PICTURES; which++) {
    g_clear_pointer (&self->measurements[which].readings, g_array_unref);
    self->measurements[which] = survey->found[which];
    survey->found[which].readings = NULL;
  }
  conifer_worksheet_free (self->measured);
  self->measured = g_steal_pointer (&survey->sheet);
}

static void on_measured (gpointer owner, gpointer data, const GError *error) {
  take_readings (owner, data);
  conifer_scene_changed (owner, CONIFER_CHANGE_READINGS);
}

const ConiferTaskKind conifer_scene_measuring = { measure_in_thread, on_measured, survey_free };

ConiferSceneChange conifer_scene_update_readings (ConiferScene *self, ConiferSceneChange change) {
  gboolean any = self->worksheet->gauges->len > 0 && conifer_scene_grid (self);
  self->volume_wanted = (self->volume_wanted & ~CONIFER_FOR_MEASURING) | (any ? CONIFER_FOR_MEASURING : 0);
  if (!(change
        & (CONIFER_CHANGE_SHAPES | CONIFER_CHANGE_CURRENT | CONIFER_CHANGE_VOLUME | CONIFER_CHANGE_PINNED
           | CONIFER_CHANGE_COMPARE)))
    return 0;
  if (!any) {
    conifer_latest_task_cancel (self->measurer);
    take_readings (self, &(Survey){ conifer_worksheet_new () });
    return CONIFER_CHANGE_READINGS;
  }
  Survey survey = { conifer_worksheet_copy (self->worksheet),
                    { conifer_scene_hold_field (self, CONIFER_CURRENT),
                      conifer_scene_hold_field (self, CONIFER_PINNED) } };
  conifer_latest_task_submit (self->measurer, g_memdup2 (&survey, sizeof survey));
  return 0;
}
