/* No system call changes two names at once. So the earlier companions (a project, a header) leave first, the
 * main part changes in one step, and the new companions follow: parts of two results never stand together. A
 * journal lists the parts before any moves, and every step can be repeated, so whoever next opens the name
 * finishes the work of a process that was killed. */
#include "io/writing/commit.h"

#include "io/file-error.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* For each part: its path, the pattern of a folder's entries, and the inode that it has. */
#define JOURNAL_TYPE "a(ayayt)"

static gboolean exists (const char *path) {
  return faccessat (AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

static gboolean move_entries (const ConiferClaim *claim, const char *from, const char *to) {
  g_autoptr (GPtrArray) names = conifer_claim_list (claim, from, TRUE);
  for (guint i = 0; i < names->len; i++) {
    g_autofree char *source = g_build_filename (from, names->pdata[i], NULL);
    g_autofree char *target = g_build_filename (to, names->pdata[i], NULL);
    if (rename (source, target) != 0)
      return FALSE;
  }
  return TRUE;
}

static gboolean is_current_folder (const char *path) {
  g_autofree char *current = realpath (".", NULL);
  return g_strcmp0 (current, path) == 0;
}

/* The user's own files get a second name in the new folder, so that they are never out of sight. */
static gboolean exchange_folders (const ConiferClaim *claim) {
  if (is_current_folder (claim->target) || exists (claim->earlier_path))
    return FALSE;
  g_autoptr (GPtrArray) others = conifer_claim_list (claim, claim->target, FALSE);
  for (guint i = 0; i < others->len; i++) {
    g_autofree char *source = g_build_filename (claim->target, others->pdata[i], NULL);
    g_autofree char *twin = g_build_filename (claim->ready_path, others->pdata[i], NULL);
    unlink (twin);
    if (link (source, twin) != 0)
      return FALSE;
  }
  return renameat2 (AT_FDCWD, claim->ready_path, AT_FDCWD, claim->target, RENAME_EXCHANGE) == 0;
}

/* Whatever another program put into the earlier folder at the last moment. */
static gboolean rescue_others (const ConiferClaim *claim) {
  g_autoptr (GPtrArray) others = conifer_claim_list (claim, claim->ready_path, FALSE);
  for (guint i = 0; i < others->len; i++) {
    g_autofree char *source = g_build_filename (claim->ready_path, others->pdata[i], NULL);
    g_autofree char *target = g_build_filename (claim->target, others->pdata[i], NULL);
    if (!exists (target) && rename (source, target) != 0)
      return FALSE;
  }
  return TRUE;
}

/* Where a folder cannot be exchanged, all the earlier entries leave before the first new one comes. The ready
 * part takes back its first name to record that they have left. */
static gboolean replace_entries (const ConiferClaim *claim) {
  if (exists (claim->ready_path)
      && ((mkdir (claim->earlier_path, 0700) != 0 && errno != EEXIST)
          || !move_entries (claim, claim->target, claim->earlier_path)
          || rename (claim->ready_path, claim->new_path) != 0))
    return FALSE;
  return move_entries (claim, claim->new_path, claim->target);
}

static gboolean move_in (const ConiferClaim *claim, gboolean is_main) {
  struct stat ready, present;
  gboolean is_pending = lstat (claim->ready_path, &ready) == 0;
  if (claim->entries == NULL || stat (claim->target, &present) != 0)
    return !is_pending || (!is_main && ready.st_size == 0) || rename (claim->ready_path, claim->target) == 0;
  if (present.st_ino == claim->inode || (is_pending && exchange_folders (claim)))
    return rescue_others (claim);
  return replace_entries (claim);
}

static gboolean set_aside (const ConiferClaim *claim) {
  return claim->entries != NULL || !exists (claim->ready_path)
         || rename (claim->target, claim->earlier_path) == 0 || errno == ENOENT;
}

static void put_back (const ConiferClaim *claim) {
  if (claim->entries != NULL)
    move_entries (claim, claim->earlier_path, claim->target);
  else
    (void) rename (claim->earlier_path, claim->target);
}

static gboolean is_waiting (const ConiferClaim *claim) {
  struct stat ready;
  return lstat (claim->ready_path, &ready) == 0 && ready.st_ino == claim->inode;
}

static gboolean carry_out (GPtrArray *claims, GError **error) {
  const ConiferClaim *main_claim = claims->pdata[0], *failed = NULL;
  /* Freeing a large file takes long, and must not come between two of the moves. */
  int earlier = open (main_claim->target, O_PATH | O_CLOEXEC);
  for (guint i = 1; i < claims->len && failed == NULL; i++)
    failed = set_aside (claims->pdata[i]) ? NULL : claims->pdata[i];
  for (guint i = 0; i < claims->len && failed == NULL; i++)
    failed = move_in (claims->pdata[i], i == 0) ? NULL : claims->pdata[i];
  if (failed != NULL)
    conifer_fail_writing (error, failed->name);
  gboolean can_undo = failed != NULL && is_waiting (main_claim);
  for (guint i = 0; can_undo && i < claims->len; i++)
    put_back (claims->pdata[i]);
  if (failed == NULL || can_undo)
    unlink (main_claim->journal_path);
  if (earlier >= 0)
    close (earlier);
  return failed == NULL;
}

static gboolean write_journal (GPtrArray *claims) {
  const ConiferClaim *main_claim = claims->pdata[0];
  g_autofree char *main_parent = g_path_get_dirname (main_claim->target);
  GVariantBuilder parts = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE (JOURNAL_TYPE));
  for (guint i = 0; i < claims->len; i++) {
    const ConiferClaim *claim = claims->pdata[i];
    /* By name alone where possible, as the folder may move before the journal is read. */
    g_autofree char *parent = g_path_get_dirname (claim->target), *name = g_path_get_basename (claim->target);
    g_variant_builder_add (&parts, "(^ay^ayt)", g_str_equal (parent, main_parent) ? name : claim->target,
                           claim->entries != NULL ? g_regex_get_pattern (claim->entries) : "", claim->inode);
  }
  g_autoptr (GVariant) journal = g_variant_ref_sink (g_variant_builder_end (&parts));
  return g_file_set_contents_full (
      main_claim->journal_path, g_variant_get_data (journal), (gssize) g_variant_get_size (journal),
      G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0666, NULL);
}

gboolean conifer_commit_parts (GPtrArray *claims, GError **error) {
  const ConiferClaim *main_claim = claims->pdata[0];
  for (guint i = 0; i < claims->len; i++) {
    ConiferClaim *claim = claims->pdata[i];
    struct stat status;
    if (lstat (claim->new_path, &status) != 0 || rename (claim->new_path, claim->ready_path) != 0)
      return conifer_fail_writing (error, claim->name);
    claim->inode = status.st_ino;
  }
  gboolean is_one_step = claims->len == 1 && main_claim->entries == NULL;
  if (!is_one_step && !write_journal (claims))
    return conifer_fail_writing (error, main_claim->name);
  return carry_out (claims, error);
}

gboolean conifer_commit_resume (ConiferClaim *main_claim, GError **error) {
  char *bytes = NULL;
  gsize n_bytes = 0;
  if (!g_file_get_contents (main_claim->journal_path, &bytes, &n_bytes, NULL))
    return TRUE;
  g_autoptr (GVariant) journal = g_variant_ref_sink (
      g_variant_new_from_data (G_VARIANT_TYPE (JOURNAL_TYPE), bytes, n_bytes, FALSE, g_free, bytes));
  g_autofree char *parent = g_path_get_dirname (main_claim->target);
  g_autoptr (GPtrArray) companions = g_ptr_array_new_with_free_func ((GDestroyNotify) conifer_claim_free);
  g_autoptr (GPtrArray) claims = g_ptr_array_new ();
  g_ptr_array_add (claims, main_claim);
  for (gsize i = 0; i < g_variant_n_children (journal); i++) {
    const char *name = NULL, *pattern = NULL;
    guint64 inode = 0;
    g_variant_get_child (journal, i, "(^&ay^&ayt)", &name, &pattern, &inode);
    g_autofree char *path = g_canonicalize_filename (name, parent);
    ConiferClaim *claim = i == 0 ? main_claim : conifer_claim_new (path);
    claim->inode = inode;
    claim->entries = *pattern != '\0' ? g_regex_new (pattern, G_REGEX_RAW, 0, NULL) : NULL;
    if (i > 0)
      g_ptr_array_add (companions, claim);
    /* Another run may have taken a companion's name since. */
    if (i > 0 && exists (claim->ready_path) && conifer_claim_lock (claim, FALSE, NULL))
      g_ptr_array_add (claims, claim);
  }
  gboolean done = carry_out (claims, error);
  g_clear_pointer (&main_claim->entries, g_regex_unref);
  return done;
}
