// Runs a plan on the portable kernel: sizes the blocks, and lays out the scratch memory.
#include "base/numbers.h"
#include "ops/matmul/plan.h"
#include "portable/conv3d_args.h"

enum {
    BLOCK_ROWS = 256,
    BLOCK_COLUMNS = 384,
    BLOCK_DEPTH = 128, // keeps a panel of `b` in the first cache
    THIN_SUMS = 4096,  // likewise for the sums of a thin block
    THIN_DEPTH = 1024,
    WORKER_PRODUCTS = 1 << 19, // fewer are not worth waking a thread
    WORKER_TASKS = 64,
    LINE = 16, // floats
};

// Equal parts of at most `most`, in whole units.
static int even_part(int64_t extent, int64_t most, int64_t unit) {
    return (int)vxk_round_up(vxk_ceil_div(extent, vxk_ceil_div(extent, most)), unit);
}

static int64_t count_blocks(const vxk_product_plan *plan, const blocked_matmul_args *args) {
    return plan->matrices * vxk_ceil_div(plan->args.rows, args->block_rows) *
           vxk_ceil_div(plan->args.columns, args->block_columns);
}

// The depth of a block, which sets the order of the sums, does not depend on the workers.
static void size_blocks(const vxk_cpu *cpu, const vxk_product_plan *plan, blocked_matmul_args *args) {
    const matmul_args *p = &plan->args;
    int panel = args->is_thin ? LINE : TILE_VECTORS(cpu->registers) * cpu->lanes,
        band = args->is_thin ? 1 : TILE_ROWS(cpu->registers);
    args->block_depth = even_part(vxk_max(p->depth, 1), args->is_thin ? THIN_DEPTH : BLOCK_DEPTH, LINE);
    args->block_rows = even_part(p->rows, BLOCK_ROWS, band);
    args->block_columns = even_part(p->columns, args->is_thin ? THIN_SUMS / p->rows : BLOCK_COLUMNS, panel);
    // Smaller blocks, until they share out evenly.
    while ((args->blocks = count_blocks(plan, args)) % args->workers &&
           args->blocks < 4 * (int64_t)args->workers) {
        bool cuts_rows = !args->is_thin && args->block_rows > args->block_columns;
        if (!cuts_rows && args->block_columns == panel) return;
        if (cuts_rows)
            args->block_rows = even_part(p->rows, args->block_rows - band, band);
        else
            args->block_columns = even_part(p->columns, args->block_columns - panel, panel);
    }
}

// The product reads the sums of a whole last band, and transposing writes whole vectors.
static void lay_out(const vxk_cpu *cpu, blocked_matmul_args *args) {
    int rows = args->block_rows + TILE_ROWS(cpu->registers), depth = MATMUL_PITCH(args->block_depth);
    int panel = args->is_thin ? 0 : TILE_VECTORS(cpu->registers) * cpu->lanes;
    args->left_at = rows * MATMUL_PITCH(args->block_columns);
    args->right_at = args->left_at + rows * depth;
    args->turned_at = args->right_at + panel * depth;
    args->tables_at = args->turned_at + MAX(panel, MATMUL_PITCH(rows)) * depth;
    args->scratch_floats = args->tables_at + depth + MATMUL_PITCH(2 * rows);
}

vxk_status vxk_product_on_cpu(vxk_device *device, const vxk_product_plan *plan) {
    const matmul_args *p = &plan->args;
    int64_t size = (int64_t)vxk_dtype_size((vxk_dtype)p->type);
    blocked_matmul_args args = {*p, .is_thin = p->rows <= VXK_THIN_ROWS &&
                                               (p->b.row == size || p->b.column == size)};
    double work = (double)plan->matrices * (double)vxk_max(p->rows, VXK_THIN_ROWS) *
                  (double)vxk_max(p->columns, LINE) * (double)vxk_max(p->depth, LINE);
    args.workers = (int)fmax(1, fmin(device->info.compute_units, work / WORKER_PRODUCTS));
    size_blocks(&device->cpu, plan, &args);
    args.workers = (int)vxk_min(args.workers, args.blocks);
    args.tasks = (int)vxk_min(args.blocks, (int64_t)args.workers * WORKER_TASKS);
    lay_out(&device->cpu, &args);
    VXK_TRY(vxk_device_reserve(device, (size_t)args.workers * args.scratch_floats * sizeof(float)));

    vxk_buffer *buffers[] = {&device->tickets, &device->workspace, plan->a, plan->b, plan->c, plan->y};
    vxk_launch launch = {NULL, buffers, VXK_COUNT(buffers), .args = &args, .args_size = sizeof args};
    VXK_TRY(VXK_PORTABLE_KERNEL(device, "matmul", &launch.kernel));
    return vxk_device_launch_workers(device, launch, args.workers);
}
