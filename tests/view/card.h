/* Previews in the first card's memory, as a run leaves them. */
#pragma once

#include "volume/snapshot.h"

gboolean test_has_card (void);
/* Copies slices of a host preview to the card. */
ConiferInteropSlab test_slab_new (const ConiferPreview *preview, int first_slice, int slices);
void test_slab_free (ConiferInteropSlab slab);
