#include "scan/cache.h"

#define CANCEL_LATENCY_US 20000

typedef struct {
  char *signature;
  void *value;
} Entry;

struct ConiferCache {
  GMutex lock;
  GQueue entries;     /* the latest used first */
  GHashTable *claims; /* a set of signatures */
  GCond released;
  guint capacity;
  GBoxedCopyFunc ref;
  GDestroyNotify unref;
};

ConiferCache *conifer_cache_new (guint capacity, GBoxedCopyFunc ref, GDestroyNotify unref) {
  ConiferCache *cache = g_new (ConiferCache, 1);
  *cache = (ConiferCache){ .capacity = capacity, .ref = ref, .unref = unref };
  cache->claims = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_cond_init (&cache->released);
  g_mutex_init (&cache->lock);
  return cache;
}

static void trim (ConiferCache *cache, guint count) {
  while (cache->entries.length > count) {
    g_autofree Entry *entry = g_queue_pop_tail (&cache->entries);
    g_free (entry->signature);
    cache->unref (entry->value);
  }
}

void conifer_cache_free (ConiferCache *cache) {
  trim (cache, 0);
  g_hash_table_unref (cache->claims);
  g_cond_clear (&cache->released);
  g_mutex_clear (&cache->lock);
  g_free (cache);
}

void *conifer_cache_find (ConiferCache *cache, const char *signature) {
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cache->lock);
  for (GList *link = cache->entries.head; link; link = link->next) {
    const Entry *entry = link->data;
    if (g_str_equal (entry->signature, signature)) {
      g_queue_unlink (&cache->entries, link);
      g_queue_push_head_link (&cache->entries, link);
      return cache->ref (entry->value);
    }
  }
  return NULL;
}

void conifer_cache_keep (ConiferCache *cache, const char *signature, void *value) {
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cache->lock);
  Entry *entry = g_new (Entry, 1);
  *entry = (Entry){ g_strdup (signature), cache->ref (value) };
  g_queue_push_head (&cache->entries, entry);
  trim (cache, cache->capacity);
}

gboolean conifer_cache_claim (ConiferCache *cache, const char *signature, GCancellable *cancellable,
                              GError **error) {
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cache->lock);
  while (g_hash_table_contains (cache->claims, signature)) {
    if (g_cancellable_set_error_if_cancelled (cancellable, error))
      return FALSE;
    g_cond_wait_until (&cache->released, &cache->lock, g_get_monotonic_time () + CANCEL_LATENCY_US);
  }
  return g_hash_table_add (cache->claims, g_strdup (signature));
}

void conifer_cache_release (ConiferCache *cache, const char *signature) {
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&cache->lock);
  g_hash_table_remove (cache->claims, signature);
  g_cond_broadcast (&cache->released);
}

char *conifer_cache_signature (const ConiferSettings *settings, guint group_bits) {
  GString *signature = g_string_new (NULL);
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    if ((group_bits & CONIFER_GROUP_BIT (conifer_setting_info (key)->group))
        && conifer_settings_text (settings, key))
      g_string_append_printf (signature, "%s=%s\n", conifer_setting_info (key)->name,
                              conifer_settings_text (settings, key));
  return g_string_free (signature, FALSE);
}
