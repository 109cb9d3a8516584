/* The shear, in either direction: each target plane sums scaled and shifted copies of the source planes.
 *
 * A work-group has the same tile of eight neighbouring targets, a team of 32 work-items for each, and keeps
 * the sums in registers. Neighbours read nearly the same part of a source, so one window on it is prefetched
 * into local memory for them all. Where they lie too far apart for that, each team reads the source itself.
 * The host sets ROWS, the tile's height, and UNROLLED_ROWS. */
#include "common.cl"
#include "geometry/sheet.h"

DECLARE_WORDS (ConiferClShear)

#define FOR_EACH_ROW _Pragma ("unroll UNROLLED_ROWS") for (int row = 0; row < ROWS; row++)

enum {
  ITEMS = CONIFER_CL_GROUP_ITEMS,
  PLANES = CONIFER_CL_TILE_PLANES,
  LANES = ITEMS / PLANES,
  WIDTH = CONIFER_CL_TILE_WIDTH,
  COLUMNS = WIDTH / LANES, /* of each work-item, LANES apart */
  CHUNK = CONIFER_CL_CHUNK,
  SOURCES_AT_ONCE = 16,
  LOADS = ROWS > 1 ? 4 : 0, /* chunks for each work-item; a single row does not repay fetching */
  WINDOW_FLOATS = LOADS * ITEMS * CHUNK,
  /* The sums leave through the window's memory, a column of each work-item at a time. */
  SUMS_ROW = LANES + 1,
  SUMS_PLANE = ROWS * SUMS_ROW / 32 * 32 + 36,
  SHARED_FLOATS = WINDOW_FLOATS > PLANES *SUMS_PLANE ? WINDOW_FLOATS : PLANES *SUMS_PLANE,
};

/* One source onto one target. Source element k runs from k to k + 1, and the tile's corner lies at `edge`. */
typedef struct __attribute__ ((aligned (16))) {
  float2 edge;
  float scale, gain; /* the gain is 0 where they do not meet */
} Pair;

/* The part of a source that a work-group reads. Its rows are whole chunks. */
typedef struct __attribute__ ((aligned (16))) {
  int2 first, size;
  int pitch;
  int fetched_chunks; /* 0 where it is too large for local memory */
} Window;

/* A target row starts in the source row where the one before it ended, may cover one whole, and ends in the
 * row at `offset`. These are the shares of the three. */
typedef struct __attribute__ ((aligned (16))) {
  int offset;
  float start, whole, end;
} RowShares;

typedef enum { FROM_WINDOW_NARROW, FROM_WINDOW, FROM_SOURCE } Route;

typedef struct {
  ConiferClShear call;
  __global const ConiferSheet *sheets;
  bool to_sheets;
  int first_plane;
  int2 corner; /* in the targets' own grid, which for sheets is that of their cells */
} Tile;

CONIFER_PORTABLE int2 origin_of (__global const ConiferSheet *sheet) {
  return (int2) (sheet->origin[0], sheet->origin[1]);
}

CONIFER_PORTABLE int2 size_of (__global const ConiferSheet *sheet) {
  return (int2) (sheet->size[0], sheet->size[1]);
}

/* The part of the targets' grid that one of them covers. */
CONIFER_PORTABLE int4 bounds_of_target (const Tile *tile, int target) {
  const ConiferClShear *call = &tile->call;
  if (target >= call->target.size[2])
    return 0;
  if (tile->to_sheets)
    return (int4) (origin_of (tile->sheets + target), size_of (tile->sheets + target));
  return (int4) (call->slab_origin[0], call->slab_origin[1], call->target.size[0], call->target.size[1]);
}

CONIFER_PORTABLE int2 size_of_source (const Tile *tile, int source) {
  if (tile->to_sheets)
    return (int2) (tile->call.source.size[0], tile->call.source.size[1]);
  return size_of (tile->sheets + source);
}

/* Tiles count from the first cell of any of the work-group's targets. */
CONIFER_PORTABLE int2 find_corner (const Tile *tile) {
  int2 origin = INT_MAX / 2;
  CONIFER_ROLLED for (int plane = 0; plane < PLANES; plane++) {
    int4 bounds = bounds_of_target (tile, tile->first_plane + plane);
    origin = bounds.z > 0 ? min (origin, bounds.xy) : origin;
  }
  return origin + (int2) (get_group_id (1) * WIDTH, get_group_id (2) * ROWS);
}

CONIFER_PORTABLE Pair make_pair (const Tile *tile, int source, int target) {
  const ConiferClShear *call = &tile->call;
  const int4 bounds = bounds_of_target (tile, target);
  const int2 span = { WIDTH, ROWS };
  Pair pair = { 0 };
  if (source >= call->source.size[2] || bounds.z == 0 || any (tile->corner >= bounds.xy + bounds.zw)
      || any (tile->corner + span <= bounds.xy))
    return pair;
  const ConiferSheet sheet = tile->sheets[tile->to_sheets ? target : source];
  const int slab = call->slab_origin[2] + (tile->to_sheets ? source : target);
  if (slab < sheet.first_slab || slab >= sheet.end_slab || sheet.columns == 0)
    return pair;

  const int corner[2] = { tile->corner.x, tile->corner.y };
  const ConiferShear shear =
      tile->to_sheets
          ? conifer_shear_between (conifer_sheet_to_slab (&sheet, slab), corner, call->slab_origin)
          : conifer_shear_between (conifer_slab_to_sheet (&sheet, slab), corner, sheet.origin);
  pair.scale = shear.scale;
  pair.edge = (float2) (shear.at[0], shear.at[1]) + (1 - shear.scale) / 2;
  if (all (pair.edge < convert_float2 (size_of_source (tile, source)))
      && all (pair.edge + pair.scale * convert_float2 (span) > 0))
    pair.gain =
        conifer_shear_gain (&sheet, pair.scale, tile->to_sheets, call->direction == CONIFER_BACKPROJECT_FDK);
  return pair;
}

CONIFER_PORTABLE Window make_window (const Tile *tile, int source, __local const Pair *pairs) {
  float2 low = CONIFER_HORIZON, high = 0;
  CONIFER_ROLLED for (int plane = 0; plane < PLANES; plane++) {
    const Pair pair = pairs[plane];
    low = pair.gain != 0 ? fmin (low, pair.edge) : low;
    high = pair.gain != 0 ? fmax (high, pair.edge + pair.scale * (float2) (WIDTH, ROWS)) : high;
  }
  Window window = { 0 };
  if (high.x == 0)
    return window;
  int2 first = max (convert_int2 (low), (int2) 0),
       end = min (convert_int2 (high) + 1, size_of_source (tile, source));
  first.x -= first.x % CHUNK;
  const int2 size = { divide_up (end.x - first.x, CHUNK) * CHUNK, end.y - first.y };
  window.first = first;
  window.size = size;
  window.fetched_chunks = size.x * size.y <= WINDOW_FLOATS ? size.x * size.y / CHUNK : 0;
  window.pitch = window.fetched_chunks > 0 ? size.x : tile->call.source.stride[1];
  return window;
}

CONIFER_PORTABLE __global const float *corner_of_window (const Tile *tile, int source, Window window) {
  const ConiferStack *from = &tile->call.source;
  return (__global const float *) from->data
         + conifer_stack_offset (from, window.first.x, window.first.y, source);
}

/* A work-item's chunks of a window. They travel while the source before is added. */
typedef struct {
  float4 chunks[LOADS > 0 ? LOADS : 1];
} Prefetch;

CONIFER_PORTABLE void start_fetching (Prefetch *prefetch, const Tile *tile, int source, Window window) {
  __global const float4 *from = (__global const float4 *) corner_of_window (tile, source, window);
  const int gap = ((int) tile->call.source.stride[1] - window.size.x) / CHUNK;
  const float rows_per_chunk = (float) CHUNK / window.size.x;
  UNROLLED for (int k = 0; k < LOADS; k++) {
    int chunk = get_local_id (0) + k * ITEMS;
    if (chunk < window.fetched_chunks)
      prefetch->chunks[k] = from[chunk + gap * (int) ((chunk + 0.5f) * rows_per_chunk)];
  }
}

CONIFER_PORTABLE void finish_fetching (const Prefetch *prefetch, Window window, __local float4 *to) {
  UNROLLED for (int k = 0; k < LOADS; k++) {
    int chunk = get_local_id (0) + k * ITEMS;
    if (chunk < window.fetched_chunks)
      to[chunk] = prefetch->chunks[k];
  }
}

/* For the row that ends at edge number `index`. What lies outside the window has no share. */
CONIFER_PORTABLE RowShares share_rows (Pair pair, Window window, int index) {
  const float height = window.size.y;
  const float2 indices = { index - 1, index };
  const float2 edges = clamp (pair.scale * indices + (pair.edge.y - window.first.y), 0.0f, height);
  const float2 rows = fmin (floor (edges), (float2) (height - 1));
  RowShares shares = { .offset = (int) rows.y * window.pitch * (int) sizeof (float) };
  shares.start = pair.gain * (fmin (rows.x + 1, edges.y) - edges.x);
  shares.whole = rows.y - rows.x > 1 ? pair.gain : 0;
  shares.end = rows.y > rows.x ? pair.gain * (edges.y - rows.y) : 0;
  return shares;
}

/* A target covers parts of two source columns where it is no wider than one, and else of three. Those three
 * are read as two aligned pairs, which spares local memory a third of its bank conflicts. */
typedef struct {
  __local const char *window[COLUMNS];
  __global const char *source[COLUMNS];
  float4 weights[COLUMNS];
} Taps;

CONIFER_PORTABLE Taps find_taps (Route route, Pair pair, Window window, __local const float *fetched,
                                 __global const float *source) {
  Taps taps;
  UNROLLED for (int c = 0; c < COLUMNS; c++) {
    float low = pair.scale * (int) (get_local_id (0) % LANES + c * LANES) + (pair.edge.x - window.first.x);
    int first = route == FROM_WINDOW_NARROW ? clamp ((int) low, 0, window.size.x - 2)
                                            : clamp ((int) low & ~1, 0, window.size.x - 4);
    const float4 lows = (low - first) - (float4) (0, 1, 2, 3);
    taps.weights[c] = clamp (lows + pair.scale, 0.0f, 1.0f) - clamp (lows, 0.0f, 1.0f);
    taps.window[c] = (__local const char *) (fetched + first);
    taps.source[c] = (__global const char *) (source + first);
  }
  return taps;
}

CONIFER_PORTABLE float resample (Route route, const Taps *taps, int c, int offset) {
  const float4 weights = taps->weights[c];
  if (route == FROM_WINDOW_NARROW) {
    __local const float *values = (__local const float *) (taps->window[c] + offset);
    return weights.x * values[0] + weights.y * values[1];
  }
  __local const float2 *near = (__local const float2 *) (taps->window[c] + offset);
  __global const float2 *far = (__global const float2 *) (taps->source[c] + offset);
  const float4 values = route == FROM_WINDOW ? (float4) (near[0], near[1]) : (float4) (far[0], far[1]);
  return weights.x * values.x + weights.y * values.y + weights.z * values.z + weights.w * values.w;
}

CONIFER_PORTABLE void add_source (Route route, float sums[ROWS][COLUMNS], Pair pair, Window window,
                                  __local const RowShares *rows, __local const float *fetched,
                                  __global const float *source) {
  const Taps taps = find_taps (route, pair, window, fetched, source);
  float latest[COLUMNS];
  UNROLLED for (int c = 0; c < COLUMNS; c++) {
    latest[c] = resample (route, &taps, c, rows[0].offset);
  }
  FOR_EACH_ROW {
    const RowShares shares = rows[row + 1];
    UNROLLED for (int c = 0; c < COLUMNS; c++) {
      sums[row][c] += shares.start * latest[c];
      latest[c] = resample (route, &taps, c, shares.offset);
      sums[row][c] += shares.end * latest[c];
    }
    if (route != FROM_WINDOW_NARROW && shares.whole != 0) {
      UNROLLED for (int c = 0; c < COLUMNS; c++) {
        sums[row][c] +=
            shares.whole * resample (route, &taps, c, shares.offset - window.pitch * (int) sizeof (float));
      }
    }
  }
}

/* Neighbouring work-items take neighbours in the target, along whichever axis it is contiguous. */
CONIFER_PORTABLE void store_columns (const Tile *tile, int first_column, __local const float *sums) {
  const ConiferStack to = tile->call.target;
  CONIFER_ROLLED for (uint k = get_local_id (0); k < PLANES * ROWS * LANES; k += ITEMS) {
    const int3 at = to.stride[0] == 1   ? (int3) (k % LANES, k / LANES % ROWS, k / (LANES * ROWS))
                    : to.stride[1] == 1 ? (int3) (k / ROWS % LANES, k % ROWS, k / (LANES * ROWS))
                                        : (int3) (k / PLANES % LANES, k / (LANES * PLANES), k % PLANES);
    const int4 bounds = bounds_of_target (tile, tile->first_plane + at.z);
    const int2 place = tile->corner - bounds.xy + at.xy + (int2) (first_column, 0);
    if (all (place >= 0) && all (place < bounds.zw))
      BLEND (to, conifer_stack_offset (&to, place.x, place.y, tile->first_plane + at.z), tile->call.keep,
             tile->call.gain * sums[at.z * SUMS_PLANE + at.y * SUMS_ROW + at.x]);
  }
}

KERNEL shear (ConiferClShearWords words, __global const ConiferSheet *restrict sheets,
              __global const char *restrict sources, Buffer targets) {
  __local float4 shared[(SHARED_FLOATS + CHUNK - 1) / CHUNK];
  __local Pair pairs[SOURCES_AT_ONCE][PLANES];
  __local Window windows[SOURCES_AT_ONCE];
  __local RowShares rows[PLANES][ROWS + 1];
  __local float *floats = (__local float *) shared;
  const int item = get_local_id (0), team = item / LANES, lane = item % LANES;

  Tile tile = { unpack_ConiferClShear (words), sheets, .first_plane = get_group_id (0) * PLANES };
  BIND (tile.call.source.data, (Buffer) sources);
  BIND (tile.call.target.data, targets);
  tile.to_sheets = tile.call.direction == CONIFER_PROJECT;
  tile.corner = find_corner (&tile);

  float sums[ROWS][COLUMNS] = { 0 };
  for (int first = 0; first < tile.call.source.size[2]; first += SOURCES_AT_ONCE) {
    if (item < SOURCES_AT_ONCE * PLANES)
      pairs[item / PLANES][item % PLANES] =
          make_pair (&tile, first + item / PLANES, tile.first_plane + item % PLANES);
    barrier (CLK_LOCAL_MEM_FENCE);
    if (item < SOURCES_AT_ONCE)
      windows[item] = make_window (&tile, first + item, pairs[item]);
    barrier (CLK_LOCAL_MEM_FENCE);

    Prefetch prefetch;
    start_fetching (&prefetch, &tile, first, windows[0]);
    CONIFER_ROLLED for (int k = 0; k < SOURCES_AT_ONCE; k++) {
      const Window window = windows[k];
      const Pair pair = pairs[k][team];
      finish_fetching (&prefetch, window, shared);
      for (int index = lane; index <= ROWS && pair.gain != 0; index += LANES)
        rows[team][index] = share_rows (pair, window, index);
      barrier (CLK_LOCAL_MEM_FENCE);
      if (k + 1 < SOURCES_AT_ONCE)
        start_fetching (&prefetch, &tile, first + k + 1, windows[k + 1]);
      if (pair.gain != 0) {
        __global const float *source = corner_of_window (&tile, first + k, window);
        if (LOADS == 0 || window.fetched_chunks == 0)
          add_source (FROM_SOURCE, sums, pair, window, rows[team], floats, source);
        else if (pair.scale <= 1)
          add_source (FROM_WINDOW_NARROW, sums, pair, window, rows[team], floats, source);
        else
          add_source (FROM_WINDOW, sums, pair, window, rows[team], floats, source);
      }
      barrier (CLK_LOCAL_MEM_FENCE);
    }
  }

  /* Registers cannot be indexed by a loop's counter, so the columns move up instead. */
  CONIFER_ROLLED for (int first_column = 0; first_column < WIDTH; first_column += LANES) {
    FOR_EACH_ROW {
      floats[team * SUMS_PLANE + row * SUMS_ROW + lane] = sums[row][0];
      UNROLLED for (int c = 1; c < COLUMNS; c++) {
        sums[row][c - 1] = sums[row][c];
      }
    }
    barrier (CLK_LOCAL_MEM_FENCE);
    store_columns (&tile, first_column, floats);
    barrier (CLK_LOCAL_MEM_FENCE);
  }
}
