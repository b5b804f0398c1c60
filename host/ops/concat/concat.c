// Concat and split: the parts are consecutive ranges of the whole along one axis.
#include "ops/copy/checks.h"
#include "ops/copy/reference.h"
#include "ops/copy/strided.h"
#include <voxkern/copy.h>

typedef struct problem {
    int axis;
    size_t count;
    bool joins;
} problem;

// Describes what the parts add up to. They have the type and the other extents of `like`.
static vxk_status join_shapes(const problem *p, const vxk_tensor *parts, const vxk_tensor *like,
                              vxk_tensor *whole) {
    const char *role = p->joins ? "input" : "output";
    *whole = (vxk_tensor){.dtype = like->dtype, .rank = like->rank};
    memcpy(whole->shape, like->shape, like->rank * sizeof *like->shape);
    int64_t total = 0;
    for (size_t i = 0; i < p->count; i++) {
        if (parts[i].rank == like->rank) whole->shape[p->axis] = parts[i].shape[p->axis];
        VXK_TRY(vxk_check_listed(parts, i, whole, role));
        VXK_REQUIRE(!__builtin_add_overflow(total, parts[i].shape[p->axis], &total),
                    "the %ss are too large: their extents along axis %d overflow", role, p->axis);
    }
    whole->shape[p->axis] = total;
    return VXK_OK;
}

static vxk_status resolve_concat(problem *p, const vxk_tensor *xs, vxk_tensor *output) {
    VXK_REQUIRE(p->count > 0, "there are no inputs");
    VXK_REQUIRE(xs, "the list of %zu inputs is NULL", p->count);
    VXK_TRY(vxk_check_shape(xs, "input 0"));
    VXK_TRY(vxk_resolve_axis(&p->axis, xs->rank, "input"));
    VXK_TRY(join_shapes(p, xs, xs, output));
    return vxk_check_shape(output, "output");
}

static void reference(const problem *p, const vxk_tensor *whole, const vxk_tensor *parts) {
    int64_t start = 0;
    for (const vxk_tensor *part = parts; part < parts + p->count; start += part++->shape[p->axis]) {
        if (vxk_element_count(part) == 0) continue;
        vxk_index in_part = {0};
        do {
            vxk_index in_whole = in_part;
            in_whole.at[p->axis] += start;
            if (p->joins)
                vxk_copy_element(part, &in_part, whole, &in_whole);
            else
                vxk_copy_element(whole, &in_whole, part, &in_part);
        } while (vxk_next_index(part, &in_part));
    }
}

// Neighbours of equal extent go in one copy.
static vxk_status copy_parts(vxk_device *device, const problem *p, const vxk_tensor *whole,
                             const vxk_tensor *parts) {
    if (device->info.kind == VXK_DEVICE_REFERENCE) {
        reference(p, whole, parts);
        return VXK_OK;
    }
    vxk_tensor slot = *whole;
    for (size_t first = 0, end = 0; first < p->count; first = end) {
        int64_t extent = slot.shape[p->axis] = parts[first].shape[p->axis],
                step = extent * whole->strides[p->axis];
        while (end < p->count && parts[end].shape[p->axis] == extent) end++;
        if (extent == 0) continue;
        VXK_TRY(p->joins ? vxk_copy_to_slots(device, &parts[first], end - first, &slot, step)
                         : vxk_copy_from_slots(device, &slot, step, &parts[first], end - first));
        slot.offset += (int64_t)(end - first) * step * (int64_t)vxk_dtype_size(slot.dtype);
    }
    return VXK_OK;
}

static vxk_status run(vxk_device *device, const void *context, const vxk_tensor *xs, const vxk_tensor *ys) {
    const problem *p = context;
    return copy_parts(device, p, p->joins ? ys : xs, p->joins ? xs : ys);
}

vxk_status vxk_concat_output(int axis, const vxk_tensor *xs, size_t count, vxk_tensor *y) {
    vxk_tensor output;
    vxk_status status = resolve_concat(&(problem){axis, count, true}, xs, &output);
    if (status == VXK_OK) status = vxk_describe_output(&output, y);
    return vxk_blame("concat", status);
}

vxk_status vxk_concat(vxk_device *device, int axis, const vxk_tensor *xs, size_t count, const vxk_tensor *y) {
    problem p = {axis, count, true};
    vxk_tensor output;
    vxk_status status = resolve_concat(&p, xs, &output);
    if (status == VXK_OK) status = vxk_check_matches(y, &output, "output");
    if (status == VXK_OK) status = vxk_call(device, run, &p, xs, count, y, 1);
    return vxk_blame("concat", status);
}

static vxk_status split(vxk_device *device, problem p, const vxk_tensor *x, const vxk_tensor *ys) {
    VXK_TRY(vxk_check_shape(x, "input"));
    VXK_TRY(vxk_resolve_axis(&p.axis, x->rank, "input"));
    VXK_REQUIRE(ys || p.count == 0, "the list of %zu outputs is NULL", p.count);
    vxk_tensor joined;
    VXK_TRY(join_shapes(&p, ys, x, &joined));
    VXK_REQUIRE(joined.shape[p.axis] == x->shape[p.axis],
                "the outputs add up to %" PRId64 " along axis %d, but the input has shape %s",
                joined.shape[p.axis], p.axis, vxk_format_shape(x).text);
    return vxk_call(device, run, &p, x, 1, ys, p.count);
}

vxk_status vxk_split(vxk_device *device, int axis, const vxk_tensor *x, const vxk_tensor *ys, size_t count) {
    return vxk_blame("split", split(device, (problem){axis, count, false}, x, ys));
}
