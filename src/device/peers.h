/* Copies between two cards. Behind an IOMMU they can be lost or damaged while CUDA reports success, so a pair
 * of cards copies directly only after conifer_device_connect () has seen a test pattern arrive. Any thread.
 */
#pragma once

#include "device/device.h"

/* Whether the cards have passed that test, copying to the first. A card needs none with itself. */
gboolean conifer_peers_are_trusted (const ConiferDevice *to, const ConiferDevice *from);

/* The test itself. */
gboolean conifer_peers_pattern_arrives (ConiferDevice *to, ConiferDevice *from);

/* A copy between two cards, through the host, after what the queue holds. Returns when it is done. */
gboolean conifer_peers_relay (ConiferDevice *self, ConiferDeviceQueue queue, const ConiferCopy *copy,
                              GError **error);
