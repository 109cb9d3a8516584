#include "engine/host-cap.h"

enum {
  PROGRAM_BYTES = 48 << 20, /* with its libraries and its threads */
  DRIVER_BYTES = 192 << 20, /* NVIDIA's, with cuFFT and the kernels */
  LEAST_DATA_BYTES = 16 << 20,
};

static size_t program_bytes (gboolean with_card) {
  return PROGRAM_BYTES + (with_card ? DRIVER_BYTES : 0);
}

size_t conifer_host_least_cap (gboolean with_card) {
  return program_bytes (with_card) + LEAST_DATA_BYTES;
}

size_t conifer_host_data_in_cap (size_t cap_bytes, gboolean with_card) {
  return cap_bytes >= conifer_host_least_cap (with_card) ? cap_bytes - program_bytes (with_card)
                                                         : MIN (cap_bytes - cap_bytes / 4, LEAST_DATA_BYTES);
}

size_t conifer_host_cap_for_data (size_t data_bytes, gboolean with_card) {
  return data_bytes > LEAST_DATA_BYTES ? data_bytes + program_bytes (with_card)
                                       : data_bytes + data_bytes / 3 + 1;
}
