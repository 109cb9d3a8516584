#include "solvers/work.h"

ConiferArray **conifer_work_declare (ConiferWork *self, const ConiferWorkArray *list) {
  ConiferArray **first = self->arrays + self->count;
  for (; list->name != NULL; list++) {
    g_assert (self->count < CONIFER_MOST_WORK);
    self->declared[self->count++] = *list;
  }
  return first;
}

gboolean conifer_work_allocate (ConiferWork *self, ConiferEngine *engine, GError **error) {
  for (int i = 0; i < self->count; i++) {
    self->arrays[i] = conifer_array_new (engine, self->declared[i].space, error);
    if (self->arrays[i] == NULL)
      return FALSE;
  }
  return TRUE;
}

void conifer_work_clear (ConiferWork *self) {
  while (self->count > 0)
    g_clear_pointer (&self->arrays[--self->count], conifer_array_free);
}

ConiferArray *conifer_work_scratch (const ConiferWork *self, ConiferSpace space) {
  for (int i = 0; i < self->count; i++)
    if (self->declared[i].space == space && !self->declared[i].saved)
      return self->arrays[i];
  return NULL;
}
