/* An input is a file name, a newline, and that file's bytes. The name chooses the reader, as it does for a
 * user. A reader returns whether it took the file; a refusal is no fault. */
#pragma once

#include <glib.h>

/* A checkpoint's first line serves as its file name, so that a checkpoint is a seed as it stands. */
#define FUZZ_CHECKPOINT_LINE "Conifer checkpoint"

typedef enum { FUZZ_NO_READER, FUZZ_REFUSED, FUZZ_TAKEN } FuzzOutcome;

FuzzOutcome fuzz_try_input (const guint8 *bytes, size_t n_bytes);

/* Asserts that there is a message that can be shown exactly if the file was refused. Returns `taken`. */
gboolean fuzz_check_outcome (gboolean taken, const GError *error);

gboolean fuzz_read_scan (const char *path);
gboolean fuzz_read_project (const char *path);
/* The file holds what follows its first line. It is resumed as the checkpoint of tests/samples. */
gboolean fuzz_resume_checkpoint (const char *path);
/* These replace a description of a container with the container, and read that. */
gboolean fuzz_read_txrm (const char *path);
gboolean fuzz_read_hdf5 (const char *path);

/* The file's lines, to be freed. */
GStrv fuzz_load_lines (const char *path);
