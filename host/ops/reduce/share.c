#include "ops/reduce/share.h"

#include "base/numbers.h"
#include <math.h>

enum {
    WORKER_WORK = 24 << 10, // less is not worth waking a thread
    TASK_WORK = 32 << 10,
    WORKER_TASKS = 16,
    SLICE_WORK = 1 << 28,
};

vxk_status vxk_share_among_workers(vxk_device *device, vxk_launch launch, share_args *share, double work) {
    int64_t workers = (int64_t)fmax(1, fmin(device->info.compute_units, work / WORKER_WORK));
    int64_t rounds =
        workers == 1 ? 1 : (int64_t)fmax(1, fmin(WORKER_TASKS, work / (double)workers / TASK_WORK));
    share->per_task = vxk_ceil_div(share->items, workers * rounds);
    share->tasks = (int)vxk_ceil_div(share->items, share->per_task);
    share->workers = (int)vxk_min(workers, share->tasks);
    if (share->scratch) {
        // Workers keep to their own cache lines.
        share->scratch = vxk_round_up(share->scratch, 32);
        VXK_TRY(vxk_device_reserve(device, (size_t)(share->workers * share->scratch) * sizeof(float)));
    }
    return vxk_device_launch_workers(device, launch, share->workers);
}

vxk_status vxk_share_among_groups(vxk_device *device, vxk_launch launch, share_args *share, int64_t groups,
                                  int group, double work) {
    int64_t slice = (int64_t)fmax(1, SLICE_WORK / fmax(work / (double)groups, group));
    launch.local[0] = (size_t)group;
    for (share->first = 0; share->first < groups; share->first += slice) {
        launch.global[0] = (size_t)(vxk_min(slice, groups - share->first) * group);
        VXK_TRY(vxk_device_launch(device, &launch));
    }
    return VXK_OK;
}

int vxk_largest_group(const vxk_device *device, const vxk_kernel *kernel) {
    size_t local[3] = {device->family == VXK_FAMILY_DESKTOP ? MOST_GROUP : MOST_GROUP / 2};
    vxk_device_fit_group(device, kernel, local);
    return vxk_power_of_two_up_to(MOST_GROUP, (int)local[0]);
}
