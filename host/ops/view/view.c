#include "ops/copy/checks.h"
#include "tensor/broadcast.h"
#include <string.h>
#include <voxkern/view.h>

typedef vxk_status (*view_maker)(const void *params, const vxk_tensor *x, vxk_tensor *view);

// `make` gets two checked copies of `x`, and changes the second.
static vxk_status make_view(view_maker make, const void *params, const vxk_tensor *x, vxk_tensor *view) {
    vxk_tensor input, made, checked;
    VXK_TRY(vxk_make_layout(x, "input", &input));
    // The strides of an empty tensor are unchecked, and lead nowhere.
    if (vxk_element_count(&input) == 0) memset(input.strides, 0, sizeof input.strides);
    made = input;
    VXK_TRY(make(params, &input, &made));
    VXK_TRY(vxk_make_layout(&made, "output", &checked));
    return vxk_describe_output(&checked, view);
}

static vxk_status check_count(int count, const char *what) {
    VXK_REQUIRE(count >= 0 && count <= VXK_MAX_RANK, "%d %s are outside 0 to %d", count, what, VXK_MAX_RANK);
    return VXK_OK;
}

static vxk_status resolve_extents(const vxk_shape *shape, const vxk_tensor *x, vxk_tensor *view) {
    VXK_TRY(check_count(shape->rank, "axes"));
    int open = -1;
    view->rank = shape->rank;
    for (int i = 0; i < shape->rank; i++) {
        if (shape->extents[i] == -1 && open < 0) open = i;
        view->shape[i] = open == i ? 1 : shape->extents[i];
    }
    VXK_TRY(vxk_check_shape(view, "output"));
    int64_t count = vxk_element_count(x), given = vxk_element_count(view);
    if (open >= 0 && given > 0) view->shape[open] = count / given;
    VXK_REQUIRE(vxk_element_count(view) == count && (open < 0 || given > 0),
                "the %" PRId64 " elements of %s do not make the shape %s", count, vxk_format_shape(x).text,
                vxk_format_list(shape->extents, shape->rank).text);
    return VXK_OK;
}

static vxk_status reshape(const void *params, const vxk_tensor *x, vxk_tensor *view) {
    VXK_TRY(resolve_extents(params ? params : &(vxk_shape){0}, x, view));
    if (vxk_element_count(x) == 0) return VXK_OK;
    // From the last axis on, each new axis is cut from a run of evenly spaced elements.
    int64_t run = 1, stride = 1;
    for (int i = view->rank - 1, source = x->rank; i >= 0; i--) {
        while (run % view->shape[i] != 0) {
            if (x->shape[--source] == 1) continue;
            if (run == 1) stride = x->strides[source];
            if (x->strides[source] != stride * run)
                return VXK_FAIL(VXK_ERROR_UNSUPPORTED, "%s with the strides %s has no view of the shape %s",
                                vxk_format_shape(x).text, vxk_format_list(x->strides, x->rank).text,
                                vxk_format_shape(view).text);
            run *= x->shape[source];
        }
        view->strides[i] = stride;
        run /= view->shape[i];
        stride *= view->shape[i];
    }
    return VXK_OK;
}

vxk_status vxk_reshape_view(const vxk_shape *shape, const vxk_tensor *x, vxk_tensor *view) {
    return vxk_blame("reshape", make_view(reshape, shape, x, view));
}

static vxk_status expand(const void *params, const vxk_tensor *x, vxk_tensor *view) {
    const vxk_shape *shape = params ? params : &(vxk_shape){0};
    VXK_TRY(check_count(shape->rank, "axes"));
    vxk_tensor both = {.rank = shape->rank};
    memcpy(both.shape, shape->extents, sizeof both.shape);
    VXK_REQUIRE(vxk_broadcast_shape(&both, x), "the shapes %s and %s do not broadcast",
                vxk_format_shape(x).text, vxk_format_shape(&both).text);
    *view = vxk_broadcast_view(x, &both);
    return VXK_OK;
}

vxk_status vxk_expand_view(const vxk_shape *shape, const vxk_tensor *x, vxk_tensor *view) {
    return vxk_blame("expand", make_view(expand, shape, x, view));
}

static vxk_status claim_axis(int *axis, const vxk_tensor *x, bool *taken) {
    VXK_TRY(vxk_resolve_axis(axis, x->rank, "input"));
    VXK_REQUIRE(!taken[*axis], "axis %d is given twice", *axis);
    taken[*axis] = true;
    return VXK_OK;
}

static vxk_status transpose(const void *params, const vxk_tensor *x, vxk_tensor *view) {
    const vxk_transpose_params *p = params ? params : &(vxk_transpose_params){0};
    VXK_REQUIRE(p->rank == 0 || p->rank == x->rank, "%d axes are given for the input %s", p->rank,
                vxk_format_shape(x).text);
    bool taken[VXK_MAX_RANK] = {false};
    for (int i = 0; i < x->rank; i++) {
        int axis = p->rank ? p->axes[i] : x->rank - 1 - i;
        VXK_TRY(claim_axis(&axis, x, taken));
        view->shape[i] = x->shape[axis];
        view->strides[i] = x->strides[axis];
    }
    return VXK_OK;
}

vxk_status vxk_transpose_view(const vxk_transpose_params *params, const vxk_tensor *x, vxk_tensor *view) {
    return vxk_blame("transpose", make_view(transpose, params, x, view));
}

static int64_t clamp_bound(int64_t bound, int64_t extent, int64_t step) {
    int64_t lowest = step < 0 ? -1 : 0;
    return vxk_max(lowest, vxk_min(bound < 0 ? bound + extent : bound, extent + lowest));
}

static vxk_status slice(const void *params, const vxk_tensor *x, vxk_tensor *view) {
    const vxk_slice_params *p = params ? params : &(vxk_slice_params){0};
    VXK_TRY(check_count(p->count, "ranges"));
    bool taken[VXK_MAX_RANK] = {false};
    for (int i = 0; i < p->count; i++) {
        vxk_range range = p->ranges[i];
        VXK_TRY(claim_axis(&range.axis, x, taken));
        int64_t extent = x->shape[range.axis], stride = x->strides[range.axis];
        int64_t step = range.step ? vxk_max(-extent - 1, vxk_min(range.step, extent + 1)) : 1;
        int64_t start = clamp_bound(range.start, extent, step), stop = clamp_bound(range.stop, extent, step);
        int64_t count = vxk_max(0, vxk_ceil_div(step < 0 ? start - stop : stop - start, imaxabs(step)));
        view->shape[range.axis] = count;
        view->strides[range.axis] = stride * step;
        if (count > 0) view->offset += start * stride * (int64_t)vxk_dtype_size(x->dtype);
    }
    return VXK_OK;
}

vxk_status vxk_slice_view(const vxk_slice_params *params, const vxk_tensor *x, vxk_tensor *view) {
    return vxk_blame("slice", make_view(slice, params, x, view));
}
