#include "app/model/pins.h"

#include "app/support/latest-task.h"
#include "app/support/signals.h"

struct _ConiferPins {
  GObject parent_instance;
  GPtrArray *pins;
  guint last_id, chosen_id;
};

G_DEFINE_FINAL_TYPE (ConiferPins, conifer_pins, G_TYPE_OBJECT)

static guint changed_signal;

static void pin_free (gpointer data) {
  ConiferPin *pin = data;
  conifer_free_in_background (pin->result, (GDestroyNotify) conifer_result_unref);
  conifer_free_in_background (pin->snapshot, (GDestroyNotify) conifer_snapshot_unref);
  conifer_settings_free (pin->settings);
  g_free (pin->label);
  g_free (pin);
}

static ConiferPin *find (ConiferPins *self, guint id) {
  for (guint i = 0; i < self->pins->len; i++)
    if (((ConiferPin *) g_ptr_array_index (self->pins, i))->id == id)
      return g_ptr_array_index (self->pins, i);
  return NULL;
}

guint conifer_pins_add (ConiferPins *self, ConiferPin pin) {
  if (pin.automatic && self->pins->len > 0 && ((ConiferPin *) g_ptr_array_index (self->pins, 0))->automatic)
    g_ptr_array_remove_index (self->pins, 0);
  pin.id = ++self->last_id;
  g_ptr_array_insert (self->pins, pin.automatic ? 0 : -1, g_memdup2 (&pin, sizeof pin));
  if (!find (self, self->chosen_id))
    self->chosen_id = pin.id;
  g_signal_emit (self, changed_signal, 0);
  return pin.id;
}

void conifer_pins_complete (ConiferPins *self, guint id, ConiferResult *result, char *label) {
  ConiferPin *pin = find (self, id);
  pin->result = result;
  if (label) {
    g_free (pin->label);
    pin->label = label;
  }
  g_signal_emit (self, changed_signal, 0);
}

void conifer_pins_make_lasting (ConiferPins *self, guint id) {
  find (self, id)->automatic = FALSE;
}

void conifer_pins_clear (ConiferPins *self) {
  g_ptr_array_set_size (self->pins, 0);
  g_signal_emit (self, changed_signal, 0);
}

void conifer_pins_remove (ConiferPins *self, guint id) {
  g_ptr_array_remove (self->pins, find (self, id));
  g_signal_emit (self, changed_signal, 0);
}

const GPtrArray *conifer_pins_get_all (ConiferPins *self) {
  return self->pins;
}

const ConiferPin *conifer_pins_find (ConiferPins *self, guint id) {
  return find (self, id);
}

const ConiferPin *conifer_pins_get_chosen (ConiferPins *self) {
  const ConiferPin *chosen = find (self, self->chosen_id);
  return chosen || self->pins->len == 0 ? chosen : g_ptr_array_index (self->pins, self->pins->len - 1);
}

void conifer_pins_choose (ConiferPins *self, guint id) {
  self->chosen_id = id;
  g_signal_emit (self, changed_signal, 0);
}

static void conifer_pins_finalize (GObject *object) {
  g_ptr_array_unref (CONIFER_PINS (object)->pins);
  G_OBJECT_CLASS (conifer_pins_parent_class)->finalize (object);
}

static void conifer_pins_class_init (ConiferPinsClass *klass) {
  G_OBJECT_CLASS (klass)->finalize = conifer_pins_finalize;
  changed_signal = conifer_signal_new (klass, "changed", G_TYPE_NONE);
}

static void conifer_pins_init (ConiferPins *self) {
  self->pins = g_ptr_array_new_with_free_func (pin_free);
}
