#include "io/writing/draft.h"

#include "io/file-error.h"
#include "io/writing/commit.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <sys/stat.h>
#include <unistd.h>

struct ConiferDraft {
  gboolean overwrite;
  GPtrArray *claims;
  char *earlier_main_file; /* of the result that this one replaces, or NULL */
};

ConiferDraft *conifer_draft_new (gboolean overwrite) {
  ConiferDraft draft = { overwrite, g_ptr_array_new_with_free_func ((GDestroyNotify) conifer_claim_free) };
  return g_memdup2 (&draft, sizeof draft);
}

void conifer_draft_free (ConiferDraft *draft) {
  if (draft == NULL)
    return;
  g_ptr_array_unref (draft->claims);
  g_free (draft->earlier_main_file);
  g_free (draft);
}

static gboolean check_entry (const ConiferDraft *draft, const ConiferClaim *claim, const char *path,
                             GError **error) {
  /* Renaming would ignore the protection that the owner has asked for. */
  if (access (path, W_OK) != 0 && errno != ENOENT)
    return conifer_fail_writing (error, path);
  return draft->overwrite || (claim->signed_path != NULL && conifer_wrote (claim->signed_path))
         || conifer_may_replace (path, draft->earlier_main_file) || conifer_fail_foreign (error, path);
}

static void note_earlier_main_file (ConiferDraft *draft, const char *path) {
  if (draft->earlier_main_file == NULL && conifer_wrote (path))
    draft->earlier_main_file = g_strdup (path);
}

static gboolean check_folder (ConiferDraft *draft, const ConiferClaim *claim, GError **error) {
  g_autoptr (GPtrArray) paths = conifer_claim_list (claim, claim->target, TRUE);
  for (guint i = 0; i < paths->len; i++) {
    g_autofree char *name = paths->pdata[i];
    paths->pdata[i] = g_build_filename (claim->name, name, NULL);
    note_earlier_main_file (draft, paths->pdata[i]);
  }
  for (guint i = 0; i < paths->len; i++)
    if (!check_entry (draft, claim, paths->pdata[i], error))
      return FALSE;
  return TRUE;
}

static gboolean check_target (ConiferDraft *draft, const ConiferClaim *claim, GError **error) {
  struct stat status;
  if (stat (claim->target, &status) != 0)
    return errno == ENOENT || conifer_fail_writing (error, claim->name);
  if (claim->entries != NULL && !S_ISDIR (status.st_mode))
    return conifer_fail_output (error, claim->name, _ ("exists and is not a folder"));
  if (claim->entries != NULL)
    return access (claim->target, R_OK | W_OK) == 0 ? check_folder (draft, claim, error)
                                                    : conifer_fail_writing (error, claim->name);
  if (!S_ISREG (status.st_mode))
    return conifer_fail_output (error, claim->name, _ ("exists and is not a regular file"));
  if (draft->claims->len == 0)
    note_earlier_main_file (draft, claim->target);
  return check_entry (draft, claim, claim->name, error);
}

gboolean conifer_draft_finds_ours (const ConiferDraft *draft, const char *path) {
  return conifer_may_replace (path, draft->earlier_main_file);
}

static ConiferClaim *add_claim (ConiferDraft *draft, const char *path, const char *name_pattern,
                                const char *signed_path, GError **error) {
  g_autoptr (ConiferClaim) claim = conifer_claim_new (path);
  /* A device or a pipe is refused for what it is, and not for the folder that it lies in. */
  if (g_file_test (path, G_FILE_TEST_EXISTS) && name_pattern == NULL
      && !g_file_test (path, G_FILE_TEST_IS_REGULAR) && !check_target (draft, claim, error))
    return NULL;
  if (!conifer_claim_lock (claim, FALSE, error) || !conifer_commit_resume (claim, error))
    return NULL;
  conifer_claim_empty (claim);
  g_autofree char *whole = name_pattern != NULL ? g_strdup_printf ("^(?:%s)\\z", name_pattern) : NULL;
  claim->entries = whole != NULL ? g_regex_new (whole, G_REGEX_RAW, 0, NULL) : NULL;
  claim->signed_path = g_strdup (signed_path);
  if (!check_target (draft, claim, error))
    return NULL;
  g_ptr_array_add (draft->claims, claim);
  return g_steal_pointer (&claim);
}

/* The owner too, where that is allowed; else the group. Returns whether there was a model. */
static gboolean copy_permissions (const char *model, const char *path) {
  struct stat wanted, status;
  if (model == NULL || stat (model, &wanted) != 0 || stat (path, &status) != 0
      || S_ISDIR (wanted.st_mode) != S_ISDIR (status.st_mode))
    return FALSE;
  if (chown (path, wanted.st_uid, wanted.st_gid) != 0 && chown (path, (uid_t) -1, wanted.st_gid) != 0)
    wanted.st_mode &= ~(mode_t) S_ISGID;
  chmod (path, wanted.st_mode & (S_ISDIR (wanted.st_mode) ? 07777 : 0777));
  return TRUE;
}

ConiferAtomicFile *conifer_draft_add_file (ConiferDraft *draft, const char *path, const char *signed_path,
                                           GError **error) {
  if (path[0] == '\0' || g_str_has_suffix (path, "/")) {
    conifer_fail_output (error, path, _ ("is not the name of a file"));
    return NULL;
  }
  ConiferClaim *claim = add_claim (draft, path, NULL, signed_path, error);
  if (claim == NULL)
    return NULL;
  claim->file = conifer_atomic_file_new (claim->new_path, path, error);
  copy_permissions (claim->target, claim->new_path); /* now, so that private data is never open to others */
  return claim->file;
}

const char *conifer_draft_add_folder (ConiferDraft *draft, const char *path, const char *name_pattern,
                                      const char *signed_path, GError **error) {
  const ConiferClaim *claim = add_claim (draft, path, name_pattern, signed_path, error);
  if (claim == NULL)
    return NULL;
  if (mkdir (claim->new_path, 0777) != 0) {
    conifer_fail_writing (error, path);
    return NULL;
  }
  copy_permissions (claim->target, claim->new_path);
  return claim->new_path;
}

static void copy_permissions_of_entries (const ConiferDraft *draft, const ConiferClaim *claim) {
  g_autoptr (GPtrArray) names = conifer_claim_list (claim, claim->new_path, TRUE);
  for (guint i = 0; i < names->len; i++) {
    g_autofree char *earlier = g_build_filename (claim->target, names->pdata[i], NULL);
    g_autofree char *path = g_build_filename (claim->new_path, names->pdata[i], NULL);
    if (!copy_permissions (earlier, path))
      copy_permissions (draft->earlier_main_file, path);
  }
}

static gboolean reach_the_disk (const ConiferClaim *claim) {
  int descriptor = open (claim->new_path, O_RDONLY | O_CLOEXEC);
  gboolean reached =
      descriptor >= 0 && ((claim->entries != NULL ? syncfs : fsync) (descriptor) == 0 || errno == EINVAL);
  if (descriptor >= 0)
    close (descriptor);
  return reached;
}

static gboolean finish_part (ConiferDraft *draft, const ConiferClaim *claim, GError **error) {
  /* Checked again, as a file may have been put there while the result was computed. */
  if ((claim->file != NULL && !conifer_atomic_file_close (claim->file, error))
      || !check_target (draft, claim, error))
    return FALSE;
  gboolean replaces = copy_permissions (claim->target, claim->new_path);
  if (claim->entries != NULL) {
    replaces = replaces && (draft->earlier_main_file != NULL || draft->overwrite);
    copy_permissions_of_entries (draft, claim);
  }
  /* Waiting for the disk can take longer than a reconstruction, so it is done only where a power cut could
   * lose an earlier result. */
  return !replaces || reach_the_disk (claim) || conifer_fail_writing (error, claim->name);
}

gboolean conifer_draft_commit (ConiferDraft *draft, GError **error) {
  g_return_val_if_fail (draft->claims->len > 0, FALSE);
  for (guint i = 0; i < draft->claims->len; i++)
    if (!finish_part (draft, draft->claims->pdata[i], error))
      return FALSE;
  gboolean done = conifer_commit_parts (draft->claims, error);
  /* Parts that a journal still lists stay for whoever finishes it. */
  const ConiferClaim *main_claim = draft->claims->pdata[0];
  for (guint i = 1; i < draft->claims->len && g_file_test (main_claim->journal_path, G_FILE_TEST_EXISTS); i++)
    conifer_claim_unlock (draft->claims->pdata[i]);
  g_ptr_array_set_size (draft->claims, 0);
  return done;
}

gboolean conifer_draft_check (const char *path, gboolean overwrite, GError **error) {
  g_autoptr (ConiferDraft) draft = conifer_draft_new (overwrite);
  ConiferAtomicFile *file = conifer_draft_add_file (draft, path, NULL, error);
  return file != NULL && conifer_atomic_file_write_at (file, 0, "", 1, error);
}

gboolean conifer_draft_save (const char *path, const void *bytes, gssize n_bytes, gboolean overwrite,
                             GError **error) {
  g_autoptr (ConiferDraft) draft = conifer_draft_new (overwrite);
  ConiferAtomicFile *file = conifer_draft_add_file (draft, path, NULL, error);
  return file != NULL
         && conifer_atomic_file_write_at (file, 0, bytes, n_bytes < 0 ? strlen (bytes) : (size_t) n_bytes,
                                          error)
         && conifer_draft_commit (draft, error);
}

gboolean conifer_draft_recover (const char *path, GError **error) {
  g_autoptr (ConiferClaim) claim = conifer_claim_new (path);
  return !g_file_test (claim->journal_path, G_FILE_TEST_EXISTS)
         || (conifer_claim_lock (claim, TRUE, NULL) && conifer_commit_resume (claim, NULL))
         || conifer_fail_input (error, path,
                                _ ("the run that wrote it was ended before it was whole; write it again"));
}
