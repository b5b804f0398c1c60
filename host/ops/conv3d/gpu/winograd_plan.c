#include "ops/conv3d/gpu/winograd_plan.h"

#include "device/opencl/clblast.h"

int64_t vxk_winograd_input_bytes(const vxk_winograd_plan *plan) {
    return plan->points * vxk_winograd_slab(plan) * plan->product.cin *
           (int64_t)vxk_dtype_size(plan->product.dtype);
}

int64_t vxk_winograd_product_bytes(const vxk_winograd_plan *plan) {
    return plan->points * vxk_winograd_slab(plan) * plan->pitch * (int64_t)sizeof(float);
}

static void set_slab(vxk_winograd_plan *plan, int64_t tiles) {
    plan->product.axes[2].in = plan->product.axes[2].out = tiles;
}

// A dilated convolution is one without dilation on each of several interleaved grids.
static void cut_into_tiles(const vxk_conv3d_problem *p, int tile, vxk_winograd_plan *plan) {
    plan->tile_count = p->batch;
    plan->points = 1;
    for (int i = 2; i >= 0; i--) {
        const vxk_conv3d_axis *a = &p->axes[i];
        plan->tiles[i] = a->kernel == 1 ? 1 : tile;
        plan->grid[i] = vxk_ceil_div(a->out, a->dilation * plan->tiles[i]) * a->dilation;
        if (a->out < a->dilation) plan->grid[i] = a->out;
        plan->tile_count *= plan->grid[i];
        plan->planes = plan->tiles[i] + a->kernel - 1;
        plan->points *= plan->planes;
    }
}

static double transform_seconds(const vxk_device *device, const vxk_conv3d_problem *p,
                                const vxk_winograd_plan *plan) {
    enum { LOAD_CLOCKS = 5, POINT_CLOCKS = 8, START_CLOCKS = 400 };
    double tiles = (double)vxk_winograd_slab(plan), plane = (double)plan->points / (double)plan->planes;
    double mixed_planes = plan->planes == 1 ? 1 : plan->tiles[0];
    double clocks = START_CLOCKS + plane * (POINT_CLOCKS + LOAD_CLOCKS * mixed_planes);
    double tensors = vxk_gpu_tensor_bytes(p) * tiles / (double)plan->tile_count;
    return vxk_gpu_seconds(device, tiles * (double)(plan->planes * plan->product.cin), clocks,
                           (double)vxk_winograd_input_bytes(plan) + tensors / 2) +
           vxk_gpu_seconds(device, tiles * (double)(plan->tiles[0] * p->cout), clocks,
                           (double)vxk_winograd_product_bytes(plan) + tensors / 2);
}

static double product_seconds(vxk_device *device, const vxk_winograd_plan *plan) {
    const vxk_conv3d_problem *product = &plan->product;
    if (!plan->clblast)
        return vxk_gemm_seconds(device, product, &plan->gemm,
                                (double)(vxk_winograd_input_bytes(plan) + vxk_winograd_product_bytes(plan)));
    return (double)plan->points / (double)plan->batch *
           vxk_clblast_seconds(device, plan->batch, vxk_winograd_slab(plan), product->cout, product->cin);
}

// Slabs of equal size, at most `most` tiles each, and in whole blocks of the product where they can be.
static void balance(vxk_device *device, const vxk_conv3d_problem *p, int64_t most, vxk_winograd_plan *plan) {
    int64_t block = plan->clblast ? 1 : plan->gemm.shape.voxels;
    if (most < block) block = 1;
    int64_t slabs = vxk_ceil_div(plan->tile_count, most / block * block);
    set_slab(plan, vxk_min(vxk_round_up(vxk_ceil_div(plan->tile_count, slabs), block), plan->tile_count));
    plan->seconds = (double)slabs * (transform_seconds(device, p, plan) + product_seconds(device, plan));
}

// CLBlast allocates scratch memory of its own for a batch, which gets half of the limit. Returns the most
// tiles for which a batch of several points stays within that.
static int64_t fit_batch(int64_t bytes, int64_t most, vxk_winograd_plan *plan) {
    for (; most > 0; most /= 2) {
        int64_t floats = vxk_clblast_scratch_floats(most, plan->product.cout, plan->product.cin);
        plan->batch = vxk_min(plan->points, bytes / (int64_t)sizeof(float) / floats);
        while (plan->batch > 1 && plan->points % plan->batch) plan->batch--;
        if (plan->batch > 1) break;
    }
    return most;
}

vxk_conv3d_problem vxk_winograd_product(const vxk_conv3d_problem *p, int tile) {
    vxk_winograd_plan plan = {0};
    cut_into_tiles(p, tile, &plan);
    const vxk_conv3d_axis unit = {.in = 1, .out = 1, .kernel = 1, .stride = 1, .dilation = 1};
    return (vxk_conv3d_problem){.dtype = p->dtype,
                                .batch = 1,
                                .groups = plan.points,
                                .cin = vxk_round_up(p->cin, QUAD_WORDS * vxk_gpu_word_channels(p)),
                                .cout = p->cout,
                                .axes = {unit, unit, unit},
                                .taps = 1};
}

vxk_winograd_plan vxk_winograd_make_plan(vxk_device *device, const vxk_conv3d_problem *p, int tile,
                                         const vxk_gemm_plan *gemm) {
    vxk_winograd_plan plan = {.clblast = !gemm, .gemm = gemm ? *gemm : (vxk_gemm_plan){0}};
    cut_into_tiles(p, tile, &plan);
    plan.product = vxk_winograd_product(p, tile);
    plan.pitch = vxk_round_up(p->cout, gemm ? gemm->shape.channels : 1);
    // Below 2 GiB, all that a slab holds can be counted in 32 bits.
    int64_t bytes =
        (int64_t)(device->workspace_limit < INT32_MAX ? device->workspace_limit : INT32_MAX) / (gemm ? 1 : 2);
    int64_t most = vxk_min(plan.tile_count,
                           bytes / (vxk_winograd_input_bytes(&plan) + vxk_winograd_product_bytes(&plan)));
    if (!gemm) most = fit_batch(bytes, most, &plan);
    set_slab(&plan, 0);
    if (most == 0) return plan;
    balance(device, p, most, &plan);
    balance(device, p, vxk_min(most, vxk_gpu_slab_slots(device, plan.tile_count, plan.seconds, 1, 1)), &plan);
    return plan;
}
