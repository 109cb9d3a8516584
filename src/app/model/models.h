/* The models of one window, which owns them and outlives its panels. */
#pragma once

#include "app/model/pins.h"
#include "app/model/scan-queue.h"

typedef struct {
  ConiferDocument *document;
  ConiferReconstruction *reconstruction;
  ConiferPins *pins;
  ConiferScanQueue *queue;
} ConiferModels;
