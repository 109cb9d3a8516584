/* A transfer function that shows the inside of a sample. Any thread. */
#pragma once

#include "view/histogram.h"
#include "view/transfer.h"

/* Air is clear, the lightest material is glass, and whatever is denser than that is solid. */
ConiferTransfer conifer_transfer_choose (const ConiferHistogram *histogram, ConiferLevels grey);
