/* Private to this folder. */
#pragma once

#include "device/correction.h"

/* As conifer_cpu_correct () to within rounding, but several times quicker on pixels that need no mending. It
 * counts no repairs. */
void conifer_correct_quickly (const ConiferCorrection *call);
