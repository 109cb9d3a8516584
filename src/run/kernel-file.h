/* A convolution's kernel, from a file. Any thread. */
#pragma once

#include "engine/convolution/convolution.h"
#include "io/volumes/volume-file.h"

/* Reads it without its negligible border, and refuses one that cannot be undone on an array of this size.
 * With `normalise` its sum becomes 1. The path is for messages. */
ConiferKernel *conifer_kernel_read (const ConiferVolumeReader *reader, const char *path,
                                    const int array_size[3], gboolean normalise, GError **error);
