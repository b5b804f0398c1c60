// A strided copy in its simplest form, as the CPU and GPU kernels take it.
#ifndef VXK_OPS_COPY_PLAN_H
#define VXK_OPS_COPY_PLAN_H

#include "base/numbers.h"
#include "device/device.h"
#include "portable/copy_position.h"
#include <inttypes.h>

// Its steps are differences of positions: bytes, or whole places.
typedef struct vxk_copy_axis {
    int64_t extent, from, to;
} vxk_copy_axis;

typedef struct vxk_copy_plan {
    // The first axis is the run of bytes that are adjacent on both sides. The others follow by rising `to`,
    // which is positive. None of them has extent 1, and no two can be merged.
    vxk_copy_axis axes[COPY_MAX_AXES];
    int rank;
    int64_t from, to; // the positions of the first byte

    // Place 0 is `whole`, and the parts follow. Only their buffers and offsets count.
    const vxk_tensor *whole, *parts;
    int part_count;
} vxk_copy_plan;

// Past the last place, lists the last one again.
static inline void vxk_copy_list_places(const vxk_copy_plan *plan, int first, int count, vxk_buffer **buffers,
                                        int64_t *offsets) {
    for (int i = 0; i < count; i++) {
        const vxk_tensor *place =
            first + i ? &plan->parts[vxk_min(first + i, plan->part_count) - 1] : plan->whole;
        buffers[i] = place->buffer;
        offsets[i] = place->offset;
    }
}

// How far a step goes on the side where it stays nearer.
static inline int64_t vxk_copy_distance(int64_t from, int64_t to) {
    return from ? vxk_min(imaxabs(from), to) : to;
}

static inline bool vxk_copy_changes_place(const vxk_copy_axis *axis) {
    return PLACE_OF(axis->from) != 0 || PLACE_OF(axis->to) != 0;
}

static inline int64_t vxk_copy_bytes(const vxk_copy_plan *plan) {
    int64_t bytes = 1;
    for (int i = 0; i < plan->rank; i++) bytes *= plan->axes[i].extent;
    return bytes;
}

// The axis after the run with the smallest step through the source, repeats aside. 0 if there is none.
static inline int vxk_copy_fastest_source_axis(const vxk_copy_plan *plan) {
    int fastest = 0;
    for (int i = 1; i < plan->rank; i++)
        if (plan->axes[i].from &&
            (!fastest || imaxabs(plan->axes[i].from) < imaxabs(plan->axes[fastest].from)))
            fastest = i;
    return fastest;
}

// The most parts in one plan.
static inline size_t vxk_copy_most_parts(const vxk_device *device) {
    return vxk_device_is_opencl(device) ? COPY_DIRECT_PLACES - 1 : 1 << 13;
}

vxk_status vxk_copy_on_cpu(vxk_device *device, const vxk_copy_plan *plan);
vxk_status vxk_copy_on_gpu(vxk_device *device, const vxk_copy_plan *plan);

#endif
