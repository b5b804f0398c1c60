// Stack and unstack: part i is slice i of the whole along one axis.
#include "ops/copy/checks.h"
#include "ops/copy/reference.h"
#include "ops/copy/strided.h"
#include <voxkern/copy.h>

typedef struct problem {
    int axis; // of the whole
    size_t count;
    vxk_tensor output;
} problem;

static vxk_status check_parts(const vxk_tensor *parts, size_t count, const vxk_tensor *expected,
                              const char *role) {
    VXK_REQUIRE(parts || count == 0, "the list of %zu %ss is NULL", count, role);
    for (size_t i = 0; i < count; i++) VXK_TRY(vxk_check_listed(parts, i, expected, role));
    return VXK_OK;
}

static vxk_tensor first_slice(const vxk_tensor *whole, int axis) {
    vxk_tensor slice = *whole;
    slice.rank--;
    for (int i = axis; i < slice.rank; i++) {
        slice.shape[i] = whole->shape[i + 1];
        slice.strides[i] = whole->strides[i + 1];
    }
    return slice;
}

static vxk_status resolve_stack(int axis, const vxk_tensor *xs, size_t count, problem *p) {
    VXK_REQUIRE(count > 0, "there are no inputs");
    VXK_TRY(check_parts(xs, count, xs, "input"));
    VXK_REQUIRE(xs->rank < VXK_MAX_RANK, "the inputs have rank %d, so the output would exceed rank %d",
                xs->rank, VXK_MAX_RANK);
    VXK_TRY(vxk_resolve_axis(&axis, xs->rank + 1, "output"));
    *p = (problem){axis, count, {.dtype = xs->dtype, .rank = xs->rank + 1}};
    for (int i = 0; i < xs->rank; i++) p->output.shape[i + (i >= axis)] = xs->shape[i];
    p->output.shape[axis] = (int64_t)count;
    return vxk_check_shape(&p->output, "output");
}

static vxk_status resolve_unstack(int axis, const vxk_tensor *x, problem *p) {
    VXK_TRY(vxk_check_shape(x, "input"));
    VXK_TRY(vxk_resolve_axis(&axis, x->rank, "input"));
    *p = (problem){axis, (size_t)x->shape[axis], {.dtype = x->dtype, .rank = x->rank - 1}};
    for (int i = 0; i < p->output.rank; i++) p->output.shape[i] = x->shape[i + (i >= axis)];
    return VXK_OK;
}

static void reference(int axis, const vxk_tensor *whole, const vxk_tensor *parts, bool stacks) {
    vxk_index in_whole = {0}, in_part = {0};
    do {
        const vxk_tensor *part = &parts[in_whole.at[axis]];
        for (int i = 0; i < part->rank; i++) in_part.at[i] = in_whole.at[i < axis ? i : i + 1];
        if (stacks)
            vxk_copy_element(part, &in_part, whole, &in_whole);
        else
            vxk_copy_element(whole, &in_whole, part, &in_part);
    } while (vxk_next_index(whole, &in_whole));
}

static vxk_status run_stack(vxk_device *device, const void *context, const vxk_tensor *xs,
                            const vxk_tensor *y) {
    const problem *p = context;
    if (device->info.kind == VXK_DEVICE_REFERENCE) {
        reference(p->axis, y, xs, true);
        return VXK_OK;
    }
    vxk_tensor slot = first_slice(y, p->axis);
    return vxk_copy_to_slots(device, xs, p->count, &slot, y->strides[p->axis]);
}

static vxk_status run_unstack(vxk_device *device, const void *context, const vxk_tensor *x,
                              const vxk_tensor *ys) {
    const problem *p = context;
    if (device->info.kind == VXK_DEVICE_REFERENCE) {
        reference(p->axis, x, ys, false);
        return VXK_OK;
    }
    vxk_tensor slot = first_slice(x, p->axis);
    return vxk_copy_from_slots(device, &slot, x->strides[p->axis], ys, p->count);
}

vxk_status vxk_stack_output(int axis, const vxk_tensor *xs, size_t count, vxk_tensor *y) {
    problem p;
    vxk_status status = resolve_stack(axis, xs, count, &p);
    if (status == VXK_OK) status = vxk_describe_output(&p.output, y);
    return vxk_blame("stack", status);
}

vxk_status vxk_stack(vxk_device *device, int axis, const vxk_tensor *xs, size_t count, const vxk_tensor *y) {
    problem p;
    vxk_status status = resolve_stack(axis, xs, count, &p);
    if (status == VXK_OK) status = vxk_check_matches(y, &p.output, "output");
    if (status == VXK_OK) status = vxk_call(device, run_stack, &p, xs, count, y, 1);
    return vxk_blame("stack", status);
}

vxk_status vxk_unstack_output(int axis, const vxk_tensor *x, vxk_tensor *y, size_t *count) {
    VXK_REQUIRE(count, "unstack: the place for the count is NULL");
    problem p;
    vxk_status status = resolve_unstack(axis, x, &p);
    if (status == VXK_OK) status = vxk_describe_output(&p.output, y);
    if (status == VXK_OK) *count = p.count;
    return vxk_blame("unstack", status);
}

static vxk_status unstack(vxk_device *device, int axis, const vxk_tensor *x, const vxk_tensor *ys,
                          size_t count) {
    problem p;
    VXK_TRY(resolve_unstack(axis, x, &p));
    VXK_REQUIRE(count == p.count, "there are %zu outputs, but axis %d of the input %s has %zu slices", count,
                axis, vxk_format_shape(x).text, p.count);
    VXK_TRY(check_parts(ys, count, &p.output, "output"));
    return vxk_call(device, run_unstack, &p, x, 1, ys, count);
}

vxk_status vxk_unstack(vxk_device *device, int axis, const vxk_tensor *x, const vxk_tensor *ys,
                       size_t count) {
    return vxk_blame("unstack", unstack(device, axis, x, ys, count));
}
