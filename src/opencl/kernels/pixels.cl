/* Sampling, correcting, and what surrounds the Fourier transforms. Filters are real and even, so a second
 * forward transform serves as the inverse if the spectrum is conjugated before it, and the signal after. */
#include "common.cl"
#include "device/correction.h"
#include "device/sample.h"

DECLARE_WORDS (ConiferCorrection)
DECLARE_WORDS (ConiferPhaseRetrieval)
DECLARE_WORDS (ConiferClFilter)

DECLARE_WORDS (ConiferSampleCall)

KERNEL sample_block (ConiferSampleCallWords words, Buffer input, Buffer output) {
  ConiferSampleCall call = unpack_ConiferSampleCall (words);
  BIND (call.input.data, input);
  BIND (call.output.data, output);
  FOR_EACH_IN_BLOCK (call.output) {
    int3 factor = vload3 (0, call.factor),
         first = vload3 (0, call.first) + (int3) (column, row, plane) * factor;
    int3 count = min (factor, vload3 (0, call.end) - first);
    float sum = 0;
    for (int z = first.z; z < first.z + count.z; z++)
      for (int y = first.y; y < first.y + count.y; y++)
        for (int x = first.x; x < first.x + count.x; x++)
          sum += LOAD (call.input, conifer_block_offset (&call.input, x, y, z));
    /* A quotient may be a little off even where it is by one. */
    float elements = (float) count.x * count.y * count.z;
    STORE (call.output, conifer_block_offset (&call.output, column, row, plane),
           elements > 1 ? sum / elements : sum);
  }
}

#define CORRECTION_ARGUMENTS                                                                                 \
  ConiferCorrectionWords words, Buffer frames, Buffer exposures, Buffer dark, Buffer flats, Buffer rings,    \
      Buffer output, Buffer repaired

CONIFER_PORTABLE ConiferCorrection bind_correction (CORRECTION_ARGUMENTS) {
  ConiferCorrection call = unpack_ConiferCorrection (words);
  BIND (call.frames, frames);
  BIND (call.exposures, exposures);
  BIND_UNLESS_NULL (call.dark, dark);
  BIND_UNLESS_NULL (call.flats, flats);
  BIND_UNLESS_NULL (call.rings, rings);
  BIND (call.output.data, output);
  BIND (call.repaired, repaired);
  return call;
}

KERNEL normalise_frames (CORRECTION_ARGUMENTS) {
  ConiferCorrection call = bind_correction (words, frames, exposures, dark, flats, rings, output, repaired);
  FOR_EACH_ELEMENT (call.stored_columns, call.stored_rows, call.output.planes) {
    conifer_correction_normalise (&call, plane, (size_t) row * call.stored_columns + column);
  }
}

KERNEL finish_frames (CORRECTION_ARGUMENTS) {
  ConiferCorrection call = bind_correction (words, frames, exposures, dark, flats, rings, output, repaired);
  FOR_EACH_IN_BLOCK (call.output) {
    uint count = conifer_correction_finish (&call, column, row, plane);
    if (count > 0)
      atomic_add (call.repaired + (size_t) plane * call.output.rows + row, count);
  }
}

CONIFER_PORTABLE float2 conjugate (float2 value) {
  return (float2) (value.x, -value.y);
}

KERNEL load_phase (ConiferPhaseRetrievalWords words, __global float2 *images, Buffer input) {
  ConiferPhaseRetrieval call = unpack_ConiferPhaseRetrieval (words);
  BIND (call.input.data, input);
  FOR_EACH_ELEMENT (call.padded_columns, call.padded_rows, call.output.planes) {
    images[(size_t) line * call.padded_columns + column] =
        (float2) (conifer_phase_load (&call, column, row, plane), 0);
  }
}

KERNEL filter_phase (ConiferPhaseRetrievalWords words, __global float2 *spectra) {
  ConiferPhaseRetrieval call = unpack_ConiferPhaseRetrieval (words);
  FOR_EACH_ELEMENT (call.padded_columns, call.padded_rows, call.output.planes) {
    __global float2 *value = spectra + (size_t) line * call.padded_columns + column;
    *value = conjugate (*value) * conifer_phase_gain (&call, min (column, call.padded_columns - column), row);
  }
}

KERNEL store_phase (ConiferPhaseRetrievalWords words, __global const float2 *images, Buffer output) {
  ConiferPhaseRetrieval call = unpack_ConiferPhaseRetrieval (words);
  BIND (call.output.data, output);
  FOR_EACH_IN_BLOCK (call.output) {
    size_t offset =
        plane * conifer_phase_padded_pixels (&call) + conifer_phase_padded_offset (&call, column, row);
    conifer_phase_store (&call, images[offset].x, column, row, plane);
  }
}

/* Lines beyond the block's are zeros. */
CONIFER_PORTABLE float load_weighted (const ConiferFilterCall *call, uint line, int column) {
  int row = line % call->input.rows, plane = line / call->input.rows;
  if (plane >= call->input.planes)
    return 0;
  float value = LOAD (call->input, conifer_block_offset (&call->input, column, row, plane));
  if (!call->filter.views)
    return value;
  ConiferRayWeights view = call->filter.views[plane];
  return value * conifer_ray_weight (&view, column, call->input.first_row + row);
}

KERNEL pad_rows (ConiferClFilterWords words, __global float *signals, Buffer input, Buffer views) {
  ConiferClFilter batch = unpack_ConiferClFilter (words);
  BIND (batch.call.input.data, input);
  BIND_UNLESS_NULL (batch.call.filter.views, views);
  const ConiferRowFilter filter = batch.call.filter;
  FOR_EACH_ELEMENT (2 * filter.length, batch.pairs, 1) {
    float factor;
    int source =
        conifer_filter_source (column / 2, batch.call.input.width, filter.length, filter.taper, &factor);
    signals[(size_t) row * 2 * filter.length + column] =
        factor == 0 ? 0
                    : factor * load_weighted (&batch.call, batch.first_line + 2 * row + column % 2, source);
  }
}

KERNEL filter_rows (ConiferClFilterWords words, __global float2 *spectra, __global const float *response) {
  const ConiferClFilter batch = unpack_ConiferClFilter (words);
  const int length = batch.call.filter.length;
  FOR_EACH_ELEMENT (length, batch.pairs, 1) {
    __global float2 *value = spectra + (size_t) row * length + column;
    *value = conjugate (*value) * (response[min (column, length - column)] / length);
  }
}

KERNEL crop_rows (ConiferClFilterWords words, __global const float2 *signals, Buffer buffer) {
  const ConiferClFilter batch = unpack_ConiferClFilter (words);
  const ConiferRowFilter filter = batch.call.filter;
  ConiferBlock output = batch.call.output;
  BIND (output.data, buffer);
  FOR_EACH_ELEMENT (output.width, 2 * batch.pairs, 1) {
    int position = column - filter.before + (column < filter.before ? filter.length : 0);
    float2 both = conjugate (signals[(size_t) (row / 2) * filter.length + position]);
    uint to = batch.first_line + row;
    if (to / output.rows < output.planes)
      STORE (output, conifer_block_offset (&output, column, to % output.rows, to / output.rows),
             row % 2 ? both.y : both.x);
  }
}
