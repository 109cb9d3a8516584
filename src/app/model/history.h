/* Undo and redo, as whole copies of the settings. */
#pragma once

#include "settings/settings.h"

typedef struct ConiferHistory ConiferHistory;

ConiferHistory *conifer_history_new (const ConiferSettings *first);
void conifer_history_free (ConiferHistory *self);

/* Valid until the next call that changes the history. */
const ConiferSettings *conifer_history_current (const ConiferHistory *self);

/* Copies the settings. Consecutive edits of one gesture, such as a drag, make one step; 0 is no gesture. */
void conifer_history_push (ConiferHistory *self, const ConiferSettings *settings, guint gesture);
guint conifer_history_new_gesture (void);

/* A step of -1 is undo, and +1 redo. */
gboolean conifer_history_can_move (const ConiferHistory *self, int step);
void conifer_history_move (ConiferHistory *self, int step);
