// The checks of mean, argmax and softmax.
#include "ops/reduce/checks.h"
#include "ops/reduce/launch.h"
#include "ops/reduce/reference.h"
#include <voxkern/reduce.h>

typedef struct problem {
    vxk_reduction reduction;
    int axis; // of argmax and softmax
    vxk_tensor output;
} problem;

static void describe_output(const vxk_tensor *x, vxk_dtype dtype, bool keeps_axes, problem *p) {
    p->output = (vxk_tensor){.dtype = dtype};
    for (int i = 0; i < x->rank; i++)
        if (keeps_axes || !p->reduction.reduced[i])
            p->output.shape[p->output.rank++] = p->reduction.reduced[i] ? 1 : x->shape[i];
}

static vxk_tensor with_reduced_axes(const problem *p, const vxk_tensor *x, const vxk_tensor *y) {
    if (y->rank == x->rank) return *y;
    vxk_tensor full = *y;
    full.rank = x->rank;
    for (int i = 0, kept = 0; i < x->rank; i++) {
        full.shape[i] = p->reduction.reduced[i] ? 1 : x->shape[i];
        full.strides[i] = p->reduction.reduced[i] ? 0 : y->strides[kept++];
    }
    return full;
}

static vxk_status run(vxk_device *device, const void *context, const vxk_tensor *x,
                      const vxk_tensor *output) {
    const problem *p = context;
    vxk_tensor y = with_reduced_axes(p, x, output);
    if (device->info.kind != VXK_DEVICE_REFERENCE) return vxk_launch_reduction(device, &p->reduction, x, &y);
    switch (p->reduction.kind) {
    case REDUCE_SUM: vxk_mean_reference(x, &y); break;
    case REDUCE_ARGMAX: vxk_argmax_reference(p->axis, p->reduction.takes_last, x, &y); break;
    default: vxk_softmax_reference(p->axis, x, &y);
    }
    return VXK_OK;
}

static vxk_status resolve_mean(const vxk_mean_params *given, const vxk_tensor *x, problem *p) {
    vxk_mean_params params = given ? *given : (vxk_mean_params){0};
    VXK_TRY(vxk_check_floats(x, "input"));
    VXK_REQUIRE(params.axis_count >= 0 && params.axis_count <= x->rank,
                "%d axes are named, but the input has rank %d", params.axis_count, x->rank);
    *p = (problem){.reduction.kind = REDUCE_SUM};
    for (int i = 0; i < x->rank; i++) p->reduction.reduced[i] = params.axis_count == 0;
    for (int i = 0; i < params.axis_count; i++) {
        VXK_TRY(vxk_resolve_axis(&params.axes[i], x->rank, "input"));
        VXK_REQUIRE(!p->reduction.reduced[params.axes[i]], "axis %d is named twice", params.axes[i]);
        p->reduction.reduced[params.axes[i]] = true;
    }
    describe_output(x, x->dtype, params.keeps_axes, p);
    return VXK_OK;
}

vxk_status vxk_mean_output(const vxk_mean_params *params, const vxk_tensor *x, vxk_tensor *y) {
    problem p;
    vxk_status status = resolve_mean(params, x, &p);
    return vxk_blame("mean", status == VXK_OK ? vxk_describe_output(&p.output, y) : status);
}

vxk_status vxk_mean(vxk_device *device, const vxk_mean_params *params, const vxk_tensor *x,
                    const vxk_tensor *y) {
    problem p;
    vxk_status status = resolve_mean(params, x, &p);
    if (status == VXK_OK) status = vxk_check_matches(y, &p.output, "output");
    return vxk_blame("mean", status == VXK_OK ? vxk_call(device, run, &p, x, 1, y, 1) : status);
}

// -1 for a type that holds no index.
static int64_t largest_index(vxk_dtype dtype) {
    switch (dtype) {
    case VXK_U8: return UINT8_MAX;
    case VXK_S8: return INT8_MAX;
    case VXK_U16: return UINT16_MAX;
    case VXK_S16: return INT16_MAX;
    case VXK_U32:
    case VXK_S32:
    case VXK_U64:
    case VXK_S64: return INT64_MAX;
    default: return -1;
    }
}

static vxk_status resolve_axis(int axis, const vxk_tensor *x, problem *p) {
    VXK_TRY(vxk_check_floats(x, "input"));
    VXK_TRY(vxk_resolve_axis(&axis, x->rank, "input"));
    *p = (problem){.reduction.kind = REDUCE_SOFTMAX, .axis = axis};
    p->reduction.reduced[axis] = true;
    return VXK_OK;
}

static vxk_status resolve_argmax(const vxk_argmax_params *given, const vxk_tensor *x, problem *p) {
    vxk_argmax_params params = given ? *given : (vxk_argmax_params){0};
    VXK_TRY(resolve_axis(params.axis, x, p));
    vxk_dtype dtype = params.dtype ? params.dtype : VXK_S64;
    int64_t extent = x->shape[p->axis];
    VXK_REQUIRE(vxk_dtype_name(dtype), "unknown type %d", (int)dtype);
    VXK_REQUIRE(extent > 0, "axis %d of the input %s is empty", p->axis, vxk_format_shape(x).text);
    VXK_REQUIRE(extent <= INT32_MAX, "axis %d has %" PRId64 " elements; the limit is %d", p->axis, extent,
                INT32_MAX);
    VXK_REQUIRE(largest_index(dtype) >= 0, "an index needs an integer type, not %s", vxk_dtype_name(dtype));
    VXK_REQUIRE(extent - 1 <= largest_index(dtype), "%s cannot hold the index %" PRId64,
                vxk_dtype_name(dtype), extent - 1);
    p->reduction.kind = REDUCE_ARGMAX;
    p->reduction.takes_last = params.takes_last;
    describe_output(x, dtype, params.keeps_axis, p);
    return vxk_check_shape(&p->output, "output");
}

vxk_status vxk_argmax_output(const vxk_argmax_params *params, const vxk_tensor *x, vxk_tensor *y) {
    problem p;
    vxk_status status = resolve_argmax(params, x, &p);
    return vxk_blame("argmax", status == VXK_OK ? vxk_describe_output(&p.output, y) : status);
}

vxk_status vxk_argmax(vxk_device *device, const vxk_argmax_params *params, const vxk_tensor *x,
                      const vxk_tensor *y) {
    problem p;
    vxk_status status = resolve_argmax(params, x, &p);
    if (status == VXK_OK) status = vxk_check_matches(y, &p.output, "output");
    return vxk_blame("argmax", status == VXK_OK ? vxk_call(device, run, &p, x, 1, y, 1) : status);
}

vxk_status vxk_softmax(vxk_device *device, int axis, const vxk_tensor *x, const vxk_tensor *y) {
    problem p;
    vxk_status status = resolve_axis(axis, x, &p);
    if (status == VXK_OK) status = vxk_check_matches(y, x, "output");
    if (status == VXK_OK) status = vxk_call_in_place(device, run, &p, x, 1, 0, y, 1);
    return vxk_blame("softmax", status);
}
