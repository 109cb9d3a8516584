/* What lies beside a stack. Callable from any thread. */
#pragma once

#include <glib.h>

/* The names in a folder that may be the flats and darks of a stack, or say whose they are: those with a role
 * (image-role.h), and the stacks from whose names this one's goes on. Names that go on from another stack's,
 * as "bone_dark.tif" does from "bone.tif", are left out. The time does not grow with the number of other
 * stacks. */
GPtrArray *conifer_list_neighbours (const char *folder, const char *stack_name);
