// The row that unfolds the input in slabs and has CLBlast multiply. A pointwise convolution's input is
// multiplied where it lies, if it lies as a matrix.
#include "device/opencl/clblast.h"
#include "ops/conv3d/gpu/launch.h"
#include "ops/conv3d/gpu/rows.h"

typedef struct unfolded_state {
    conv_args args;
    const vxk_kernel *unfold, *finish;
    vxk_buffer *weights, *terms;
} unfolded_state;

static bool is_pointwise(const vxk_conv3d_problem *p) {
    for (const vxk_conv3d_axis *a = p->axes; a < p->axes + 3; a++)
        if (a->kernel != 1 || a->stride != 1 || a->pad_before != 0 || a->in != a->out) return false;
    return true;
}

// In floats: CLBlast's scratch memory, then the sums, then the unfolded input.
typedef struct layout {
    int64_t sums, unfolded, end;
} layout;

static layout lay_out(const vxk_conv3d_problem *p, int64_t slots) {
    layout l = {.sums = vxk_clblast_scratch_floats(slots, p->cout, p->taps * p->cin)};
    l.unfolded = l.sums + slots * vxk_round_up(p->cout, 4);
    l.end = l.unfolded + slots * p->taps * p->cin;
    return l;
}

// The most voxels in a slab; 0 if none fits. CLBlast counts in int.
static int64_t fit_slab(const vxk_conv3d_op *op) {
    int64_t limit = vxk_min((int64_t)(op->device->workspace_limit / sizeof(float)), 1 << 30);
    int64_t fitting = 0,
            too_many =
                vxk_min(vxk_conv3d_voxels(&op->problem), limit / op->problem.taps / op->problem.cin) + 1;
    while (too_many - fitting > 1) {
        int64_t middle = (fitting + too_many) / 2;
        *(lay_out(&op->problem, middle).end <= limit ? &fitting : &too_many) = middle;
    }
    return fitting;
}

static const char *propose(const vxk_conv3d_op *op, vxk_conv3d_offers *offers) {
    const vxk_conv3d_problem *p = &op->problem;
    if (!vxk_device_is_opencl(op->device)) return "it needs OpenCL";
    if (p->dtype != VXK_F32) return "CLBlast has no 8-bit product, and sums f16 in f16";
    if (p->groups != 1) return "it takes no groups";
    if (vxk_clblast_missing()) return vxk_clblast_missing();
    int64_t slab = fit_slab(op), depth = p->taps * p->cin;
    if (slab == 0) return "the weights and one unfolded voxel exceed the workspace limit";

    double unfolded = (double)(slab * depth), sums = (double)(slab * p->cout);
    double seconds = vxk_clblast_seconds(op->device, 1, slab, p->cout, depth) +
                     vxk_gpu_seconds(op->device, sums / 4, 150, 8 * sums);
    if (!is_pointwise(p)) seconds += vxk_gpu_seconds(op->device, unfolded, 200, 4 * unfolded);
    vxk_conv3d_offer(offers,
                     (vxk_conv3d_choice){.run_cost = seconds * (double)vxk_conv3d_voxels(p) / (double)slab,
                                         .setup_cost = VXK_CLBLAST_BUILD_SECONDS});
    return NULL;
}

static vxk_status prepare(vxk_conv3d_op *op) {
    const vxk_conv3d_problem *p = &op->problem;
    unfolded_state *state = op->state;
    conv_args *args = &state->args;
    *args = vxk_gpu_describe(p, 1);
    args->pitch = vxk_round_up(p->cout, 4);
    args->slab.count = vxk_min(fit_slab(op), vxk_gpu_slab_slots(op->device, vxk_conv3d_voxels(p),
                                                                op->choice.run_cost, p->taps * p->cin, 1));
    layout l = lay_out(p, args->slab.count);
    args->sums_at = l.sums;
    args->staged_at = l.unfolded;
    op->info.workspace = (size_t)l.end * sizeof(float);
    VXK_TRY(vxk_clblast_build(op->device, false));
    VXK_TRY(vxk_gpu_kernel(op, "gpu/conv3d_unfold.cl", "conv3d_unfold", &state->unfold, "%s", ""));
    VXK_TRY(vxk_gpu_finish_kernel(op, &state->finish));
    VXK_TRY(vxk_gpu_pack_filter(op, &state->weights));
    return vxk_conv3d_pack_epilogue(op, 0, &args->epilogue, &state->terms);
}

// Whether the slab's voxels are evenly spaced in a way that CLBlast can read, and if so as which matrix.
static bool find_matrix(const vxk_conv3d_problem *p, const conv_args *args, const vxk_buffer *x,
                        vxk_matrix *matrix) {
    const volume_view *view = &args->x;
    if (!is_pointwise(p) || x->borrowed || x->size / sizeof(float) > INT32_MAX) return false;
    int64_t spacing = view->axis[2], covered = 1, first = 0;
    for (int i = 2; i >= 0; covered *= p->axes[i--].in) {
        if (p->axes[i].in > 1 && view->axis[i] != spacing * covered) return false;
        first += args->slab.first[i] * covered;
    }
    if (first + args->slab.count > covered && view->batch != spacing * covered) return false;
    bool transposed = view->channel != 1;
    *matrix =
        (vxk_matrix){x, view->offset + first * spacing, transposed ? view->channel : spacing, 0, transposed};
    return transposed ? spacing == 1 && view->channel >= args->slab.count : spacing >= p->cin;
}

static vxk_status run_slab(const vxk_conv3d_op *op, const conv_args *args, vxk_gpu_buffers b) {
    const unfolded_state *state = op->state;
    const vxk_conv3d_problem *p = &op->problem;
    vxk_buffer *workspace = &op->device->workspace;
    vxk_matrix_product product = {.batch = 1,
                                  .rows = args->slab.count,
                                  .columns = p->cout,
                                  .depth = p->taps * p->cin,
                                  .b = {.buffer = state->weights, .pitch = p->cout},
                                  .c = {.buffer = workspace, .offset = args->sums_at, .pitch = args->pitch}};
    if (!find_matrix(p, args, b.x, &product.a)) {
        product.a =
            (vxk_matrix){workspace, args->staged_at, args->channels_first ? product.rows : product.depth, 0,
                         args->channels_first};
        VXK_TRY(vxk_gpu_launch(op->device, state->unfold, (vxk_buffer *[]){b.x, workspace, NULL}, args,
                               product.rows * product.depth, VXK_GPU_GROUP));
    }
    VXK_TRY(vxk_clblast_multiply(op->device, &product));
    return vxk_gpu_finish(op->device, state->finish, state->terms, b, args);
}

static vxk_status run(const vxk_conv3d_op *op, const vxk_conv3d_operands *operands) {
    return vxk_gpu_run_slabs(op, ((const unfolded_state *)op->state)->args, run_slab, operands);
}

const vxk_conv3d_algorithm vxk_conv3d_clblast = {.name = "clblast",
                                                 .state_size = sizeof(unfolded_state),
                                                 .propose = propose,
                                                 .prepare = prepare,
                                                 .run = run};
