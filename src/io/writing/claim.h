/* One name of a result, and the hidden folder ".NAME.partial" whose lock makes a process its only writer. */
#pragma once

#include "io/writing/atomic-file.h"

typedef struct {
  char *name;         /* as the user gave it */
  char *target;       /* with links followed */
  char *folder;       /* the hidden one */
  char *new_path;     /* in it: the part, while it is written */
  char *ready_path;   /* the part, once the whole result is written */
  char *earlier_path; /* what the part replaces, while it moves in */
  char *journal_path; /* there while a result whose main part this is moves in */
  int lock;           /* a descriptor, or -1 */

  GRegex *entries; /* of a folder: the names that belong to the result. NULL for a file */
  guint64 inode;   /* of the ready part */
  char *signed_path;
  ConiferAtomicFile *file;
} ConiferClaim;

/* Touches nothing. */
ConiferClaim *conifer_claim_new (const char *path);
/* Removes the hidden folder, if it is locked and holds no journal. */
void conifer_claim_free (ConiferClaim *claim);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferClaim, conifer_claim_free)

/* Fails if another writer holds the lock, unless it waits. A killed writer's files are still there. */
gboolean conifer_claim_lock (ConiferClaim *claim, gboolean wait, GError **error);
/* Leaves the hidden folder as it is. */
void conifer_claim_unlock (ConiferClaim *claim);
/* Removes all but the lock. */
void conifer_claim_empty (const ConiferClaim *claim);

/* The names in a folder, hidden ones too: those that belong to the result, or the others. */
GPtrArray *conifer_claim_list (const ConiferClaim *claim, const char *folder, gboolean belonging);
