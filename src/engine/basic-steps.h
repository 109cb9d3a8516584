/* The steps that the engine itself runs on blocks, as basic-steps.c defines them. */
#pragma once

#include "engine/step.h"

CONIFER_DECLARE_STEP (fill, (y), float value);
CONIFER_DECLARE_STEP (copy, (y, x), float gain);
CONIFER_DECLARE_STEP (add, (y, x), float gain);
CONIFER_DECLARE_STEP (scale, (y), float factor);
CONIFER_DECLARE_STEP (scale_rows, (y, factor), );
