/* The list of results that are kept in memory, to be compared or saved. keeper.h fills it. Main thread only.
 *
 * Signal "changed" (). */
#pragma once

#include "volume/result.h"

#include <glib-object.h>

typedef struct {
  guint id; /* never 0 */
  guint run_number;
  char *label;
  ConiferSettings *settings; /* the user's own, to restore */
  ConiferSnapshot *snapshot;
  ConiferResult *result; /* NULL while it is being copied, and for an FDK too large to keep unasked */
  gboolean automatic;    /* the latest FDK, which stands first and gives way to the next */
} ConiferPin;

#define CONIFER_TYPE_PINS (conifer_pins_get_type ())
G_DECLARE_FINAL_TYPE (ConiferPins, conifer_pins, CONIFER, PINS, GObject)

/* Takes the pin's parts, and returns its id. */
guint conifer_pins_add (ConiferPins *self, ConiferPin pin);
/* Takes the pin's volume, and its new label unless that is NULL. */
void conifer_pins_complete (ConiferPins *self, guint id, ConiferResult *result, char *label);
/* From now on, only the user removes it. */
void conifer_pins_make_lasting (ConiferPins *self, guint id);
void conifer_pins_remove (ConiferPins *self, guint id);
void conifer_pins_clear (ConiferPins *self);

/* Of ConiferPin. */
const GPtrArray *conifer_pins_get_all (ConiferPins *self);
/* NULL if there is none. */
const ConiferPin *conifer_pins_find (ConiferPins *self, guint id);

/* The one to compare with. */
const ConiferPin *conifer_pins_get_chosen (ConiferPins *self);
void conifer_pins_choose (ConiferPins *self, guint id);
