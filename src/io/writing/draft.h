/* A result on its way to the disk: files and folders that appear together, or not at all. Every writer goes
 * through here, so this is where an existing file is spared (authorship.h) and a second writer turned away.
 *
 * The first part added is the main one. Adding a part checks and claims its name, so add them all before
 * computing. One thread at a time. */
#pragma once

#include "io/writing/atomic-file.h"
#include "io/writing/authorship.h"

typedef struct ConiferDraft ConiferDraft;

/* Without `overwrite`, a file that Conifer did not write is a CONIFER_ERROR_FOREIGN_FILE. */
ConiferDraft *conifer_draft_new (gboolean overwrite);
/* Discards what has not been committed. */
void conifer_draft_free (ConiferDraft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferDraft, conifer_draft_free)

/* The draft owns the file, and closes it. A part other than the main one that is left empty only takes an
 * earlier file away. `signed_path` is NULL, or for data that cannot be signed, the file that speaks for it.
 */
ConiferAtomicFile *conifer_draft_add_file (ConiferDraft *draft, const char *path, const char *signed_path,
                                           GError **error);
/* Returns the hidden folder to fill, which the draft owns. In an existing folder, all entries whose whole
 * name matches the regular expression go, and the others stay. A subfolder among them needs `signed_path`. */
const char *conifer_draft_add_folder (ConiferDraft *draft, const char *path, const char *name_pattern,
                                      const char *signed_path, GError **error);

/* Whether a further part of that name would replace something, and be allowed to without `overwrite`. */
gboolean conifer_draft_finds_ours (const ConiferDraft *draft, const char *path);

/* Each part keeps the permissions of what it replaces. */
gboolean conifer_draft_commit (ConiferDraft *draft, GError **error);

/* Both for a result of one file. The check leaves nothing behind. A negative length means up to the NUL. */
gboolean conifer_draft_check (const char *path, gboolean overwrite, GError **error);
gboolean conifer_draft_save (const char *path, const void *bytes, gssize n_bytes, gboolean overwrite,
                             GError **error);

/* Before reading a result: finishes the commit that a killed process left half done, if there is one. */
gboolean conifer_draft_recover (const char *path, GError **error);
