#include "device/peers.h"

#include "base/error.h"
#include "device/back-end.h"

#include <string.h>

enum { PATTERN_SIDE = 512, PATTERN_WORDS = PATTERN_SIDE * PATTERN_SIDE, RELAY_BYTES = 4 << 20 };

typedef enum { UNTESTED, TRUSTED, FAULTY, APART } Verdict;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *verdicts; /* of the hardware, so they outlast the logical devices */

static void *pair_key (const ConiferDevice *to, const ConiferDevice *from) {
  return GINT_TO_POINTER (to->info.ordinal << 16 | from->info.ordinal);
}

static Verdict look_up (const ConiferDevice *to, const ConiferDevice *from) {
  if (to->back_end == from->back_end && to->info.ordinal == from->info.ordinal)
    return TRUSTED;
  if (to->back_end != from->back_end || to->back_end->connect == NULL)
    return APART;
  return verdicts != NULL ? GPOINTER_TO_INT (g_hash_table_lookup (verdicts, pair_key (to, from))) : UNTESTED;
}

gboolean conifer_peers_are_trusted (const ConiferDevice *to, const ConiferDevice *from) {
  CONIFER_LOCK_FOR_SCOPE (&lock);
  return look_up (to, from) == TRUSTED;
}

static gboolean upload (ConiferDevice *card, ConiferBlock to, ConiferBlock from, GError **error) {
  return conifer_device_enter (card, error)
         && card->back_end->copy_now (card, &(ConiferCopy){ to, from, card, NULL }, error);
}

static gboolean download (ConiferDevice *card, ConiferBlock to, ConiferBlock from, GError **error) {
  return conifer_device_enter (card, error)
         && card->back_end->copy_now (card, &(ConiferCopy){ to, from, NULL, card }, error);
}

static ConiferBlock pattern_block (void *data, int width, int planes) {
  return (ConiferBlock){ data, CONIFER_ELEMENT_FLOAT, 1, width, 1, planes, PATTERN_SIDE };
}

static ConiferBlock whole_pattern (void *data) {
  return pattern_block (data, PATTERN_SIDE, PATTERN_SIDE);
}

/* The target starts as zeros and the pattern has none, so a lost word shows, and so does a stray one. */
static gboolean arrives (const ConiferCopy *copy, guint32 *pattern) {
  ConiferDevice *to = copy->to_device;
  g_autofree guint32 *expected = g_new0 (guint32, PATTERN_WORDS), *found = g_new0 (guint32, PATTERN_WORDS);
  ConiferBlock target = whole_pattern (copy->to.data);
  for (size_t at = 0; at < (size_t) copy->to.planes * PATTERN_SIDE; at += PATTERN_SIDE)
    memcpy (expected + at, pattern + at, (size_t) copy->to.width * sizeof *pattern);
  return upload (to, target, whole_pattern (found), NULL)
         && to->back_end->copy (to, CONIFER_QUEUE_GATHER, copy, NULL) && conifer_device_finish (to, NULL)
         && download (to, whole_pattern (found), target, NULL)
         && memcmp (found, expected, PATTERN_WORDS * sizeof *found) == 0;
}

/* Outside the ledger: the pattern is gone before a job's arrays are made. */
static void *allocate_pattern (ConiferDevice *card) {
  return conifer_device_enter (card, NULL)
             ? card->back_end->allocate (card, PATTERN_WORDS * sizeof (guint32), NULL)
             : NULL;
}

static void release_pattern (ConiferDevice *card, void *memory) {
  if (memory != NULL && conifer_device_enter (card, NULL))
    card->back_end->release (card, memory);
}

gboolean conifer_peers_pattern_arrives (ConiferDevice *to, ConiferDevice *from) {
  /* A short copy, a long one and one with gaps, since a driver may move each in its own way. */
  static const struct {
    int width, planes;
  } shapes[] = { { 16, 1 }, { PATTERN_SIDE, PATTERN_SIDE }, { PATTERN_SIDE - 3, PATTERN_SIDE } };
  g_autofree guint32 *pattern = g_new (guint32, PATTERN_WORDS);
  for (guint32 i = 0; i < PATTERN_WORDS; i++)
    pattern[i] = (i + 1) * 0x9e3779b1U; /* odd, so no two are alike */

  void *source = allocate_pattern (from), *target = allocate_pattern (to);
  gboolean intact = source != NULL && target != NULL
                    && upload (from, whole_pattern (source), whole_pattern (pattern), NULL);
  for (size_t i = 0; intact && i < G_N_ELEMENTS (shapes); i++)
    intact = arrives (&(ConiferCopy){ pattern_block (target, shapes[i].width, shapes[i].planes),
                                      pattern_block (source, shapes[i].width, shapes[i].planes), to, from },
                      pattern);
  release_pattern (to, target);
  release_pattern (from, source);
  return intact;
}

static void ask_for_access (ConiferDevice *self, ConiferDevice *other) {
  if (conifer_device_enter (self, NULL))
    self->back_end->connect (self, other);
}

gboolean conifer_device_connect (ConiferDevice *self, ConiferDevice *other) {
  if (!self->info.is_gpu || !other->info.is_gpu)
    return self->info.is_gpu == other->info.is_gpu;
  CONIFER_LOCK_FOR_SCOPE (&lock);
  if (look_up (self, other) == UNTESTED) {
    /* Both ways first, so that the pattern takes the route that the data will. */
    ask_for_access (self, other);
    ask_for_access (other, self);
    if (verdicts == NULL)
      verdicts = g_hash_table_new (NULL, NULL);
    g_hash_table_insert (verdicts, pair_key (self, other),
                         GINT_TO_POINTER (conifer_peers_pattern_arrives (self, other) ? TRUSTED : FAULTY));
  }
  return look_up (self, other) == TRUSTED;
}

static ConiferBlock planes_of (ConiferBlock block, int first, int count) {
  block.data = (char *) block.data
               + conifer_block_offset (&block, 0, 0, first) * conifer_element_bytes (block.element);
  block.planes = MIN (count, block.planes - first);
  return block;
}

/* Not by withdrawing peer access, which belongs to the process: a host program could grant it again. */
gboolean conifer_peers_relay (ConiferDevice *self, ConiferDeviceQueue queue, const ConiferCopy *copy,
                              GError **error) {
  ConiferFence ready;
  if (!conifer_device_mark (self, queue, &ready, error) || !conifer_device_wait (self, ready, error))
    return FALSE;
  ConiferBlock staged = copy->from;
  staged.plane_stride = (size_t) staged.width * (size_t) staged.rows;
  size_t plane_bytes = staged.plane_stride * conifer_element_bytes (staged.element);
  int batch = (int) CLAMP (RELAY_BYTES / plane_bytes, 1, (size_t) staged.planes);
  g_autofree void *memory = staged.data = conifer_allocate ((size_t) batch, plane_bytes, error);
  gboolean copied = memory != NULL;
  for (int first = 0; copied && first < copy->from.planes; first += batch) {
    ConiferBlock from = planes_of (copy->from, first, batch), to = planes_of (copy->to, first, batch);
    staged.planes = from.planes;
    copied = download (copy->from_device, staged, from, error) && upload (copy->to_device, to, staged, error);
  }
  conifer_device_enter (self, NULL); /* as every call on a device leaves it */
  return copied;
}
