#include "setup/self-check/candidate.h"

ConiferCandidate *conifer_candidate_new (ConiferDataset *dataset, const ConiferSettings *settings,
                                         const ConiferMonitor *monitor) {
  ConiferCandidate *self = g_new (ConiferCandidate, 1);
  *self = (ConiferCandidate){ dataset,
                              monitor,
                              conifer_settings_copy (settings),
                              .noise = { NAN, NAN, NAN },
                              .score = CONIFER_WORST_SCORE,
                              .recurring_centre = NAN };
  return self;
}

void conifer_candidate_free (ConiferCandidate *self) {
  conifer_settings_free (self->settings);
  conifer_line_survey_clear (&self->lines);
  g_clear_pointer (&self->preparation, conifer_preparation_unref);
  conifer_miniature_clear (&self->miniature);
  g_clear_error (&self->tie);
  g_free (self);
}

gboolean conifer_candidate_set (ConiferCandidate *self, ConiferKey key, const char *text) {
  return text && !conifer_settings_is (self->settings, key, text)
         && conifer_settings_set (self->settings, key, text, CONIFER_ORIGIN_MEASURED, NULL);
}

gboolean conifer_candidate_has_even_steps (const ConiferCandidate *self) {
  const ConiferScan *scan = self->dataset->scan;
  return !self->dataset->info.has_vectors && !conifer_settings_text (self->settings, CONIFER_KEY_VECTORS)
         && !conifer_settings_text (self->settings, CONIFER_KEY_ANGLES)
         && conifer_settings_origin (self->settings, CONIFER_KEY_ANGLE_STEP) != CONIFER_ORIGIN_SCANNER
         && !(scan && scan->angles_deg);
}
