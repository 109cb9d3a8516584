/* Faults in the order of frames, from how much the picture changes from each view to the next. One band of
 * rows is read from every view; the steps that look odd there are then judged on whole frames. */
#include "base/parallel.h"
#include "geometry/course.h"
#include "prepare/checks/findings.h"
#include "prepare/checks/thumbnails.h"
#include "prepare/statistics.h"

#include <glib/gi18n-lib.h>

enum {
  BAND_ROWS = 24,
  BAND_LINES = 3,
  FRAME_LINES = 48,
  NEIGHBOURS = 2,
  LEAST_CELLS = 20, /* in fewer, a step may change next to nothing by chance */
  LEAST_VIEWS = 40, /* further apart, one step is no guide to the next */
  MOST_SUSPECTS = 12,
  MOST_ACCIDENTS = 3, /* more are a habit of the scanner */
  MOST_LISTED = 8
};

typedef enum { VIEW_SOUND, VIEW_REPEATED, VIEW_AFTER_GAP } Verdict;

typedef struct {
  const ConiferExamination *examination;
  const ConiferPreparation *preparation;
  int n_views;
  double usual_deg;
  Verdict *verdicts;
} Sequence;

/* The step that leads to a view, and the ordinary steps around it. */
typedef struct {
  int view;
  ConiferChange change;
  double typical, most;
  double oddness; /* 0 for what could be ordinary */
} Step;

static int stored_step (const Sequence *self, int view) {
  const int *stored = self->preparation->stored_views;
  return (stored[view] - stored[view - 1]) / MAX (1, self->preparation->options.framing.view_stride);
}

/* In usual steps. */
static double step_size (const Sequence *self, int view) {
  const double *angles_deg = self->examination->angles_deg;
  return fabs (angles_deg[view] - angles_deg[view - 1]) / self->usual_deg;
}

static gboolean is_ordinary (const Sequence *self, int view) {
  return view > 0 && view < self->n_views && fabs (step_size (self, view) - 1) < 0.15;
}

static double usual_step_deg (const double *angles_deg, int n_views) {
  g_autofree float *steps = g_new (float, n_views);
  for (int view = 1; view < n_views; view++)
    steps[view - 1] = (float) fabs (angles_deg[view] - angles_deg[view - 1]);
  return conifer_median (steps, (size_t) n_views - 1);
}

static ConiferRange views_around (const Sequence *self, int view, int before, int after) {
  int first = MAX (0, view - before);
  return (ConiferRange){ first, MIN (self->n_views - 1, view + after) - first + 1 };
}

/* The thumbnails start at first_view. */
static Step measure_step (const Sequence *self, const ConiferThumbnails *thumbnails, int first_view,
                          int view) {
  float others[2 * NEIGHBOURS];
  size_t count = 0;
  for (int other = view - NEIGHBOURS; other <= view + NEIGHBOURS; other++)
    if (other != view && is_ordinary (self, other))
      others[count++] =
          (float) conifer_thumbnails_change (thumbnails, other - 1 - first_view, other - first_view).squared;
  Step step = { view, conifer_thumbnails_change (thumbnails, view - 1 - first_view, view - first_view) };
  step.typical = conifer_quantile (others, count, 0.4);
  step.most = conifer_quantile (others, count, 1);
  double squared = step.change.squared;
  if (count >= NEIGHBOURS && step.typical > 1e-10)
    step.oddness =
        MAX (0, MAX (0.5 * step.typical - squared, squared - 1.3 * step.most)) / (step.change.error + 1e-15);
  return step;
}

static Verdict judge (const Step *step) {
  ConiferChange change = step->change;
  if (step->oddness > 0 && change.squared < MIN (0.12 * step->typical, step->typical - 4.5 * change.error))
    return VIEW_REPEATED;
  gboolean jumps =
      step->oddness > 0 && change.squared - 3 * change.error > MAX (1.7 * step->most, 2 * step->typical);
  return jumps ? VIEW_AFTER_GAP : VIEW_SOUND;
}

static gboolean read_frames (const Sequence *self, const int *views, int count, ConiferThumbnails *thumbnails,
                             GError **error) {
  return conifer_thumbnails_read (thumbnails, self->preparation, views, count,
                                  (ConiferRange){ 0, self->preparation->map.rows }, FRAME_LINES,
                                  self->examination->cancellable, error);
}

static gboolean judge_on_whole_frames (const Sequence *self, int view, GError **error) {
  ConiferRange around = views_around (self, view, NEIGHBOURS + 1, NEIGHBOURS);
  int views[2 * NEIGHBOURS + 2];
  for (int i = 0; i < around.count; i++)
    views[i] = around.first + i;
  g_auto (ConiferThumbnails) frames = { 0 };
  if (!read_frames (self, views, around.count, &frames, error))
    return FALSE;
  Step step = measure_step (self, &frames, around.first, view);
  self->verdicts[view] = judge (&step);
  /* With steps to one side only, a picture that changes ever faster looks like a jump, and one that starts to
   * change only slowly like a repeat. */
  if ((view == 1 || view == self->n_views - 1)
      && (self->verdicts[view] == VIEW_AFTER_GAP || step.most > 1.4 * step.typical))
    self->verdicts[view] = VIEW_SOUND;
  /* Faces and rows of pins flash as they pass edge on, but by less than a double step changes the picture. */
  int place = view - around.first;
  if (self->verdicts[view] == VIEW_AFTER_GAP && place >= 3 && place + 2 < around.count
      && step.change.squared < 0.7
                                   * MIN (conifer_thumbnails_change (&frames, place - 3, place - 1).squared,
                                          conifer_thumbnails_change (&frames, place, place + 2).squared))
    self->verdicts[view] = VIEW_SOUND;
  /* A mirror-symmetric sample looks the same to either side of one heading, and further out too. */
  if (self->verdicts[view] == VIEW_REPEATED && place >= 2 && place + 1 < around.count
      && conifer_thumbnails_change (&frames, place - 2, place + 1).squared < 2 * step.most)
    self->verdicts[view] = VIEW_SOUND;
  return TRUE;
}

static int oddest_first (const void *a, const void *b) {
  double one = ((const Step *) a)->oddness, other = ((const Step *) b)->oddness;
  return (one < other) - (one > other);
}

/* As the sample leaves the picture, what little changes is its end crossing the rows, in fits and starts. */
static void excuse_quiet_steps (Step *steps, int n_views) {
  g_autofree float *changes = g_new (float, n_views);
  for (int view = 0; view < n_views; view++)
    changes[view] = (float) steps[view].typical;
  double lively = conifer_quantile (changes, (size_t) n_views, 0.75);
  for (int view = 0; view < n_views; view++)
    if (steps[view].typical < 0.25 * lively)
      steps[view].oddness = 0;
}

typedef struct {
  const Sequence *sequence;
  const ConiferThumbnails *band;
  Step *steps;
} Measuring;

static void measure_ordinary_step (size_t view, void *data) {
  const Measuring *job = data;
  if (is_ordinary (job->sequence, (int) view))
    job->steps[view] = measure_step (job->sequence, job->band, 0, (int) view);
}

static gboolean judge_steps (const Sequence *self, const ConiferThumbnails *band, GError **error) {
  g_autofree Step *steps = g_new0 (Step, self->n_views);
  conifer_parallel_for ((size_t) self->n_views, measure_ordinary_step, &(Measuring){ self, band, steps });
  int n_gaps = 0;
  for (int view = 1; view < self->n_views; view++)
    n_gaps += step_size (self, view) > 1.8;
  if (conifer_course_of (self->examination->geometry).kind == CONIFER_COURSE_HELIX)
    excuse_quiet_steps (steps, self->n_views);
  /* Many gaps are a scheme of uneven angles. */
  for (int view = 1; 10 * n_gaps < self->n_views && view < self->n_views; view++)
    if (step_size (self, view) > 1.8 && stored_step (self, view) == 1 && self->verdicts[view] == VIEW_SOUND)
      self->verdicts[view] = VIEW_AFTER_GAP;
  qsort (steps, (size_t) self->n_views, sizeof *steps, oddest_first);
  for (int i = 0, acquitted = 0; i < self->n_views && acquitted < MOST_SUSPECTS && steps[i].oddness > 1;
       i++) {
    if (!judge_on_whole_frames (self, steps[i].view, error))
      return FALSE;
    acquitted += self->verdicts[steps[i].view] == VIEW_SOUND;
  }
  /* A frame saved in place of the next leaves a double step behind it. */
  for (int view = 1; view < self->n_views; view++)
    if (self->verdicts[view] == VIEW_AFTER_GAP && self->verdicts[view - 1] == VIEW_REPEATED)
      self->verdicts[view] = VIEW_SOUND;
  return TRUE;
}

/* Appends stored numbers, and returns how many there are in all. */
static int list_views (const Sequence *self, Verdict verdict, int most, GString *list) {
  int count = 0;
  for (int view = 0; view < self->n_views; view++)
    if (self->verdicts[view] == verdict && count++ < most)
      g_string_append_printf (list, "%s%d", list->len > 0 ? "," : "", self->preparation->stored_views[view]);
  if (count > most)
    g_string_append (list, "…");
  return count;
}

/* A value for skip-views that keeps those skipped already. */
static char *skipping (const Sequence *self, Verdict verdict) {
  const ConiferFraming *framing = &self->preparation->options.framing;
  GString *list = g_string_new (NULL);
  for (int i = 0; i < framing->n_skipped_views; i++)
    g_string_append_printf (list, "%s%d", i > 0 ? "," : "", framing->skipped_views[i]);
  list_views (self, verdict, G_MAXINT, list);
  return g_string_free (list, FALSE);
}

static void report (const Sequence *self, Verdict verdict) {
  g_autoptr (GString) list = g_string_new (NULL);
  int count = list_views (self, verdict, MOST_LISTED, list);
  if (count > 0 && verdict == VIEW_REPEATED)
    conifer_add_finding (
        self->examination, CONIFER_FINDING_REPEATED_FRAMES, count, "skip-views", skipping (self, verdict),
        _ ("These views repeat the one before: %s. Put them in skip-views, and if they are extra "
           "frames, give the true angles."),
        list->str);
  else if (count > 0)
    conifer_add_finding (
        self->examination, CONIFER_FINDING_MISSING_FRAMES, count, "angles", NULL,
        _ ("Frames seem to be missing before these views: %s. Check angles; an iterative method "
           "copes best with a gap."),
        list->str);
}

gboolean conifer_check_sequence (const ConiferExamination *examination, GError **error) {
  const ConiferPreparation *preparation = examination->preparation;
  /* Among every Nth view, a frame more or less changes a step by no more than a real stage's jitter. */
  gboolean is_strided = preparation->options.framing.view_stride > 1;
  if (preparation->n_views < LEAST_VIEWS || preparation->map.columns < 16 || is_strided)
    return TRUE;
  g_autofree Verdict *verdicts = g_new0 (Verdict, preparation->n_views);
  Sequence self = { examination, preparation, preparation->n_views, .verdicts = verdicts };
  self.usual_deg = usual_step_deg (examination->angles_deg, self.n_views);
  ConiferRange rows = { conifer_tile_survey_busiest_row (&preparation->survey, &preparation->map),
                        MIN (BAND_ROWS, preparation->map.rows) };
  rows.first = CLAMP (rows.first - rows.count / 2, 0, preparation->map.rows - rows.count);
  g_auto (ConiferThumbnails) band = { 0 };
  if (!conifer_thumbnails_read (&band, preparation, NULL, self.n_views, rows, BAND_LINES,
                                examination->cancellable, error))
    return FALSE;
  if (band.cells >= LEAST_CELLS && !judge_steps (&self, &band, error))
    return FALSE;
  int n_odd = 0;
  for (int view = 0; view < self.n_views; view++)
    n_odd += verdicts[view] != VIEW_SOUND;
  if (n_odd > MOST_ACCIDENTS && conifer_course_of (examination->geometry).kind == CONIFER_COURSE_HELIX)
    conifer_add_finding (examination, CONIFER_FINDING_MOVEMENT, n_odd, "shifts", NULL,
                         _ ("The picture jumps or stalls between many views. If the sample or the detector "
                            "jitters, give each view's movement in shifts; otherwise check angles."));
  else if (n_odd > MOST_ACCIDENTS)
    conifer_add_finding (examination, CONIFER_FINDING_MOVEMENT, n_odd, "shifts", g_strdup ("auto"),
                         _ ("The picture jumps or stalls between many views. If the sample or the detector "
                            "jitters, set shifts to auto; otherwise check angles."));
  for (Verdict verdict = VIEW_REPEATED; n_odd <= MOST_ACCIDENTS && verdict <= VIEW_AFTER_GAP; verdict++)
    report (&self, verdict);
  return TRUE;
}
