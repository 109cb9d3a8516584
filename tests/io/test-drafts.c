/* A result of several parts is whole whenever its writer is killed or a move fails. */
#include "base/error.h"
#include "io/writing/draft.h"
#include "support/scan-files.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EARLIER_SLICES = 4, LATER_SLICES = 3 };

static struct {
  int countdown; /* of moves, until the one that goes wrong; 0 for none */
  gboolean kills, has_exchange;
} trap = { .has_exchange = TRUE };

/* These two take the place of the C library's. */

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the library's names are reserved */
int renameat2 (int from_folder, const char *from, int to_folder, const char *to, unsigned flags) {
  gboolean springs = trap.countdown > 0 && --trap.countdown == 0;
  if (springs && trap.kills)
    (void) raise (SIGKILL);
  errno = EINVAL;
  return springs || (flags != 0 && !trap.has_exchange)
             ? -1
             : (int) syscall (SYS_renameat2, from_folder, from, to_folder, to, flags);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): as above */
int rename (const char *from, const char *to) {
  return renameat2 (AT_FDCWD, from, AT_FDCWD, to, 0);
}

static void put (ConiferAtomicFile *file, const char *text) {
  g_assert_true (conifer_atomic_file_write_at (file, 0, text, strlen (text), NULL));
}

static ConiferDraft *draft_result (gboolean is_folder, int n_slices) {
  g_autofree char *text = g_strdup_printf (CONIFER_SIGNATURE " %d", n_slices);
  g_autoptr (GError) error = NULL;
  ConiferDraft *draft = conifer_draft_new (FALSE);
  const char *folder =
      is_folder ? conifer_draft_add_folder (draft, test_path ("result"), "\\d", NULL, &error) : NULL;
  if (!is_folder)
    put (conifer_draft_add_file (draft, test_path ("result"), NULL, &error), text);
  g_assert_no_error (error);
  for (int slice = 0; is_folder && slice < n_slices; slice++) {
    g_autofree char *path = g_strdup_printf ("%s/%d", folder, slice);
    g_autoptr (ConiferAtomicFile) file = conifer_atomic_file_new (path, "result", NULL);
    put (file, text);
  }
  put (conifer_draft_add_file (draft, test_path ("project"), NULL, NULL), text);
  return draft;
}

static gboolean write_result (gboolean is_folder, int n_slices) {
  g_autoptr (ConiferDraft) draft = draft_result (is_folder, n_slices);
  return conifer_draft_commit (draft, NULL);
}

/* The number of slices of the result that the file belongs to, or 0 if there is no file. */
static int edition_of (const char *name) {
  g_autofree char *text = NULL;
  return g_file_get_contents (test_path (name), &text, NULL, NULL) ? text[strlen (text) - 1] - '0' : 0;
}

/* As another program sees it: two results never mix. Returns whether all is there. */
static gboolean assert_unmixed (gboolean is_folder, gboolean needs_all_slices) {
  int project = edition_of ("project"), edition = is_folder ? 0 : edition_of ("result"), n_slices = 0;
  for (int slice = 0; is_folder && slice < EARLIER_SLICES; slice++) {
    g_autofree char *name = g_strdup_printf ("result/%d", slice);
    int own = edition_of (name);
    g_assert_true (own == 0 || edition == 0 || own == edition);
    edition = MAX (edition, own);
    n_slices += own != 0;
  }
  gboolean is_whole = edition > 0 && (!is_folder || n_slices == edition);
  g_assert_true (is_whole || !needs_all_slices);
  g_assert_true (project == 0 || (project == edition && is_whole));
  g_assert_true (!is_folder || g_file_test (test_path ("result/notes"), G_FILE_TEST_EXISTS));
  return is_whole && project != 0;
}

/* Returns whether the trap sprang. */
static gboolean replace_with_trap (gboolean is_folder, int move, gboolean kills) {
  pid_t child = fork ();
  if (child == 0) {
    ConiferDraft *draft = draft_result (is_folder, LATER_SLICES);
    trap.countdown = move;
    trap.kills = kills;
    conifer_draft_commit (draft, NULL);
    conifer_draft_free (draft);
    _exit (trap.countdown == 0);
  }
  int status = 0;
  waitpid (child, &status, 0);
  g_assert_true (WIFEXITED (status) || WTERMSIG (status) == SIGKILL);
  return status != 0;
}

static void test_ended_at_every_move (const void *data) {
  gboolean is_folder = data != NULL;
  trap.has_exchange = g_strcmp0 (data, "in place") != 0;
  for (gboolean kills = FALSE; kills <= TRUE; kills++) {
    int move = 0;
    for (gboolean sprang = TRUE; sprang;) {
      g_assert_true (write_result (is_folder, EARLIER_SLICES));
      if (is_folder)
        test_write_text ("result/notes", "mine");
      sprang = replace_with_trap (is_folder, ++move, kills);
      assert_unmixed (is_folder, !is_folder || (trap.has_exchange && kills));
      g_assert_true (conifer_draft_recover (test_path ("result"), NULL));
      g_assert_true (assert_unmixed (is_folder, TRUE));
    }
    g_assert_cmpint (move, >, 4);
    g_assert_cmpint (edition_of ("project"), ==, LATER_SLICES);
    g_assert_false (g_file_test (test_path (".result.partial"), G_FILE_TEST_EXISTS));
    g_assert_false (g_file_test (test_path (".project.partial"), G_FILE_TEST_EXISTS));
  }
  trap.has_exchange = TRUE;
}

static void test_one_writer (void) {
  g_autoptr (ConiferDraft) first = draft_result (TRUE, LATER_SLICES), second = conifer_draft_new (TRUE);
  g_autoptr (GError) folder_error = NULL, file_error = NULL;
  g_assert_cmpint (symlink (test_path (""), test_path ("link")), ==, 0);
  g_assert_null (conifer_draft_add_folder (second, test_path ("link/result/"), "\\d", NULL, &folder_error));
  test_assert_message (folder_error, "another run is writing");
  g_assert_false (conifer_draft_save (test_path ("project"), "second", -1, TRUE, &file_error));
  test_assert_message (file_error, "another run is writing");
  g_assert_true (conifer_draft_commit (first, NULL));
  g_assert_cmpint (edition_of ("project"), ==, LATER_SLICES);
  g_assert_true (conifer_draft_save (test_path ("project"), "second", -1, FALSE, NULL));
  unlink (test_path ("link"));
}

static void test_file_that_came_meanwhile (void) {
  g_autoptr (ConiferDraft) draft = draft_result (TRUE, LATER_SLICES);
  g_autoptr (GError) error = NULL;
  test_write_text ("result/7", "measured 9");
  g_assert_false (conifer_draft_commit (draft, &error));
  g_assert_error (error, CONIFER_ERROR, CONIFER_ERROR_FOREIGN_FILE);
  g_assert_cmpint (edition_of ("result/7"), ==, 9);
}

static void test_permissions_stay (void) {
  static const struct {
    const char *name;
    mode_t mode;
  } parts[] = { { "result", 0750 }, { "result/0", 0640 }, { "result/1", 0604 }, { "project", 0600 } };
  g_assert_true (write_result (TRUE, 2));
  for (size_t i = 0; i < G_N_ELEMENTS (parts); i++)
    g_assert_cmpint (chmod (test_path (parts[i].name), parts[i].mode), ==, 0);
  g_assert_true (write_result (TRUE, 3));
  struct stat status;
  for (size_t i = 0; i < G_N_ELEMENTS (parts); i++) {
    g_assert_cmpint (stat (test_path (parts[i].name), &status), ==, 0);
    g_assert_cmpuint (status.st_mode & 07777, ==, parts[i].mode);
  }
  g_assert_cmpint (stat (test_path ("result/2"), &status), ==, 0);
  g_assert_true ((status.st_mode & 0777) == 0640 || (status.st_mode & 0777) == 0604);
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  g_test_add_data_func ("/drafts/ended-at-every-move/file", NULL, test_ended_at_every_move);
  g_test_add_data_func ("/drafts/ended-at-every-move/folder", "exchanged", test_ended_at_every_move);
  g_test_add_data_func ("/drafts/ended-at-every-move/folder-in-place", "in place", test_ended_at_every_move);
  g_test_add_func ("/drafts/one-writer", test_one_writer);
  g_test_add_func ("/drafts/file-that-came-meanwhile", test_file_that_came_meanwhile);
  g_test_add_func ("/drafts/permissions-stay", test_permissions_stay);
  return g_test_run ();
}
