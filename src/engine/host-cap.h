/* How a cap on the process's memory is divided between the program and its data. */
#pragma once

#include <glib.h>

/* Below this a cap is too small for the program, and is taken to be meant for the data alone. */
size_t conifer_host_least_cap (gboolean with_card);

/* Each undoes the other, and neither falls as its argument grows. */
size_t conifer_host_data_in_cap (size_t cap_bytes, gboolean with_card);
size_t conifer_host_cap_for_data (size_t data_bytes, gboolean with_card);
