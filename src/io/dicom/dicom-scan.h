#pragma once

#include "io/import/import.h"

/* If the views are DICOM images and no scanner's file speaks for them, records the distances and angles that
 * they give. */
void conifer_dicom_describe_scan (ConiferImport *import);
