// Turns loops and lists of views into plans.
#include "ops/copy/strided.h"

#include "ops/copy/plan.h"
#include <string.h>

static int64_t element_size(const vxk_tensor *view) { return (int64_t)vxk_dtype_size(view->dtype); }

static void add_axis(vxk_copy_plan *plan, vxk_copy_axis axis) {
    if (axis.extent == 1) return;
    if (axis.to < 0) {
        plan->from += (axis.extent - 1) * axis.from;
        plan->to += (axis.extent - 1) * axis.to;
        axis = (vxk_copy_axis){axis.extent, -axis.from, -axis.to};
    }
    int at = plan->rank++;
    for (; at > 1 && plan->axes[at - 1].to > axis.to; at--) plan->axes[at] = plan->axes[at - 1];
    plan->axes[at] = axis;
}

static void merge_axes(vxk_copy_plan *plan) {
    vxk_copy_axis *last = plan->axes;
    for (const vxk_copy_axis *axis = last + 1; axis < plan->axes + plan->rank; axis++) {
        if (axis->from == last->extent * last->from && axis->to == last->extent * last->to)
            last->extent *= axis->extent;
        else
            *++last = *axis;
    }
    plan->rank = (int)(last - plan->axes) + 1;
}

// `plan` has its places and positions, and may have an axis after the run.
static vxk_status run_loops(vxk_device *device, vxk_copy_plan *plan, const vxk_copy_loop *loops, int count) {
    int64_t size = element_size(plan->whole);
    plan->axes[0] = (vxk_copy_axis){size, 1, 1};
    for (const vxk_copy_loop *loop = loops; loop < loops + count; loop++)
        add_axis(plan, (vxk_copy_axis){loop->extent, loop->from * size, loop->to * size});
    merge_axes(plan);
    return device->family == VXK_FAMILY_CPU ? vxk_copy_on_cpu(device, plan) : vxk_copy_on_gpu(device, plan);
}

static vxk_status run_views(vxk_device *device, vxk_copy_plan *plan, const vxk_tensor *x,
                            const vxk_tensor *y) {
    vxk_copy_loop loops[VXK_MAX_RANK];
    for (int i = 0; i < x->rank; i++) loops[i] = (vxk_copy_loop){x->shape[i], x->strides[i], y->strides[i]};
    return run_loops(device, plan, loops, x->rank);
}

static vxk_copy_plan between(const vxk_tensor *x, const vxk_tensor *y) {
    return (vxk_copy_plan){.rank = 1, .to = PLACE_STEP, .whole = x, .parts = y, .part_count = 1};
}

vxk_status vxk_copy_loops(vxk_device *device, const vxk_tensor *x, const vxk_tensor *y,
                          const vxk_copy_loop *loops, int count) {
    vxk_copy_plan plan = between(x, y);
    return run_loops(device, &plan, loops, count);
}

vxk_status vxk_copy_view(vxk_device *device, const vxk_tensor *x, const vxk_tensor *y) {
    vxk_copy_plan plan = between(x, y);
    return run_views(device, &plan, x, y);
}

// Parts with equal strides that one plan takes. `step` leads from each to the next.
typedef struct batch {
    size_t count;
    int places;
    int64_t step;
} batch;

static bool have_same_strides(const vxk_tensor *a, const vxk_tensor *b) {
    return memcmp(a->strides, b->strides, a->rank * sizeof *a->strides) == 0;
}

// Parts that lie evenly spaced in one buffer are one place, however many they are.
static batch first_batch(const vxk_device *device, const vxk_tensor *parts, size_t count) {
    size_t most = vxk_copy_most_parts(device), alike = 1, even = 1;
    int64_t spacing = count > 1 ? parts[1].offset - parts->offset : 0;
    while (even < count && parts[even].buffer == parts->buffer &&
           parts[even].offset - parts[even - 1].offset == spacing && have_same_strides(&parts[even], parts))
        even++;
    while (alike < count && alike < most && have_same_strides(&parts[alike], parts)) alike++;
    return even >= alike ? (batch){even, 1, spacing} : (batch){alike, (int)alike, PLACE_STEP};
}

static vxk_status copy_parts(vxk_device *device, const vxk_tensor *parts, size_t count,
                             const vxk_tensor *slot, int64_t step, bool fills_slots) {
    step *= element_size(slot);
    for (size_t done = 0; done < count;) {
        const vxk_tensor *first = &parts[done];
        batch b = first_batch(device, first, count - done);
        int64_t in_whole = (int64_t)done * step;
        vxk_copy_plan plan = {.rank = 1,
                              .from = fills_slots ? PLACE_STEP : in_whole,
                              .to = fills_slots ? in_whole : PLACE_STEP,
                              .whole = slot,
                              .parts = first,
                              .part_count = b.places};
        add_axis(&plan,
                 (vxk_copy_axis){(int64_t)b.count, fills_slots ? b.step : step, fills_slots ? step : b.step});
        VXK_TRY(run_views(device, &plan, fills_slots ? first : slot, fills_slots ? slot : first));
        done += b.count;
    }
    return VXK_OK;
}

vxk_status vxk_copy_to_slots(vxk_device *device, const vxk_tensor *xs, size_t count, const vxk_tensor *slot,
                             int64_t step) {
    return copy_parts(device, xs, count, slot, step, true);
}

vxk_status vxk_copy_from_slots(vxk_device *device, const vxk_tensor *slot, int64_t step, const vxk_tensor *ys,
                               size_t count) {
    return copy_parts(device, ys, count, slot, step, false);
}
