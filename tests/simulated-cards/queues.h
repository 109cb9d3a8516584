/* A card's queues at their laziest: nothing runs until something waits for it, and then only what the fences
 * demand. A missing fence, or a buffer reused too soon, so gives a wrong result every time. Any thread. */
#pragma once

#include "device/device.h"

typedef struct TestQueues TestQueues;
typedef gboolean (*TestJobFunc) (void *data, GError **error);

TestQueues *test_queues_new (void);
void test_queues_free (TestQueues *self);

/* Takes the data, which is freed with g_free (). */
void test_queues_add (TestQueues *self, ConiferDeviceQueue queue, TestJobFunc run, void *data);
ConiferFence test_queues_mark (TestQueues *self, ConiferDeviceQueue queue);
void test_queues_hold (TestQueues *self, ConiferDeviceQueue queue, ConiferFence until);

/* As on a card, a job's error stays, and is given by every later wait. */
gboolean test_queues_wait (TestQueues *self, ConiferFence fence, GError **error);
gboolean test_queues_finish (TestQueues *self, GError **error);
