/* Remembers the last few results of slow work, by the settings that made them. Any thread. */
#pragma once

#include "settings/settings.h"

#include <gio/gio.h>

typedef struct ConiferCache ConiferCache;

/* The values are reference counted. */
ConiferCache *conifer_cache_new (guint capacity, GBoxedCopyFunc ref, GDestroyNotify unref);
void conifer_cache_free (ConiferCache *cache);

/* A new reference, or NULL. */
void *conifer_cache_find (ConiferCache *cache, const char *signature);
/* Takes a reference of its own. */
void conifer_cache_keep (ConiferCache *cache, const char *signature, void *value);

/* Waits until no other thread has claimed the signature, so that its work is done once. Look for the result
 * again after that. Fails only if cancelled; else the claim must be released. */
gboolean conifer_cache_claim (ConiferCache *cache, const char *signature, GCancellable *cancellable,
                              GError **error);
void conifer_cache_release (ConiferCache *cache, const char *signature);

/* A text that differs whenever a setting of these groups does. */
char *conifer_cache_signature (const ConiferSettings *settings, guint group_bits);
