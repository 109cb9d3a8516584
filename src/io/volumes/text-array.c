#include "io/volumes/text-array.h"

#include "io/file-error.h"
#include "io/files.h"
#include "io/text/number-table.h"

#include <glib/gi18n-lib.h>

typedef struct {
  ConiferFrames frames;
  ConiferNumberTable *table;
} TextArray;

gboolean conifer_is_text_array (const char *path) {
  return conifer_path_ends_with (path, ".txt", ".csv", ".tsv", ".dat", NULL);
}

static gboolean read_rows (const ConiferFrames *frames, int index, ConiferRange rows, float *pixels,
                           GError **error) {
  const double *numbers = (const double *) (void *) ((const TextArray *) frames)->table->numbers->data;
  size_t columns = (size_t) frames->columns;
  for (size_t i = 0; i < columns * (size_t) rows.count; i++)
    pixels[i] = (float) numbers[columns * (size_t) rows.first + i];
  return TRUE;
}

static char *name_of (const ConiferFrames *frames, int index) {
  return g_strdup (((const TextArray *) frames)->table->path);
}

static void free_array (ConiferFrames *frames) {
  conifer_number_table_free (((TextArray *) frames)->table);
  g_free (frames);
}

/* Whether the first row or column is 0, 1, 2 and so on, as pandas heads them. */
static gboolean counts_up (const ConiferNumberTable *table, int count, int stride) {
  for (int i = 0; i < count; i++)
    if (g_array_index (table->numbers, double, (size_t) i *(size_t) stride) != i)
      return FALSE;
  return count > 3 && table->rows > 1 && table->columns > 1;
}

ConiferFrames *conifer_text_array_open (const char *path, gboolean column_is_signal, GError **error) {
  g_autoptr (ConiferNumberTable) table = conifer_number_table_load (path, 1, error);
  if (table == NULL)
    return NULL;
  /* Leaving out a column that holds no number would move the others. Only the last may be empty. */
  int last = table->columns - 1;
  int count = last + (last < (int) g_strv_length (table->first_row) && *table->first_row[last] != '\0');
  count = MAX (count, 1);
  g_autofree int *columns = g_new (int, count);
  for (int i = 0; i < count; i++)
    columns[i] = i;
  if (!conifer_number_table_keep (table, columns, count, error))
    return NULL;
  if (counts_up (table, table->columns, 1) || counts_up (table, table->rows, table->columns)) {
    conifer_fail_input (error, path,
                        _ ("its first row or column counts 0, 1, 2 and so on, and may be labels; remove "
                           "those, or save the array as .npy"));
    return NULL;
  }
  gboolean is_column = column_is_signal && table->columns == 1;
  TextArray *self = g_new (TextArray, 1);
  self->frames = (ConiferFrames){ is_column ? table->rows : table->columns,
                                  is_column ? 1 : table->rows,
                                  1,
                                  .read = read_rows,
                                  .name = name_of,
                                  .free = free_array };
  self->table = g_steal_pointer (&table);
  return &self->frames;
}
