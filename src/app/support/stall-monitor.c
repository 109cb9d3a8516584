#include "app/support/stall-monitor.h"

#include "config.h"
#include "io/text/json-text.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

enum { PERIOD_MS = 4, SLOW_MS = 100 };

/* How the main thread has spent its time so far. The rest of it was spent asleep. */
typedef struct {
  double wall_ms, busy_ms;
  double queued_ms; /* ready to run, while other threads had the cores */
} Clocks;

struct ConiferStallMonitor {
  JsonObject *report;
  JsonObject *phases;  /* within the report */
  JsonObject *phase;   /* the present one, within the phases */
  GHashTable *samples; /* a phase's object -> its stalls in ms, a GArray of double */
  Clocks last_tick;
  int scheduler_file; /* -1 where the kernel keeps no such figures */
  guint timer;
};

static double read_queued_ms (int scheduler_file) {
  char text[80] = "", *second_field = NULL;
  if (scheduler_file < 0 || pread (scheduler_file, text, sizeof text - 1, 0) <= 0)
    return 0;
  g_ascii_strtod (text, &second_field);
  return g_ascii_strtod (second_field, NULL) / 1e6;
}

static Clocks read_clocks (const ConiferStallMonitor *self) {
  struct timespec busy = { 0 };
  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &busy);
  return (Clocks){ (double) g_get_monotonic_time () / 1e3,
                   (double) busy.tv_sec * 1e3 + (double) busy.tv_nsec / 1e6,
                   read_queued_ms (self->scheduler_file) };
}

static void add_to_member (JsonObject *object, const char *name, double amount) {
  json_object_set_double_member (object, name,
                                 json_object_get_double_member_with_default (object, name, 0) + amount);
}

static void raise_member (JsonObject *object, const char *name, double least) {
  json_object_set_double_member (object, name,
                                 MAX (json_object_get_double_member_with_default (object, name, 0), least));
}

static gboolean on_tick (gpointer data) {
  ConiferStallMonitor *self = data;
  Clocks now = read_clocks (self), last = self->last_tick;
  self->last_tick = now;
  if (!self->phase)
    return G_SOURCE_CONTINUE;
  double stall_ms = MAX (now.wall_ms - last.wall_ms - PERIOD_MS, 0), busy_ms = now.busy_ms - last.busy_ms;
  g_array_append_val (g_hash_table_lookup (self->samples, self->phase), stall_ms);
  add_to_member (self->phase, "seconds", (now.wall_ms - last.wall_ms) / 1e3);
  raise_member (self->phase, "longest-busy-ms", busy_ms);
  raise_member (self->phase, "longest-blocked-ms", stall_ms - busy_ms - (now.queued_ms - last.queued_ms));
  return G_SOURCE_CONTINUE;
}

ConiferStallMonitor *conifer_stall_monitor_new (void) {
  ConiferStallMonitor *self = g_new0 (ConiferStallMonitor, 1);
  self->report = json_object_new ();
  self->phases = json_object_new ();
  json_object_set_string_member (self->report, "conifer", CONIFER_VERSION); /* first: it signs the file */
  json_object_set_object_member (self->report, "phases", self->phases);
  self->samples = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_array_unref);
  self->scheduler_file = open ("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
  self->last_tick = read_clocks (self);
  /* The priority of input events, so that it waits as they do. */
  self->timer = g_timeout_add_full (GDK_PRIORITY_EVENTS, PERIOD_MS, on_tick, self, NULL);
  return self;
}

void conifer_stall_monitor_free (ConiferStallMonitor *self) {
  g_source_remove (self->timer);
  if (self->scheduler_file >= 0)
    close (self->scheduler_file);
  g_hash_table_unref (self->samples);
  json_object_unref (self->report);
  g_free (self);
}

void conifer_stall_monitor_set_phase (ConiferStallMonitor *self, const char *phase) {
  if (!json_object_has_member (self->phases, phase)) {
    JsonObject *object = json_object_new ();
    json_object_set_object_member (self->phases, phase, object);
    g_hash_table_insert (self->samples, object, g_array_new (FALSE, FALSE, sizeof (double)));
  }
  self->phase = json_object_get_object_member (self->phases, phase);
}

void conifer_stall_monitor_count (ConiferStallMonitor *self, const char *name) {
  if (self->phase)
    json_object_set_int_member (self->phase, name,
                                json_object_get_int_member_with_default (self->phase, name, 0) + 1);
}

void conifer_stall_monitor_note (ConiferStallMonitor *self, const char *name, const char *text) {
  json_object_set_string_member (self->report, name, text);
}

static int compare_doubles (gconstpointer a, gconstpointer b) {
  double first = *(const double *) a, second = *(const double *) b;
  return (first > second) - (first < second);
}

static void summarise (gpointer phase, gpointer samples, gpointer unused) {
  GArray *stalls_ms = samples;
  if (stalls_ms->len == 0)
    return;
  g_array_sort (stalls_ms, compare_doubles);
  guint slow = 0;
  for (guint i = 0; i < stalls_ms->len; i++)
    slow += g_array_index (stalls_ms, double, i) > SLOW_MS;
  json_object_set_double_member (phase, "longest-stall-ms",
                                 g_array_index (stalls_ms, double, stalls_ms->len - 1));
  json_object_set_double_member (phase, "p99-stall-ms",
                                 g_array_index (stalls_ms, double, (size_t) stalls_ms->len * 99 / 100));
  json_object_set_int_member (phase, "stalls-over-100-ms", slow);
}

char *conifer_stall_monitor_report (ConiferStallMonitor *self) {
  g_hash_table_foreach (self->samples, summarise, NULL);
  return conifer_json_to_text (self->report);
}
