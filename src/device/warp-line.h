/* One line of the warp between a sheet and the detector, in either direction, on any device.
 *
 * Each element of the input carries a parabola, with that element's mean and with edge values filtered from
 * its neighbours. Each element of the output averages those parabolas over its own footprint. So a constant
 * and a total both survive exactly at any ratio of the pitches, which a stretched interpolation kernel only
 * approximates, and the work is one march along the line. */
#pragma once

#include "device/projector-direction.h"
#include "geometry/sheet.h"

#include <stddef.h>

/* The edge filter. At equal pitches these make the kernel as sharp as Lanczos-3. */
#define CONIFER_EDGE_FAR (-0.18f)
#define CONIFER_EDGE_NEAR (0.5f - CONIFER_EDGE_FAR)

/* Elements first to last of a line. The input repeats its end values for `before` and `after` more. */
typedef struct {
  CONIFER_GLOBAL const void *data; /* at element `first` */
  ptrdiff_t stride;
  int first, last, before, after;
  bool is_half; /* on a GPU only */
} ConiferLineInput;

typedef struct {
  CONIFER_LOCAL float *data; /* at element `first` */
  int stride, first, last;
} ConiferLineOutput;

/* Reads an input in order, from any index. Outside it reads zeros. */
typedef struct {
  CONIFER_GLOBAL const char *element; /* the nearest to the index */
  ptrdiff_t stride_bytes;
  int index; /* from the input's first */
  unsigned steps, readable;
  int before;
  bool is_half;
} ConiferLineReader;

CONIFER_PORTABLE ConiferLineReader conifer_line_reader (const ConiferLineInput *input, int index) {
  int steps = input->last - input->first, from_first = index - input->first;
  int nearest = from_first < 0 ? 0 : from_first > steps ? steps : from_first;
  ptrdiff_t stride_bytes = input->stride * (input->is_half ? 2 : 4);
  ConiferLineReader reader = { (CONIFER_GLOBAL const char *) input->data + nearest * stride_bytes,
                               stride_bytes,
                               from_first,
                               (unsigned) steps,
                               (unsigned) (steps + 1 + input->before + input->after),
                               input->before,
                               input->is_half };
  return reader;
}

CONIFER_PORTABLE float conifer_line_next (ConiferLineReader *reader) {
  float value = 0;
  if ((unsigned) (reader->index + reader->before) < reader->readable)
#ifdef __CUDA_ARCH__
    value = reader->is_half ? __half2float (__ldg ((const __half *) reader->element))
                            : __ldg ((const float *) reader->element);
#elif defined(__OPENCL_VERSION__)
    value = reader->is_half ? vload_half (0, (__global const ConiferHalf *) reader->element)
                            : *(__global const float *) reader->element;
#else
    value = *(const float *) (const void *) reader->element;
#endif
  if ((unsigned) reader->index++ < reader->steps)
    reader->element += reader->stride_bytes;
  return value;
}

/* The lower edge of a footprint, on a scale where parabola i runs from i to i + 1. */
CONIFER_PORTABLE float conifer_footprint_edge (ConiferMoebius to_parabolas, int footprint) {
  return conifer_moebius_apply (to_parabolas, (float) footprint - 0.5f) + 0.5f;
}

CONIFER_PORTABLE float conifer_per_width (float value, float width) {
  return CONIFER_QUICK_DIVIDE (value, conifer_clamp (width, 1e-4f, CONIFER_HORIZON));
}

/* From parabolas to footprints. The map must increase. */
CONIFER_PORTABLE void conifer_line_average (ConiferMoebius to_parabolas, const ConiferLineInput *input,
                                            ConiferLineOutput output) {
  float lowest = (float) (input->first - input->before - 3),
        highest = (float) (input->last + input->after + 3);
  float previous_edge = conifer_footprint_edge (to_parabolas, output.first), integral = 0;
  float start = floorf (conifer_clamp (previous_edge, lowest, highest)); /* of the current parabola */
  ConiferLineReader reader = conifer_line_reader (input, (int) start - 2);
  float far_behind = conifer_line_next (&reader), behind = conifer_line_next (&reader),
        mean = conifer_line_next (&reader);
  float ahead = conifer_line_next (&reader), further = conifer_line_next (&reader);
  float coming = conifer_line_next (&reader); /* read a step early, to hide its latency */
  float left = CONIFER_EDGE_NEAR * (behind + mean) + CONIFER_EDGE_FAR * (far_behind + ahead);
  float right = CONIFER_EDGE_NEAR * (mean + ahead) + CONIFER_EDGE_FAR * (behind + further);

  for (int footprint = output.first; footprint <= output.last + 1; footprint++) {
    float edge = conifer_footprint_edge (to_parabolas, footprint);
    float t = conifer_clamp (edge, lowest, highest) - start;
    CONIFER_ROLLED while (t >= 1) {
      integral += mean;
      left = right;
      right = CONIFER_EDGE_NEAR * (ahead + further) + CONIFER_EDGE_FAR * (mean + coming);
      mean = ahead;
      ahead = further;
      further = coming;
      coming = conifer_line_next (&reader);
      start += 1;
      t -= 1;
    }
    float partial = t * (mean + (1 - t) * ((left - mean) * (1 - t) - (right - mean) * t));
    if (footprint > output.first)
      output.data[(ptrdiff_t) (footprint - 1 - output.first) * output.stride] =
          conifer_per_width (integral + partial, edge - previous_edge);
    integral = -partial;
    previous_edge = edge;
  }
}

/* The transpose of conifer_line_average (). */
CONIFER_PORTABLE void conifer_line_spread (ConiferMoebius to_parabolas, const ConiferLineInput *input,
                                           ConiferLineOutput output) {
  float start =
      conifer_moebius_apply (conifer_moebius_invert (to_parabolas), (float) output.first - 2.5f) - 1;
  int footprint = (int) floorf (conifer_clamp (start, (float) input->first, (float) (input->last + 1)));
  ConiferLineReader reader = conifer_line_reader (input, footprint);
  float edge = conifer_footprint_edge (to_parabolas, footprint), density = 0,
        coming = conifer_line_next (&reader);
  /* What is owed so far to the two parabolas behind, to this one, and to its left edge. */
  float owed[3] = { 0, 0, 0 }, left = 0;

  for (int parabola = output.first - 3; parabola <= output.last + 2; parabola++) {
    float mean = 0, right = 0;
    CONIFER_ROLLED while (edge < (float) (parabola + 1) && footprint <= input->last + 1) {
      float next_edge = conifer_footprint_edge (to_parabolas, footprint + 1);
      float next_density = conifer_per_width (coming, next_edge - edge);
      float drop = density - next_density, t = conifer_clamp (edge - (float) parabola, 0, 1),
            bulge = drop * t * (1 - t);
      coming = conifer_line_next (&reader);
      footprint++;
      left += bulge * (1 - t);
      right -= bulge * t;
      mean += drop * t * t * (3 - 2 * t);
      density = next_density;
      edge = next_edge;
    }
    if (parabola - 2 >= output.first)
      output.data[(ptrdiff_t) (parabola - 2 - output.first) * output.stride] =
          owed[0] + CONIFER_EDGE_FAR * left;
    owed[0] = owed[1] + CONIFER_EDGE_NEAR * left;
    owed[1] = owed[2] + CONIFER_EDGE_NEAR * left + mean + density;
    owed[2] = CONIFER_EDGE_FAR * left;
    left = right;
  }
}

/* Forward, a pixel takes the mean of the sheet over its footprint. In FDK a cell takes the mean of the image.
 */
CONIFER_PORTABLE void conifer_warp_line (const ConiferWarpPass *pass, int line, ConiferDirection direction,
                                         ConiferLineInput input, ConiferLineOutput output) {
  ConiferMoebius to_parabolas = conifer_warp_pass_line (pass, line);
  if (direction != CONIFER_BACKPROJECT_FDK)
    to_parabolas = conifer_moebius_invert (to_parabolas);

  if (conifer_moebius_determinant (to_parabolas) < 0) { /* count the footprints backwards */
    to_parabolas.p = -to_parabolas.p;
    to_parabolas.r = -to_parabolas.r;
    if (direction == CONIFER_BACKPROJECT) {
      ptrdiff_t bytes = (input.last - input.first) * input.stride * (input.is_half ? 2 : 4);
      ConiferLineInput mirrored = { (CONIFER_GLOBAL const char *) input.data + bytes,
                                    -input.stride,
                                    -input.last,
                                    -input.first,
                                    0,
                                    0,
                                    input.is_half };
      input = mirrored;
    } else {
      ConiferLineOutput mirrored = { output.data + (ptrdiff_t) (output.last - output.first) * output.stride,
                                     -output.stride, -output.last, -output.first };
      output = mirrored;
    }
  }
  if (direction == CONIFER_BACKPROJECT)
    conifer_line_spread (to_parabolas, &input, output);
  else
    conifer_line_average (to_parabolas, &input, output);
}
