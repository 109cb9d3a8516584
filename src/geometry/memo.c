#include "geometry/memo.h"

#include <string.h>

/* Where the parts of a question lie in what is kept, after the geometry. */
typedef struct {
  size_t arguments, answer, end;
} Layout;

static Layout layout_of (const ConiferQuestion *question) {
  Layout at = { sizeof (ConiferGeometry) + (size_t) question->geometry->n_views * sizeof (ConiferView) };
  at.answer = at.arguments + question->n_arguments * sizeof (double);
  at.end = at.answer + question->answer_bytes;
  return at;
}

gboolean conifer_memo_recall (ConiferMemo *memo, const ConiferQuestion *question) {
  Layout at = layout_of (question);
  pthread_mutex_lock (&memo->lock);
  gboolean is_known =
      memo->kept_bytes == at.end
      && (question->n_arguments == 0
          || memcmp (memo->kept + at.arguments, question->arguments, at.answer - at.arguments) == 0)
      && memcmp (memo->kept, question->geometry, at.arguments) == 0;
  if (is_known)
    memcpy (question->answer, memo->kept + at.answer, question->answer_bytes);
  pthread_mutex_unlock (&memo->lock);
  return is_known;
}

void conifer_memo_keep (ConiferMemo *memo, const ConiferQuestion *question) {
  Layout at = layout_of (question);
  pthread_mutex_lock (&memo->lock);
  memo->kept = g_realloc (memo->kept, memo->kept_bytes = at.end);
  memcpy (memo->kept, question->geometry, at.arguments);
  if (question->n_arguments > 0)
    memcpy (memo->kept + at.arguments, question->arguments, at.answer - at.arguments);
  memcpy (memo->kept + at.answer, question->answer, question->answer_bytes);
  pthread_mutex_unlock (&memo->lock);
}
