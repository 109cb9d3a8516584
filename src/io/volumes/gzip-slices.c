/* Each slice is compressed alone into a slot that is long enough for the worst case, and ends on a whole byte
 * (RFC 1951). Closing the gaps then leaves one stream (RFC 1952), which not every reader of several does. */
#include "io/volumes/gzip-slices.h"

#include "base/error.h"
#include "io/file-error.h"
#include "io/files.h"

#include <unistd.h>
#include <zlib.h>

enum { PIECE_BYTES = 1 << 20, MEMORY_LEVEL = 8, START_BYTES = 15, END_BYTES = 10 };

typedef struct {
  guint64 n_bytes;
  uLong checksum;
} Slot;

static guint64 slot_offset (const ConiferVolumeTarget *target, int slice) {
  guint64 n_bytes = conifer_volume_slice_bytes (&target->info);
  /* Blocks that do not shrink are stored with 5 bytes more for each 16 kB. */
  return target->slices_offset + (guint64) slice * (n_bytes + n_bytes / 1024 + 64);
}

void conifer_gzip_slices_begin (ConiferVolumeTarget *target, guint16 header_bytes) {
  target->state = g_new0 (Slot, target->info.grid.size[2]);
  target->slices_offset = START_BYTES + header_bytes;
  target->n_bytes = slot_offset (target, target->info.grid.size[2]) + END_BYTES;
}

static gboolean compress_slice (const ConiferVolumeTarget *target, int slice, const float *values,
                                z_stream *stream, GError **error) {
  Slot *slot = (Slot *) target->state + slice;
  size_t value_bytes = (size_t) conifer_depth_bytes (target->info.depth);
  size_t n_values = conifer_volume_slice_bytes (&target->info) / value_bytes;
  g_autofree guint8 *stored = g_malloc (PIECE_BYTES), *packed = g_malloc (2 * (size_t) PIECE_BYTES);
  *slot = (Slot){ 0 };
  for (size_t done = 0, count; done < n_values; done += count) {
    count = MIN (PIECE_BYTES / value_bytes, n_values - done);
    conifer_volume_quantise (&target->info, values + done, count, stored);
    slot->checksum = crc32_z (slot->checksum, stored, count * value_bytes);
    stream->next_in = stored;
    stream->avail_in = (uInt) (count * value_bytes);
    stream->next_out = packed;
    stream->avail_out = 2 * PIECE_BYTES;
    deflate (stream, done + count < n_values ? Z_NO_FLUSH : Z_SYNC_FLUSH);
    if (!conifer_atomic_file_write_at (target->file, slot_offset (target, slice) + slot->n_bytes, packed,
                                       stream->total_out - slot->n_bytes, error))
      return FALSE;
    slot->n_bytes = stream->total_out;
  }
  g_return_val_if_fail (slot_offset (target, slice) + slot->n_bytes <= slot_offset (target, slice + 1),
                        FALSE);
  return TRUE;
}

gboolean conifer_gzip_slices_write (const ConiferVolumeTarget *target, int slice, const float *values,
                                    GError **error) {
  z_stream stream = { 0 };
  /* Noise has no repeats to search for, beyond the runs of empty space. */
  if (deflateInit2 (&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL, Z_RLE) != Z_OK) {
    conifer_set_memory_error (error, PIECE_BYTES);
    return FALSE;
  }
  gboolean done = compress_slice (target, slice, values, &stream, error);
  deflateEnd (&stream);
  return done;
}

/* Moves each slice down to `end`, which it advances. */
static gboolean close_gaps (const ConiferVolumeTarget *target, guint64 *end, GError **error) {
  const Slot *slots = target->state;
  g_autofree guint8 *piece = g_malloc (PIECE_BYTES);
  int descriptor = conifer_file_open (conifer_atomic_file_get_draft_path (target->file), NULL, error);
  if (descriptor < 0)
    return FALSE;
  gboolean moved = TRUE;
  for (int slice = 0; slice < target->info.grid.size[2]; slice++)
    for (guint64 done = 0, count; moved && done < slots[slice].n_bytes; done += count, *end += count) {
      count = MIN (PIECE_BYTES, slots[slice].n_bytes - done);
      moved = conifer_file_read_at (descriptor, target->path, slot_offset (target, slice) + done, piece,
                                    count, error)
              && conifer_atomic_file_write_at (target->file, *end, piece, count, error);
    }
  close (descriptor);
  return moved;
}

gboolean conifer_gzip_slices_finish (const ConiferVolumeTarget *target, const void *header,
                                     guint16 header_bytes, GError **error) {
  const Slot *slots = target->state;
  guint64 slice_bytes = conifer_volume_slice_bytes (&target->info), end = target->slices_offset;
  uLong checksum = crc32_z (0, header, header_bytes);
  for (int slice = 0; slice < target->info.grid.size[2]; slice++)
    checksum = crc32_combine (checksum, slots[slice].checksum, (z_off_t) slice_bytes);

  /* A gzip header without a time or a name, and the start of a stored block. */
  guint8 start[START_BYTES] = { 0x1f, 0x8b, Z_DEFLATED, [9] = 255 };
  guint32 lengths = GUINT32_TO_LE (header_bytes | ~(guint32) header_bytes << 16);
  memcpy (start + START_BYTES - sizeof lengths, &lengths, sizeof lengths);
  /* An empty last block, and the trailer. */
  guint8 tail[END_BYTES] = { 3, 0 };
  guint32 trailer[2] = { GUINT32_TO_LE ((guint32) checksum),
                         GUINT32_TO_LE ((guint32) (header_bytes + slice_bytes * target->info.grid.size[2])) };
  memcpy (tail + END_BYTES - sizeof trailer, trailer, sizeof trailer);

  return conifer_atomic_file_write_at (target->file, 0, start, sizeof start, error)
         && conifer_atomic_file_write_at (target->file, sizeof start, header, header_bytes, error)
         && close_gaps (target, &end, error)
         && conifer_atomic_file_write_at (target->file, end, tail, sizeof tail, error)
         && (truncate (conifer_atomic_file_get_draft_path (target->file), (off_t) (end + sizeof tail)) == 0
             || conifer_fail_writing (error, target->path));
}
