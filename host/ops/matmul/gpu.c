// Runs a plan on kernels/gpu/matmul.cl, or a large one through CLBlast.
#include "device/opencl/gpu.h"
#include "base/numbers.h"
#include "device/opencl/clblast.h"
#include "ops/elementwise/chain.h"
#include "ops/matmul/plan.h"
#include <stdio.h>

enum { QUAD = 4, SHARES = 16, EXPECTED_RUNS = 10000 };

// An estimate. Without local memory, a desktop GPU's caches set the pace.
static double own_seconds(const vxk_device *device, const vxk_product_plan *plan) {
    const matmul_args *p = &plan->args;
    double products =
        (double)plan->matrices * (double)vxk_round_up(p->rows, QUAD) * (double)p->columns * (double)p->depth;
    return products /
           ((device->family == VXK_FAMILY_DESKTOP ? 0.15 : 0.3) * vxk_gpu_peak(&vxk_gpu_of(device)->rates));
}

static vxk_status run_own_kernel(vxk_device *device, const vxk_product_plan *plan) {
    const vxk_gpu_rates *rates = &vxk_gpu_of(device)->rates;
    gpu_matmul_args args = {.product = plan->args};
    int64_t across = vxk_ceil_div(plan->args.columns, QUAD),
            bands = plan->matrices * vxk_ceil_div(plan->args.rows, QUAD);
    bool splits = across * bands < rates->units * rates->lanes &&
                  plan->args.depth >= 4 * (int64_t)QUAD * SHARES &&
                  device->local_memory >= sizeof(float[QUAD][QUAD]) * MATMUL_GPU_GROUP;
    vxk_buffer *buffers[] = {plan->a, plan->b, plan->c, plan->y};
    vxk_launch launch = {NULL,
                         buffers,
                         VXK_COUNT(buffers),
                         &args,
                         sizeof args,
                         .local = {splits ? MATMUL_GPU_GROUP / SHARES : MATMUL_GPU_GROUP / QUAD,
                                   splits ? 1 : QUAD, splits ? SHARES : 1}};
    char defines[32];
    snprintf(defines, sizeof defines, "-DTYPE=%d -DSPLITS=%d", plan->args.type, splits);
    VXK_TRY(vxk_device_kernel(device, "gpu/matmul.cl", "matmul", defines, &launch.kernel));
    vxk_device_fit_group(device, launch.kernel, launch.local);
    double launches = fmin(own_seconds(device, plan) / rates->launch_limit, (double)bands);
    int64_t part = vxk_round_up(vxk_ceil_div(bands, (int64_t)launches + 1), QUAD);
    for (; args.first < bands; args.first += part) {
        args.count = vxk_min(part, bands - args.first);
        launch.global[0] = (size_t)across, launch.global[1] = (size_t)args.count;
        VXK_TRY(vxk_device_launch(device, &launch));
    }
    return VXK_OK;
}

// CLBlast needs one dense axis and aligned memory, and counts in int.
static bool describe_matrix(const vxk_buffer *buffer, const matrix_view *view, int64_t rows, int64_t columns,
                            vxk_matrix *m) {
    const int64_t size = sizeof(float);
    bool transposed = view->column != size;
    *m = (vxk_matrix){buffer, view->offset / size, (transposed ? view->column : view->row) / size,
                      view->batch[0] / size, transposed};
    return (!transposed || view->row == size) && m->pitch >= (transposed ? rows : columns) &&
           m->stride >= 0 && !buffer->borrowed && buffer->size / sizeof(float) <= INT32_MAX;
}

static size_t scratch_bytes(const vxk_matrix_product *product) {
    return sizeof(float) *
           (size_t)vxk_clblast_scratch_floats(product->rows, product->columns, product->depth);
}

static bool prefers_clblast(const vxk_device *device, const vxk_product_plan *plan,
                            vxk_matrix_product *product) {
    const matmul_args *p = &plan->args;
    *product = (vxk_matrix_product){plan->matrices, p->rows, p->columns, p->depth, {0}, {0}, {0}};
    double saved = own_seconds(device, plan) -
                   vxk_clblast_seconds(device, plan->matrices, p->rows, p->columns, p->depth);
    return p->type == TYPE_F32 && p->alpha == 1 && p->batch_rank <= 1 &&
           saved * EXPECTED_RUNS > VXK_CLBLAST_BUILD_SECONDS &&
           describe_matrix(plan->a, &p->a, p->rows, p->depth, &product->a) &&
           describe_matrix(plan->b, &p->b, p->depth, p->columns, &product->b) &&
           describe_matrix(plan->y, &p->y, p->rows, p->columns, &product->c) && !product->c.transposed &&
           scratch_bytes(product) <= device->workspace_limit / (size_t)plan->matrices &&
           !vxk_clblast_missing();
}

static vxk_tensor tensor_of(const vxk_product_plan *plan, vxk_buffer *buffer, const matrix_view *view) {
    const int64_t size = sizeof(float);
    return (vxk_tensor){.dtype = VXK_F32,
                        .rank = 3,
                        .shape = {plan->matrices, plan->args.rows, plan->args.columns},
                        .strides = {view->batch[0] / size, view->row / size, view->column / size},
                        .buffer = buffer,
                        .offset = view->offset};
}

static vxk_status add_c(vxk_device *device, const vxk_product_plan *plan) {
    vxk_elementwise_params params = {
        .step_count = 2,
        .steps = {{.kind = VXK_STEP_MUL, .alpha = plan->args.beta, .constant = true},
                  {.kind = VXK_STEP_ADD}}};
    vxk_tensor xs[] = {tensor_of(plan, plan->c, &plan->args.c), tensor_of(plan, plan->y, &plan->args.y)};
    return vxk_chain_run(device, &(vxk_chain){&params, VXK_COUNT(xs), VXK_IN_F32}, xs, &xs[1]);
}

vxk_status vxk_product_on_gpu(vxk_device *device, const vxk_product_plan *plan) {
    vxk_matrix_product product;
    if (!prefers_clblast(device, plan, &product)) return run_own_kernel(device, plan);
    if (vxk_clblast_build(device, plan->matrices > 1) != VXK_OK) {
        vxk_log(&device->logger, VXK_LOG_WARNING, "multiplying without CLBlast: %s", vxk_last_error());
        return run_own_kernel(device, plan);
    }
    vxk_log(&device->logger, VXK_LOG_DEBUG, "multiplying through CLBlast");
    VXK_TRY(vxk_device_reserve(device, scratch_bytes(&product)));
    VXK_TRY(vxk_clblast_multiply(device, &product));
    return plan->args.beta != 0 ? add_c(device, plan) : VXK_OK;
}
