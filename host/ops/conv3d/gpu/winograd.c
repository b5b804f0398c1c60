// Winograd on GPUs, slab by slab: transform the input, multiply one matrix for each point, transform back.
#include "ops/conv3d/winograd.h"

#include "base/memory.h"
#include "device/opencl/clblast.h"
#include "ops/conv3d/gpu/gemm.h"
#include "ops/conv3d/gpu/rows.h"
#include "ops/conv3d/gpu/winograd_plan.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

// `product` is a vxk_gemm_kind, and the settings after it are that kernel's.
enum { SETTING_TILE, SETTING_PRODUCT, SETTING_SHAPE };

typedef struct winograd_state {
    vxk_winograd_plan plan;
    vxk_gemm gemm; // of which CLBlast needs only the weights
    conv_args args;
    const vxk_kernel *transform_input, *transform_output;
    vxk_buffer *plain_weights, *terms;
} winograd_state;

static const char *why_not(const vxk_conv3d_op *op) {
    enum { MAX_DILATION = 1 << 24 }; // so that coordinates in a tile do not wrap
    const vxk_conv3d_problem *p = &op->problem;
    if (vxk_gpu_required(op->device)) return vxk_gpu_required(op->device);
    if (p->quantized) return "it is not exact, as 8-bit sums have to be";
    if (p->groups != 1) return "it takes no groups";
    for (int i = 0; i < 3; i++) {
        const vxk_conv3d_axis *a = &p->axes[i];
        if (a->stride != 1 || a->dilation > MAX_DILATION || !(a->kernel == 3 || (i == 0 && a->kernel == 1)))
            return "it needs a 3x3x3 or 1x3x3 kernel with stride 1";
    }
    return op->filter.finite ? NULL : "the weights are not all finite";
}

static bool offer(const vxk_conv3d_op *op, vxk_conv3d_offers *offers, int tile, const vxk_gemm_plan *gemm) {
    vxk_winograd_plan plan = vxk_winograd_make_plan(op->device, &op->problem, tile, gemm);
    if (vxk_winograd_slab(&plan) == 0) return false;
    const vxk_gemm_shape *s = &plan.gemm.shape;
    vxk_conv3d_offer(offers, (vxk_conv3d_choice){.settings = {tile, plan.gemm.kind, s->voxels, s->channels,
                                                              s->group, s->load},
                                                 .run_cost = plan.seconds,
                                                 .setup_cost = 3 * vxk_gpu_packing_seconds(&plan.product) +
                                                               (gemm ? 0 : VXK_CLBLAST_BUILD_SECONDS)});
    return true;
}

// With f16 intermediates, the error of tiles of 4 would be far too large.
static int largest_tile(const vxk_conv3d_problem *p) {
    return p->dtype == VXK_F32 && vxk_winograd_is_accurate(p, MAX_POINTS) ? 4 : 2;
}

static const char *const too_large =
    "one tile exceeds the workspace limit, or its weights the largest buffer";

static const char *propose(const vxk_conv3d_op *op, vxk_conv3d_offers *offers) {
    if (why_not(op)) return why_not(op);
    bool offered = false;
    for (int tile = largest_tile(&op->problem); tile >= 2; tile -= 2) {
        vxk_conv3d_problem product = vxk_winograd_product(&op->problem, tile);
        for (vxk_gemm_kind kind = 0; kind < VXK_GEMM_KINDS; kind++) {
            vxk_gemm_plans plans;
            vxk_gemm_list(op->device, &product, kind, &plans);
            for (int i = 0; i < plans.count; i++)
                if (plans.items[i].parts == 1) offered |= offer(op, offers, tile, &plans.items[i]);
        }
    }
    return offered ? NULL : too_large;
}

static const char *propose_clblast(const vxk_conv3d_op *op, vxk_conv3d_offers *offers) {
    if (why_not(op)) return why_not(op);
    if (op->problem.dtype != VXK_F32) return "CLBlast sums f16 in f16";
    if (vxk_clblast_missing()) return vxk_clblast_missing();
    bool offered = false;
    for (int tile = largest_tile(&op->problem); tile >= 2; tile -= 2)
        offered |= offer(op, offers, tile, NULL);
    return offered ? NULL : too_large;
}

// As the product's filter: [cin][point][cout].
static void transform_weights(const vxk_conv3d_op *op, const vxk_winograd_plan *plan, float scale,
                              float *weights) {
    const vxk_conv3d_problem *p = &op->problem;
    vxk_winograd w = vxk_winograd_make(p, plan->tiles);
    w.scale = scale;
    float points[MAX_POINTS * MAX_POINTS * MAX_POINTS][VXK_WINOGRAD_BATCH];
    for (int64_t i = 0; i < p->cin; i++) {
        for (int64_t first = 0; first < p->cout; first += VXK_WINOGRAD_BATCH) {
            vxk_winograd_transform(&w, p, &op->filter, 0, i, first, points);
            for (int64_t point = 0; point < plan->points; point++)
                memcpy(weights + (i * plan->points + point) * p->cout + first, points[point],
                       (size_t)vxk_min(VXK_WINOGRAD_BATCH, p->cout - first) * sizeof(float));
        }
    }
}

// Moves the weights to the top of f16's range, where none overflows and few are subnormal. Returns the
// inverse.
static float fill_half_range(float *weights, int64_t count) {
    float largest = 0x1p-24F;
    for (int64_t i = 0; i < count; i++) largest = fmaxf(largest, fabsf(weights[i]));
    float scale = ldexpf(1, 14 - ilogbf(largest));
    for (int64_t i = 0; i < count; i++) weights[i] *= scale;
    return 1 / scale;
}

static vxk_status make_product_weights(const vxk_conv3d_op *op, winograd_state *state, float **weights) {
    const vxk_winograd_plan *plan = &state->plan;
    int64_t count = plan->product.cin * plan->points * plan->product.cout;
    *weights = vxk_calloc(count, sizeof(float));
    if (!*weights) return VXK_ERROR_MEMORY;
    float scale = op->problem.dtype == VXK_F16 ? 1 : vxk_winograd_overflow_scale(&op->filter);
    transform_weights(op, plan, scale, *weights);
    state->args.scale = op->problem.dtype == VXK_F16 ? fill_half_range(*weights, count) : 1 / scale;
    return VXK_OK;
}

// Prepares the product as an operator of its own, and takes over its buffers.
static vxk_status prepare_product(vxk_conv3d_op *op, winograd_state *state) {
    const vxk_winograd_plan *plan = &state->plan;
    float *weights = NULL;
    if (!op->estimates) VXK_TRY(make_product_weights(op, state, &weights));
    state->gemm.plan = plan->gemm;
    vxk_conv3d_op product = {.device = op->device,
                             .problem = plan->product,
                             .filter = {.weights = weights},
                             .estimates = op->estimates,
                             .state = &state->gemm};
    vxk_status status =
        plan->clblast ? vxk_gpu_pack_filter(&product, &state->gemm.weights) : vxk_gemm_prepare(&product);
    free(weights);
    for (int i = 0; i < product.buffer_count; i++) op->buffers[op->buffer_count++] = product.buffers[i];
    op->info.weights += product.info.weights;
    return status;
}

static vxk_status build_transform(const vxk_conv3d_op *op, const char *name, const vxk_kernel **kernel) {
    int tile = op->choice.settings[SETTING_TILE];
    int band = tile == 4 && op->device->family == VXK_FAMILY_MALI ? 2 : tile + 2;
    return vxk_gpu_kernel(op, "gpu/conv3d_winograd.cl", name, kernel, "-DTILE=%d -DBAND=%d %s", tile, band,
                          vxk_path_defines(vxk_path_for_values(op->device, op->problem.dtype)));
}

static vxk_status prepare(vxk_conv3d_op *op) {
    winograd_state *state = op->state;
    const int *settings = op->choice.settings;
    bool clblast = op->choice.algorithm == &vxk_conv3d_clblast_winograd;
    vxk_gemm_plan gemm = vxk_gemm_plan_of(settings[SETTING_PRODUCT], settings + SETTING_SHAPE, 1);
    state->plan =
        vxk_winograd_make_plan(op->device, &op->problem, settings[SETTING_TILE], clblast ? NULL : &gemm);
    const vxk_winograd_plan *plan = &state->plan;

    conv_args *args = &state->args;
    *args = vxk_gpu_describe(&op->problem, 1);
    for (int i = 0; i < 3; i++) args->slab.extent[i] = vxk_gpu_radix(plan->grid[i]);
    args->slab.count = vxk_winograd_slab(plan);
    args->pitch = plan->pitch;
    args->sums_at = vxk_winograd_input_bytes(plan) / (int64_t)sizeof(float);
    op->info.workspace = (size_t)(vxk_winograd_input_bytes(plan) + vxk_winograd_product_bytes(plan));

    if (clblast) VXK_TRY(vxk_clblast_build(op->device, true));
    VXK_TRY(build_transform(op, "winograd_input", &state->transform_input));
    VXK_TRY(build_transform(op, "winograd_output", &state->transform_output));
    VXK_TRY(prepare_product(op, state));
    VXK_TRY(vxk_gpu_pack_filter(op, &state->plain_weights));
    return vxk_conv3d_pack_epilogue(op, 0, &args->epilogue, &state->terms);
}

static vxk_status multiply_with_clblast(vxk_device *device, const winograd_state *state, int64_t tiles) {
    const vxk_winograd_plan *plan = &state->plan;
    int64_t cin = plan->product.cin, cout = plan->product.cout;
    for (int64_t first = 0; first < plan->points; first += plan->batch) {
        vxk_matrix_product product = {
            plan->batch,
            tiles,
            cout,
            cin,
            {&device->workspace, first * tiles * cin, cin, tiles * cin, false},
            {state->gemm.weights, first * cout, plan->points * cout, cout, false},
            {&device->workspace, state->args.sums_at + first * tiles * cout, cout, tiles * cout, false}};
        VXK_TRY(vxk_clblast_multiply(device, &product));
    }
    return VXK_OK;
}

static vxk_status multiply(vxk_device *device, const winograd_state *state, int64_t tiles) {
    if (state->plan.clblast) return multiply_with_clblast(device, state, tiles);
    conv_args args = state->gemm.args;
    args.x = (volume_view){.channel = 1, .axis = {0, 0, args.cin}};
    args.x_group = tiles * args.cin;
    args.axes[2].in = args.slab.count = tiles;
    args.sums_at = state->args.sums_at;
    args.raw = true;
    return vxk_gemm_launch(device, &state->gemm, &args, state->terms,
                           (vxk_gpu_buffers){&device->workspace, &device->workspace, state->terms});
}

static vxk_status launch_transform(vxk_device *device, const vxk_kernel *kernel, vxk_buffer *const *buffers,
                                   const conv_args *args, int64_t planes, int64_t channels) {
    return vxk_gpu_launch(device, kernel, buffers, args,
                          vxk_round_up(args->slab.count * channels, WARP) * planes,
                          (int)vxk_max(planes * WARP, VXK_GPU_GROUP));
}

static vxk_status run_slab(const vxk_conv3d_op *op, const conv_args *args, vxk_gpu_buffers b) {
    const winograd_state *state = op->state;
    const vxk_winograd_plan *plan = &state->plan;
    vxk_buffer *workspace = &op->device->workspace;
    VXK_TRY(launch_transform(op->device, state->transform_input, (vxk_buffer *[]){b.x, workspace, NULL}, args,
                             plan->planes, plan->product.cin));
    VXK_TRY(multiply(op->device, state, args->slab.count));
    return launch_transform(
        op->device, state->transform_output,
        (vxk_buffer *[]){b.x, state->plain_weights, state->terms, b.y, b.residual, workspace, NULL}, args,
        plan->tiles[0], args->cout);
}

static vxk_status run(const vxk_conv3d_op *op, const vxk_conv3d_operands *operands) {
    return vxk_gpu_run_slabs(op, ((const winograd_state *)op->state)->args, run_slab, operands);
}

const vxk_conv3d_algorithm vxk_conv3d_gpu_winograd = {
    .name = "gpu_winograd",
    .setting_names = {"tile", "product", "voxels", "channels", "group", "load"},
    .state_size = sizeof(winograd_state),
    .propose = propose,
    .prepare = prepare,
    .run = run};

const vxk_conv3d_algorithm vxk_conv3d_clblast_winograd = {.name = "clblast_winograd",
                                                          .setting_names = {"tile"},
                                                          .state_size = sizeof(winograd_state),
                                                          .propose = propose_clblast,
                                                          .prepare = prepare,
                                                          .run = run};
