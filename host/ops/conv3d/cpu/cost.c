#include "ops/conv3d/cpu/cost.h"

#include "base/numbers.h"

// Bytes per cycle from the cache that the cores share, and from memory.
static const double shared_cache_rate = 20, memory_rate = 8;

static double larger(double a, double b) { return a > b ? a : b; }

static double tile_cycles(int rows, int vectors, int64_t terms) {
    double multiplies = rows * vectors / 2.0, loads = (rows + vectors) / 1.8, latency = 4;
    // Starting and storing a tile overlaps with the arithmetic, if there is enough of that.
    double start_and_store = 30 + 2.0 * rows * vectors;
    return larger((double)terms * larger(larger(multiplies, loads), latency) + 12 + multiplies,
                  start_and_store);
}

double vxk_multiply_cycles(const vxk_cpu *cpu, int64_t rows, int64_t terms, int64_t vectors) {
    int tile = TILE_ROWS(cpu->registers);
    int64_t halves = vxk_ceil_div(rows, tile / 2), whole_tiles = halves / 2;
    int64_t panels = vxk_ceil_div(vectors, TILE_VECTORS(cpu->registers)), narrow = vectors / panels;
    double cycles = 0;
    for (int64_t width = narrow; width <= narrow + 1; width++) {
        int64_t count = width == narrow ? panels - vectors % panels : vectors % panels;
        cycles += (double)count * (30 + (double)whole_tiles * tile_cycles(tile, (int)width, terms) +
                                   (double)(halves % 2) * tile_cycles(tile / 2, (int)width, terms));
    }
    return cycles;
}

double vxk_miss_rate(const vxk_cpu *cpu, double footprint) {
    double excess = larger(footprint / (double)cpu->core_cache - 0.4, 0);
    return excess * excess / (0.4 + excess * excess);
}

static double bytes_per_cycle(const vxk_cpu *cpu, double footprint) {
    double hit_rate = (double)cpu->shared_cache / larger(footprint, (double)cpu->shared_cache);
    return 1 / (hit_rate / shared_cache_rate + (1 - hit_rate) / memory_rate);
}

double vxk_with_weights_cycles(const vxk_cpu *cpu, double multiply_cycles, double bytes, double all_bytes,
                               double miss_rate) {
    double fetch_cycles = bytes * miss_rate / bytes_per_cycle(cpu, all_bytes);
    // Prefetching hides most of the shorter of the two.
    return 0.7 * larger(multiply_cycles, fetch_cycles) + 0.3 * (multiply_cycles + fetch_cycles);
}

double vxk_resident_seconds(double weights) {
    // Beyond the first few megabytes, each has to save a tenth of a millisecond in all.
    const double cheap_weights = 1e6, price = 0.28e-9;
    return weights * sizeof(float) / memory_rate / VXK_CYCLES_PER_SECOND +
           price * larger(weights - cheap_weights, 0);
}

// One row of a block in the input or the output.
typedef struct row {
    int voxels, step, channels;
    int64_t all_channels;
    int adjacent_rows; // that follow each other in memory
} row;

static double row_cycles(const vxk_conv3d_op *op, row r, bool as_planes) {
    const vxk_conv3d_problem *p = &op->problem;
    int lanes = op->device->cpu.lanes;
    bool planar_tensor = p->layout == VXK_NCDHW || r.all_channels == 1;
    bool one_run = !planar_tensor && r.step == 1 && r.channels == r.all_channels;
    double size = (double)vxk_dtype_size(p->dtype), elements = (double)r.voxels * r.channels;
    double runs = planar_tensor ? r.channels : one_run ? 1 : r.voxels;
    double cycles = 100 + 2 * runs + 1.2 * elements / lanes;
    if (planar_tensor && r.step > 1) cycles += 3 * elements;
    if (planar_tensor != as_planes && r.channels > 1)
        cycles += 2.0 * (double)vxk_ceil_div(r.voxels, lanes) * (double)vxk_round_up(r.channels, 4);
    if (!planar_tensor && !as_planes && r.channels % lanes) cycles += (one_run ? 2.0 : 8.0) * r.voxels;

    // The hardware prefetches a stream only once it is under way.
    double streams = planar_tensor ? r.channels : 1, start_bytes = planar_tensor ? 768 : 1024;
    double bytes = elements * size + streams * start_bytes / r.adjacent_rows +
                   (planar_tensor || one_run ? 0 : 128 * runs);
    return cycles + 0.7 * bytes /
                        bytes_per_cycle(&op->device->cpu,
                                        (double)vxk_conv3d_voxels(p) * (double)r.all_channels * size * 2);
}

double vxk_input_row_cycles(const vxk_conv3d_op *op, const conv3d_args *args, int channels, bool as_planes) {
    const block_axis *height = &args->axes[1], *width = &args->axes[2];
    bool adjacent = width->blocks * width->phases == 1 && height->in_step == 1;
    row r = {width->span, width->in_step, channels, (int64_t)args->groups * args->cin,
             adjacent ? height->span : 1};
    return row_cycles(op, r, as_planes) +
           (args->normalizes ? 20 + 1.5 * r.voxels * channels / op->device->cpu.lanes : 0);
}

double vxk_output_row_cycles(const vxk_conv3d_op *op, const conv3d_args *args, bool as_planes) {
    const block_axis *height = &args->axes[1], *width = &args->axes[2];
    bool adjacent = width->blocks * width->phases == 1 && height->phases == 1;
    row r = {width->block * width->spread, width->phases, (int)vxk_min(args->slice, args->cout),
             (int64_t)args->groups * args->cout, adjacent ? height->block : 1};
    double requantizing = op->problem.quantized ? (op->device->cpu.lanes == 16 ? 4.0 : 8.0) * width->block *
                                                      args->slice / op->device->cpu.lanes
                                                : 0;
    double columns = (double)args->slice / (as_planes ? 1 : op->device->cpu.lanes);
    double measuring =
        args->measures ? 20 * columns + 2.5 * r.voxels * args->slice / op->device->cpu.lanes : 0;
    return (requantizing + measuring + (1 + args->adds) * row_cycles(op, r, as_planes)) *
           args->axes[0].spread * height->spread;
}

double vxk_inside_share(const vxk_conv3d_axis *axis) {
    // The taps that lie before the input, and after it: those of the first and the last few outputs.
    double outside = 0;
    for (int side = 0; side < 2; side++) {
        int64_t last_reach =
            (axis->out - 1) * axis->stride + (axis->kernel - 1) * axis->dilation - axis->pad_before;
        int64_t overhang = side == 0 ? axis->pad_before : last_reach - axis->in + 1;
        for (int64_t tap = 0; tap < vxk_min(axis->kernel, 8) && overhang > 0;
             tap++, overhang -= axis->dilation)
            outside += (double)vxk_min(vxk_ceil_div(overhang, axis->stride), axis->out);
    }
    return larger(1 - outside / ((double)axis->out * (double)axis->kernel), 0);
}
