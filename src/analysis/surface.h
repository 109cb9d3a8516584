/* The material's surface as a closed mesh that faces outward, in mm in the sample's space. Any thread. */
#pragma once

#include "analysis/field.h"
#include "base/monitor.h"
#include "io/writing/destination.h"

/* Binary PLY if the path ends in ".ply", else binary STL. The mesh goes straight to the file, so this takes a
 * bit of memory for each voxel, however many triangles there are. */
gboolean conifer_surface_save (const ConiferField *field, double threshold, ConiferDestination destination,
                               const ConiferMonitor *monitor, GError **error);
