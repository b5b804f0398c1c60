// Nearest-neighbour upsampling: y[n, c, d, h, w] = x[n, c, d / fd, h / fh, w / fw].
#include "ops/copy/checks.h"
#include "ops/copy/reference.h"
#include "ops/copy/strided.h"
#include <voxkern/copy.h>

enum { RANK = 5, SPATIAL_AXES = 3 };

typedef struct problem {
    int64_t factors[RANK];
    vxk_tensor output;
} problem;

static vxk_status resolve(const vxk_upsample3d_params *params, const vxk_tensor *x, problem *p) {
    VXK_REQUIRE(params, "the parameters are NULL");
    VXK_REQUIRE(params->layout == VXK_NDHWC || params->layout == VXK_NCDHW, "unknown layout %d",
                (int)params->layout);
    VXK_TRY(vxk_check_shape(x, "input"));
    VXK_REQUIRE(x->rank == RANK, "input has shape %s, expected rank 5", vxk_format_shape(x).text);
    *p = (problem){.factors = {1, 1, 1, 1, 1}, .output = {.dtype = x->dtype, .rank = RANK}};
    for (int i = 0; i < SPATIAL_AXES; i++) {
        VXK_REQUIRE(params->factors[i] >= 1, "the factors are %s, and each must be at least 1",
                    vxk_format_list(params->factors, SPATIAL_AXES).text);
        p->factors[vxk_depth_axis(params->layout) + i] = params->factors[i];
    }
    for (int i = 0; i < RANK; i++) {
        p->output.shape[i] = x->shape[i];
        VXK_TRY(vxk_scale_extent(&p->output.shape[i], p->factors[i]));
    }
    return vxk_check_shape(&p->output, "output");
}

static void reference(const problem *p, const vxk_tensor *x, const vxk_tensor *y) {
    vxk_index from = {0}, to = {0};
    do {
        for (int i = 0; i < RANK; i++) from.at[i] = to.at[i] / p->factors[i];
        vxk_copy_element(x, &from, y, &to);
    } while (vxk_next_index(y, &to));
}

static vxk_status run(vxk_device *device, const void *context, const vxk_tensor *x, const vxk_tensor *y) {
    const problem *p = context;
    if (device->info.kind == VXK_DEVICE_REFERENCE) {
        reference(p, x, y);
        return VXK_OK;
    }
    vxk_copy_loop loops[2 * RANK];
    for (int i = 0; i < RANK; i++) {
        loops[i] = (vxk_copy_loop){x->shape[i], x->strides[i], y->strides[i] * p->factors[i]};
        loops[RANK + i] = (vxk_copy_loop){p->factors[i], 0, y->strides[i]};
    }
    return vxk_copy_loops(device, x, y, loops, 2 * RANK);
}

vxk_status vxk_upsample3d_output(const vxk_upsample3d_params *params, const vxk_tensor *x, vxk_tensor *y) {
    problem p;
    vxk_status status = resolve(params, x, &p);
    if (status == VXK_OK) status = vxk_describe_output(&p.output, y);
    return vxk_blame("upsample3d", status);
}

vxk_status vxk_upsample3d(vxk_device *device, const vxk_upsample3d_params *params, const vxk_tensor *x,
                          const vxk_tensor *y) {
    problem p;
    vxk_status status = resolve(params, x, &p);
    if (status == VXK_OK) status = vxk_check_matches(y, &p.output, "output");
    if (status == VXK_OK) status = vxk_call(device, run, &p, x, 1, y, 1);
    return vxk_blame("upsample3d", status);
}
