/* Records the volume page frame by frame, at whatever pace the display allows. Main thread only.
 *
 * Signals: "changed" (), "ended" (GError *), where the error is NULL on success. */
#pragma once

#include "app/pages/volume-page.h"
#include "io/writing/destination.h"

typedef enum { CONIFER_RECORD_ITERATIONS, CONIFER_RECORD_TURNTABLE, CONIFER_RECORD_SLICES } ConiferRecording;

#define CONIFER_TYPE_RECORDER (conifer_recorder_get_type ())
G_DECLARE_FINAL_TYPE (ConiferRecorder, conifer_recorder, CONIFER, RECORDER, GObject)

/* The page must outlive the recorder, and stay on screen. It is left as it was found. For the destination,
 * see video.h. */
void conifer_recorder_record_iterations (ConiferRecorder *self, ConiferVolumePage *page,
                                         const ConiferTimeline *timeline, ConiferDestination destination);
void conifer_recorder_record_turntable (ConiferRecorder *self, ConiferVolumePage *page, guint n_frames,
                                        ConiferDestination destination);
/* Every slice of this pane, in the frame and with the slab that are on show. */
void conifer_recorder_record_slices (ConiferRecorder *self, ConiferVolumePage *page, ConiferPane pane,
                                     ConiferDestination destination);
/* Leaves no file. */
void conifer_recorder_cancel (ConiferRecorder *self);

gboolean conifer_recorder_is_active (ConiferRecorder *self);
double conifer_recorder_get_fraction (ConiferRecorder *self);
