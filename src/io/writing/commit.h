/* Moves the finished parts of a result to their names. Both take locked claims, the main one first. */
#pragma once

#include "io/writing/claim.h"

gboolean conifer_commit_parts (GPtrArray *claims, GError **error);
/* Finishes what the claim's journal lists, if a killed process left one. */
gboolean conifer_commit_resume (ConiferClaim *main_claim, GError **error);
