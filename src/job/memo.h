/* Remembers the last few results of slow work, by the settings that made them. Any thread. */
#pragma once

#include "job/settings.h"

#include <glib-object.h>

typedef struct ConiferMemo ConiferMemo;

/* The values are reference counted. */
ConiferMemo *conifer_memo_new (guint capacity, GBoxedCopyFunc ref, GDestroyNotify unref);
void conifer_memo_free (ConiferMemo *memo);

/* A new reference, or NULL. */
void *conifer_memo_find (ConiferMemo *memo, const char *signature);
/* Takes a reference of its own. */
void conifer_memo_keep (ConiferMemo *memo, const char *signature, void *value);

/* A text that differs whenever a setting of these groups does. */
char *conifer_memo_signature (const ConiferSettings *settings, guint group_bits);
