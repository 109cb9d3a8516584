/* The window's side of conifer-learn. A script stands in for the command, which tests/python tests itself. */
#include "steps.h"

#include "app/window-private.h"
#include "volume/result-file.h"

#include <glib/gstdio.h>
#include <signal.h>

#define MBIR_FLAGS "--pixel 1.5 --centre 23.5 --method mbir --strength 1 --iterations 2"

/* Its arguments are the project, -o and the volume. */
static void install (Fixture *fixture, const char *body) {
  g_autofree char *path = steps_path (fixture, "conifer-learn");
  g_autofree char *script =
      g_strdup_printf ("#!/bin/sh\ncd '%s'\necho \"$3\" > volume-path\n%s\n", fixture->folder, body);
  g_assert_true (g_file_set_contents (path, script, -1, NULL));
  g_assert_cmpint (g_chmod (path, 0755), ==, 0);
  g_autofree char *search = g_strconcat (fixture->folder, ":/usr/bin:/bin", NULL);
  g_setenv ("PATH", search, TRUE);
}

static char *read_line (Fixture *fixture, const char *name) {
  g_autofree char *path = steps_path (fixture, name);
  char *text = NULL;
  g_assert_true (g_file_get_contents (path, &text, NULL, NULL));
  return g_strchomp (text);
}

static gboolean has_cleared_up (Fixture *fixture) {
  g_autofree char *volume = read_line (fixture, "volume-path"), *folder = g_path_get_dirname (volume);
  return !g_file_test (folder, G_FILE_TEST_EXISTS);
}

static void train (Fixture *fixture, const char *body, const char *awaited_text) {
  install (fixture, body);
  driver_settle (fixture);
  driver_click (driver_find (fixture->window, "=Train a Denoiser"));
  WAIT_UNTIL (driver_shows_text (fixture->window, awaited_text));
}

static void test_each_outcome (Fixture *fixture) {
  install (fixture, "");
  steps_open_small_scan (fixture, MBIR_FLAGS);
  g_assert_false (driver_shows_text (fixture->window, "Train a Denoiser"));
  steps_reconstruct (fixture);
  const GPtrArray *pins = conifer_pins_get_all (fixture->models->pins);
  guint n_pins = pins->len;

  train (fixture, "echo 'It has no PyTorch' >&2; exit 1", "It has no PyTorch");
  train (fixture, "echo '{\"chosen\": \"mbir\"}'", "MBIR’s volume stands");
  train (fixture,
         "echo $$ > pid; echo '{\"stage\": \"Training the denoiser\", \"fraction\": null}'; exec sleep 600",
         "Training the denoiser");
  driver_click (driver_find (fixture->window, "=Stop Training"));
  WAIT_UNTIL (has_cleared_up (fixture));
  g_autofree char *pid = read_line (fixture, "pid");
  g_assert_cmpint (kill ((pid_t) g_ascii_strtoll (pid, NULL, 10), 0), ==, -1);
  g_assert_cmpuint (pins->len, ==, n_pins);

  g_autoptr (ConiferResult) answer =
      conifer_run_pin (conifer_reconstruction_get_run (fixture->models->reconstruction), NULL, NULL);
  answer->voxels[5] = 7;
  g_autofree char *path = steps_path (fixture, "answer.nrrd");
  g_assert_true (conifer_result_save (answer, (ConiferDestination){ path }, NULL, NULL, NULL));
  train (fixture, "grep -q mbir \"$1\" && cp answer.nrrd \"$3\" && echo '{\"chosen\": \"denoiser\"}'",
         "Its volume is pinned");
  const ConiferPin *pin = conifer_pins_get_chosen (fixture->models->pins);
  g_assert_cmpfloat (pin->result->voxels[5], ==, 7);
  g_assert_true (has_cleared_up (fixture));

  /* It counts as unsaved work of its own, and no project claims to repeat it. */
  g_autoptr (GPtrArray) unsaved = conifer_keeper_list_unsaved (fixture->models->keeper);
  g_assert_true (g_ptr_array_find (unsaved, pin, NULL));
  g_assert_null (conifer_keeper_find_present (fixture->models->keeper));
  g_autofree char *saved = steps_path (fixture, "saved.tif"),
                  *project = steps_path (fixture, "saved.conifer");
  conifer_saver_save_pin (fixture->window->saver, (ConiferDestination){ saved }, pin);
  WAIT_UNTIL (driver_shows_text (fixture->window, "Saved as saved.tif"));
  g_assert_false (g_file_test (project, G_FILE_TEST_EXISTS));
}

int main (int argc, char **argv) {
  driver_init (&argc, &argv);
  driver_add_test ("/learning/each-outcome", test_each_outcome);
  return driver_run ();
}
