#include "ops/conv3d/cpu/blocks.h"

#include "base/numbers.h"
#include "ops/conv3d/cpu/cost.h"
#include "ops/conv3d/phases.h"
#include <math.h>

enum {
    SLICE = 3, // the search has four dimensions: the three axes, then the output channels
    DIMENSIONS,
    MAX_SCRATCH_FLOATS = 1 << 28, // kernels keep byte offsets in 32 bits
    MAX_TASKS = 1 << 30,
    LINE_FLOATS = 16,
    // Kernels read and write up to a few vectors past the end of a region.
    SLACK_FLOATS = 8 * LINE_FLOATS,
};

typedef struct search {
    const vxk_conv3d_op *op;
    const vxk_block_scheme *scheme;
    int workers;
    conv3d_args fixed;
    int64_t units[DIMENSIONS]; // tiles in a phase, and vectors of output channels
} search;

int vxk_vector_pitch(double floats, int lanes) {
    return ((floats < MAX_SCRATCH_FLOATS ? (int)floats : MAX_SCRATCH_FLOATS) + lanes - 1) & -lanes;
}

int vxk_odd_pitch(double floats) { return vxk_vector_pitch(floats, LINE_FLOATS) | LINE_FLOATS; }

i64 vxk_add_scratch(conv3d_args *args, double floats) {
    i64 offset = args->scratch.size;
    args->scratch.size += vxk_vector_pitch(floats, LINE_FLOATS) + SLACK_FLOATS;
    return offset;
}

void vxk_add_row_scratch(const vxk_conv3d_op *op, conv3d_args *args, double floats) {
    args->scratch.transit = vxk_add_scratch(args, floats);
    if (args->adds) args->scratch.residual = vxk_add_scratch(args, floats);
    if (args->measures)
        args->scratch.moments = vxk_add_scratch(args, 3.0 * op->device->cpu.lanes * args->slice);
}

static bool is_phased(const search *s, int i) {
    const vxk_conv3d_axis *axis = &s->op->problem.axes[i];
    return axis->stride == 1 && axis->kernel > 1 && (i < 2 || s->scheme->phased_width);
}

static void describe_problem(search *s) {
    const vxk_conv3d_problem *p = &s->op->problem;
    conv3d_args *a = &s->fixed;
    bool merged = s->scheme->depthwise;
    *a = (conv3d_args){.type = p->dtype,
                       .groups = (int)(merged ? 1 : p->groups),
                       .cin = (int)(merged ? p->groups : p->cin),
                       .cout = (int)(merged ? p->groups : p->cout),
                       .normalizes = s->op->fusion.normalizes,
                       .adds = s->op->fusion.adds,
                       .measures = s->op->fusion.measures};
    const vxk_conv3d_problem *joined = s->op->joined;
    for (int i = 0; i < 3; i++) {
        const vxk_conv3d_axis *axis = &p->axes[i];
        a->axes[i] = (block_axis){.in = (int)axis->in,
                                  .out = (int)axis->out,
                                  .taps = (int)axis->kernel,
                                  .stride = (int)axis->stride,
                                  .dilation = (int)axis->dilation,
                                  .pad = (int)axis->pad_before,
                                  .phases = (int)(is_phased(s, i) ? vxk_min(axis->dilation, axis->out) : 1),
                                  .tile = s->scheme->tiles[i],
                                  .spread = joined ? (int)vxk_conv3d_phase_step(joined, i) : 1,
                                  .extent = (int)(joined ? joined : p)->axes[i].out};
        s->units[i] = vxk_ceil_div(axis->out, (int64_t)a->axes[i].phases * a->axes[i].tile);
    }
    s->units[SLICE] = s->scheme->sliced ? vxk_ceil_div(a->cout, s->op->device->cpu.lanes) : 1;
}

// Only voxels that some window holds are staged: those a common divisor of the two steps apart.
// Returns false if they are too many: a tile's spare outputs have windows beyond the padded extent.
static bool cut_axis(const search *s, int i, int64_t tiles, block_axis *axis) {
    axis->block = (int)tiles * axis->tile;
    axis->blocks = (int)vxk_ceil_div(s->units[i], tiles);
    int out_step = axis->block == 1 ? 0 : is_phased(s, i) ? axis->dilation : axis->stride;
    int tap_step = axis->taps == 1 ? 0 : axis->dilation;
    axis->in_step = (int)vxk_max(vxk_gcd(out_step, tap_step), 1);
    axis->out_pitch = (int)vxk_max(out_step / axis->in_step, 1);
    axis->tap_pitch = (int)vxk_max(tap_step / axis->in_step, 1);
    int64_t span =
        (int64_t)(axis->block - 1) * axis->out_pitch + (int64_t)(axis->taps - 1) * axis->tap_pitch + 1;
    axis->span = (int)span;
    return span <= MAX_SCRATCH_FLOATS;
}

// Cycles until the last worker is done.
static double evaluate(const search *s, const int64_t sizes[DIMENSIONS], conv3d_args *a) {
    const vxk_device *device = s->op->device;
    *a = s->fixed;
    a->slice = s->scheme->sliced ? (int)sizes[SLICE] * device->cpu.lanes : a->cout;
    a->slices = (int)vxk_ceil_div(a->cout, a->slice);
    double tasks = (double)s->op->problem.batch * a->groups * a->slices;
    for (int i = 0; i < 3; i++) {
        if (!cut_axis(s, i, sizes[i], &a->axes[i])) return INFINITY;
        tasks *= (double)a->axes[i].blocks * a->axes[i].phases;
    }
    double limit = fmin((double)device->workspace_limit / sizeof(float), MAX_SCRATCH_FLOATS);
    if (tasks > MAX_TASKS ||
        (double)a->axes[2].span * (s->scheme->depthwise ? a->slice : a->cin) > 4 * limit ||
        (double)a->axes[1].block * a->axes[2].block > limit || vxk_block_voxels(a) > MAX_TASKS)
        return INFINITY;
    double task = VXK_TASK_CYCLES + s->scheme->lay_out(s->op, a);
    if ((double)a->scratch.size > limit) return INFINITY;

    a->tasks = (int)tasks;
    a->workers = (int)fmin(fmin(s->workers, tasks), limit / (double)a->scratch.size);
    if (tasks * task < (vxk_device_is_opencl(device) ? VXK_DRIVER_WAKE_CYCLES : VXK_WAKE_CYCLES))
        a->workers = 1;
    // Scratch memory counts towards a network's peak, like its weights.
    double price =
        s->op->in_network ? vxk_resident_seconds((double)a->scratch.size) * VXK_CYCLES_PER_SECOND / 2 : 0;
    if (a->workers == 1) return tasks * task + price;
    // Workers start at different times and run at different speeds, which small tasks even out.
    return (ceil(tasks / a->workers) + 0.15) * task + price;
}

// Tries even splits of one dimension into 1, 2, 3, 4, 6, 8, 12... parts. Returns whether one was better.
static bool improve(const search *s, int dimension, int64_t sizes[DIMENSIONS], double *best) {
    int64_t units = s->units[dimension], start = sizes[dimension], winner = start;
    for (int64_t parts = 1, size = units + 1; size > 1; parts += parts < 4   ? 1
                                                                 : parts % 3 ? parts / 2
                                                                             : parts / 3) {
        if (vxk_ceil_div(units, parts) == size) continue;
        sizes[dimension] = size = vxk_ceil_div(units, parts);
        conv3d_args args;
        double cycles = size == start ? *best : evaluate(s, sizes, &args);
        if (cycles < *best) *best = cycles, winner = size;
    }
    sizes[dimension] = winner;
    return winner != start;
}

static double descend(const search *s, int64_t sizes[DIMENSIONS]) {
    conv3d_args args;
    double best = evaluate(s, sizes, &args);
    for (int dimension = 2, unchanged = 0; unchanged < DIMENSIONS;
         dimension = (dimension + DIMENSIONS - 1) % DIMENSIONS)
        unchanged = improve(s, dimension, sizes, &best) ? 1 : unchanged + 1;
    return best;
}

double vxk_plan_blocks(const vxk_conv3d_op *op, const vxk_block_scheme *scheme, int workers,
                       conv3d_args *args) {
    search s = {.op = op, .scheme = scheme, .workers = workers};
    describe_problem(&s);
    // One dimension at a time, from three starts: a tile, a middling box, and a column with a slice per
    // worker.
    int64_t starts[][DIMENSIONS] = {
        {1, 1, 1, s.units[SLICE]},
        {8 / scheme->tiles[0], 8 / scheme->tiles[1], vxk_ceil_div(16, scheme->tiles[2]), s.units[SLICE]},
        {s.units[0], 16 / scheme->tiles[1], vxk_ceil_div(16, scheme->tiles[2]),
         vxk_ceil_div(s.units[SLICE], workers)},
    };
    double best = INFINITY;
    for (size_t i = 0; i < VXK_COUNT(starts); i++) {
        for (int d = 0; d < 3; d++) starts[i][d] = vxk_min(starts[i][d], s.units[d]);
        if (descend(&s, starts[i]) < best) best = evaluate(&s, starts[i], args);
    }
    return best / VXK_CYCLES_PER_SECOND;
}
