// Launches the kernels of pooling, resizing and the reductions, which share out items.
#ifndef VXK_OPS_REDUCE_SHARE_H
#define VXK_OPS_REDUCE_SHARE_H

#include "base/numbers.h"
#include "device/device.h"
#include "lib/share_args.h"
#include <inttypes.h>

// In both, `share` is part of the launch's arguments and has its `items` set, and `work` is about the number
// of elements that are read and written.

// Reserves share->scratch floats of the workspace for each worker.
vxk_status vxk_share_among_workers(vxk_device *device, vxk_launch launch, share_args *share, double work);

// Launches `groups` work-groups of `group` work-items, in slices that are short enough for a watchdog.
vxk_status vxk_share_among_groups(vxk_device *device, vxk_launch launch, share_args *share, int64_t groups,
                                  int group, double work);

// The largest work-group worth having: a power of two, up to MOST_GROUP.
int vxk_largest_group(const vxk_device *device, const vxk_kernel *kernel);

// Enough steps of this many bytes to hide the latency of memory.
static inline int64_t vxk_prefetch_distance(int64_t step) {
    return step * vxk_ceil_div(4096, vxk_max(1, imaxabs(step)));
}

static inline int vxk_power_of_two_up_to(int64_t wanted, int most) {
    int power = 1;
    while (power < wanted && 2 * power <= most) power *= 2;
    return power;
}

#endif
