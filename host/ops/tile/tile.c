// NumPy's tile: y[i, j, ...] = x[i % shape[0], j % shape[1], ...], with the axes aligned at the last one.
#include "ops/copy/checks.h"
#include "ops/copy/reference.h"
#include "ops/copy/strided.h"
#include <voxkern/copy.h>

static vxk_status resolve(const vxk_tile_params *params, const vxk_tensor *x, vxk_tensor *output) {
    VXK_REQUIRE(params, "the parameters are NULL");
    VXK_REQUIRE(params->rank >= 0 && params->rank <= VXK_MAX_RANK, "there are %d repeats, outside 0 to %d",
                params->rank, VXK_MAX_RANK);
    VXK_TRY(vxk_check_shape(x, "input"));
    *output = (vxk_tensor){.dtype = x->dtype, .rank = (int)vxk_max(x->rank, params->rank)};
    for (int back = 1; back <= output->rank; back++) {
        int64_t repeats = back <= params->rank ? params->repeats[params->rank - back] : 1;
        VXK_REQUIRE(repeats >= 0, "the repeats are %s, and none may be negative",
                    vxk_format_list(params->repeats, params->rank).text);
        int64_t *extent = &output->shape[output->rank - back];
        *extent = back <= x->rank ? x->shape[x->rank - back] : 1;
        VXK_TRY(vxk_scale_extent(extent, repeats));
    }
    return vxk_check_shape(output, "output");
}

static void reference(const vxk_tensor *x, const vxk_tensor *y) {
    vxk_index from = {0}, to = {0};
    do {
        for (int i = 0; i < x->rank; i++) from.at[i] = to.at[y->rank - x->rank + i] % x->shape[i];
        vxk_copy_element(x, &from, y, &to);
    } while (vxk_next_index(y, &to));
}

static vxk_status run(vxk_device *device, const void *context, const vxk_tensor *x, const vxk_tensor *y) {
    (void)context;
    if (device->info.kind == VXK_DEVICE_REFERENCE) {
        reference(x, y);
        return VXK_OK;
    }
    vxk_copy_loop loops[VXK_MAX_COPY_LOOPS];
    for (int i = 0, own = x->rank - y->rank; i < y->rank; i++, own++) {
        int64_t extent = own < 0 ? 1 : x->shape[own];
        loops[i] = (vxk_copy_loop){extent, own < 0 ? 0 : x->strides[own], y->strides[i]};
        loops[y->rank + i] = (vxk_copy_loop){y->shape[i] / extent, 0, y->strides[i] * extent};
    }
    return vxk_copy_loops(device, x, y, loops, 2 * y->rank);
}

static vxk_status repeat_one_axis(const vxk_tensor *x, int axis, int64_t count, vxk_tile_params *params) {
    VXK_REQUIRE(params, "the place for the parameters is NULL");
    VXK_TRY(vxk_check_shape(x, "input"));
    VXK_TRY(vxk_resolve_axis(&axis, x->rank, "input"));
    VXK_REQUIRE(count >= 0, "the count %" PRId64 " is negative", count);
    *params = (vxk_tile_params){.rank = x->rank};
    for (int i = 0; i < x->rank; i++) params->repeats[i] = i == axis ? count : 1;
    return VXK_OK;
}

vxk_status vxk_tile_along_axis(const vxk_tensor *x, int axis, int64_t count, vxk_tile_params *params) {
    return vxk_blame("tile", repeat_one_axis(x, axis, count, params));
}

vxk_status vxk_tile_output(const vxk_tile_params *params, const vxk_tensor *x, vxk_tensor *y) {
    vxk_tensor output;
    vxk_status status = resolve(params, x, &output);
    if (status == VXK_OK) status = vxk_describe_output(&output, y);
    return vxk_blame("tile", status);
}

vxk_status vxk_tile(vxk_device *device, const vxk_tile_params *params, const vxk_tensor *x,
                    const vxk_tensor *y) {
    vxk_tensor output;
    vxk_status status = resolve(params, x, &output);
    if (status == VXK_OK) status = vxk_check_matches(y, &output, "output");
    if (status == VXK_OK) status = vxk_call(device, run, NULL, x, 1, y, 1);
    return vxk_blame("tile", status);
}
