/* What the readers of HDF5's layouts share. All are called with the library locked. */
#pragma once

#include "io/hdf5/hdf5-file.h"
#include "io/scanners/scanner.h"

/* Takes the frames that are listed as ints, or all. Flats and darks may be absent. */
gboolean conifer_hdf5_scan_take (ConiferImport *import, ConiferFrameKind kind, hid_t parent, const char *name,
                                 GArray *chosen, GError **error);
/* In degrees, or NULL. */
GArray *conifer_hdf5_scan_angles (ConiferImport *import, hid_t parent, const char *name);
/* NAN if it is missing or its unit is not known. */
double conifer_hdf5_scan_length_mm (hid_t parent, const char *path, const char *usual_unit);

/* Sets the paths of both groups, to be freed. */
gboolean conifer_nexus_find_detector (hid_t root, char **entry, char **detector);
gboolean conifer_nexus_read (ConiferImport *import, hid_t root, const char *entry_name,
                             const char *detector_name, GError **error);
