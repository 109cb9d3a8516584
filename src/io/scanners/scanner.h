/* The scanners' formats. To add one, write a file that defines a ConiferScanner and list it in scanner.c. */
#pragma once

#include "io/import/import.h"

typedef struct {
  const char *name;
  const char *endings[7]; /* of its file's name, in any case */
  /* Words of which the file must hold one, in lower case, where the ending is too common to tell. */
  const char *signatures[3];
  /* Endings of the files that go with it. Opening one of them opens the scanner's file. */
  const char *companions[6];
  gboolean holds_images; /* so that it does not speak for a folder of TIFFs */
  gboolean any_will_do;  /* several of its files in a folder describe one scan */
  gboolean (*read) (ConiferImport *import, GError **error);
} ConiferScanner;

extern const ConiferScanner conifer_nikon, conifer_bruker, conifer_waygate, conifer_rx_solutions,
    conifer_flexray_geom, conifer_flexray, conifer_rtk, conifer_helsinki, conifer_zeiss, conifer_hdf5;

/* The name that the file gives its images or their folder, or else its own, to be freed. Letters that were
 * not UTF-8 are taken from the names in its folder, or in the subfolder if that is there. */
char *conifer_scanner_name_on_disk (const ConiferImport *import, const char *subfolder, const char *stated);

/* Finds the scanner's file that the input is, goes with, or (as a folder) holds. Leaves the outputs alone if
 * there is none, and fails if there are several to choose from. */
gboolean conifer_scanner_find (const char *input, const ConiferScanner **scanner, char **path,
                               GError **error);
