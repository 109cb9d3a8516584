/* Copies the run's volume into a pin: when the user asks, when FDK has made a picture, and when a volume that
 * took work is about to be replaced. Main thread only.
 *
 * Signals:
 *   "changed" ()          whether a pin can be made
 *   "kept" (label)        a volume was pinned before the next run took its place
 *   "cannot-keep" ()      there was no room for that, so the next run has not started
 *   "failed" (GError *)   the user's pin has only its picture */
#pragma once

#include "app/model/pins.h"
#include "app/model/reconstruction.h"

#define CONIFER_TYPE_KEEPER (conifer_keeper_get_type ())
G_DECLARE_FINAL_TYPE (ConiferKeeper, conifer_keeper, CONIFER, KEEPER, GObject)

ConiferKeeper *conifer_keeper_new (ConiferDocument *document, ConiferReconstruction *reconstruction,
                                   ConiferPins *pins);

gboolean conifer_keeper_can_pin (ConiferKeeper *self);
void conifer_keeper_pin (ConiferKeeper *self);

/* The lasting pins whose volumes are in no file, as ConiferPin. Valid until the pins change. */
GPtrArray *conifer_keeper_list_unsaved (ConiferKeeper *self);
/* The pin that holds the run's present volume, or NULL. */
const ConiferPin *conifer_keeper_find_present (ConiferKeeper *self);
