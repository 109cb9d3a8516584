/* Sampling and correcting, which take each element on its own. */
#include "opencl/launch.h"

gboolean conifer_cl_sample (ConiferDevice *device, const ConiferSampleCall *call, GError **error) {
  const ConiferBlock *output = &call->output;
  conifer_cl_launch (device->state, &(ConiferClLaunch){ "pixels.cl", "sample_block", CONIFER_CL_CALL (call),
                                                        .buffers = { call->input.data, output->data },
                                                        .groups = { conifer_cl_groups_for (
                                                            output->width, output->rows, output->planes) } });
  return conifer_cl_conclude (device->state, error);
}

gboolean conifer_cl_correct (ConiferDevice *device, const ConiferCorrection *call, GError **error) {
  const ConiferBlock *output = &call->output;
  ConiferClLaunch launch = {
    "pixels.cl",
    "normalise_frames",
    CONIFER_CL_CALL (call),
    .buffers = { call->frames, call->exposures, call->dark, call->flats, call->rings, output->data,
                 call->repaired },
    .groups = { conifer_cl_groups_for (call->stored_columns, call->stored_rows, output->planes) },
  };
  conifer_cl_launch (device->state, &launch);
  launch.kernel = "finish_frames";
  launch.groups[0] = conifer_cl_groups_for (output->width, output->rows, output->planes);
  conifer_cl_launch (device->state, &launch);
  return conifer_cl_conclude (device->state, error);
}
