/* On the host; any thread. */
#pragma once

/* Of a pattern over the detector, keeps what looks like gains with these standard deviations, from pixel to
 * pixel and from row to row. */
void conifer_keep_gains (float *pattern, int columns, int rows, double spread, double row_spread);
