/* For when the process must end and nobody can be asked. Main thread only. */
#pragma once

#include "app/model/models.h"

/* Writes each unsaved volume that took work or was pinned, with the measurements, under a new name beside the
 * scan or else in the user's state folder, and lists it among the recent files. Blocks without turning the
 * main loop, because the display may have gone. */
void conifer_rescue_volumes (const ConiferModels *models, const ConiferWorksheet *sheet);
