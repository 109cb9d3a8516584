/* How a project knows its scan again: by the contents of its files, never by their names, times or places.
 *
 * A print is a list of "PART=TEXT", for g_strfreev () and the g_environ functions. The texts are stored in
 * projects, so their arithmetic never changes. Any thread. */
#pragma once

#include "io/scan.h"
#include "settings/settings.h"

/* Reads at most about 64 MiB of each kind of file, or 12 KiB a file if that is more. */
GStrv conifer_scan_print_new (const ConiferScan *scan);
/* A copy, with a part for each list of angles, shifts or vectors that the settings name. */
GStrv conifer_scan_print_with_lists (GStrv print, const ConiferSettings *settings);
/* A translated list of the differences, to be freed, or NULL. Only parts that both have are compared. */
char *conifer_scan_print_compare (GStrv then, GStrv now, const ConiferScan *scan);

/* Takes the print over, and returns it without the parts that may rightly differ once the key has another
 * value. */
GStrv conifer_scan_print_without (GStrv print, ConiferKey key);
