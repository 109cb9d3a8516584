/* The models of one window, which owns them and outlives its panels. */
#pragma once

#include "app/model/keeper.h"
#include "app/model/scan-queue.h"

typedef struct {
  ConiferDocument *document;
  ConiferReconstruction *reconstruction;
  ConiferPins *pins;
  ConiferKeeper *keeper;
  ConiferScanQueue *queue;
} ConiferModels;
