#ifndef VXK_TRIAL_TIMING_H
#define VXK_TRIAL_TIMING_H

#include "base/clock.h"
#include <voxkern/status.h>

typedef struct vxk_timing {
    double best, median;
    int runs;
} vxk_timing;

// Does the work once, and waits for it.
typedef vxk_status (*vxk_timed)(void *context);

// Repeats `work` for about `seconds`, and at least twice.
vxk_status vxk_time(vxk_timed work, void *context, double seconds, vxk_timing *timing);

#endif
