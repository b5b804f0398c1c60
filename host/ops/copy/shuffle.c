#include "ops/copy/shuffle.h"

#include "base/numbers.h"

enum { SOURCE, TARGET, LANE = 16, SMALLEST_STORE = 4 };

// A cell is the box of bytes that goes from one source window to one target window. Each side has its windows
// along one axis, in units of the cell; one window holds a cell for each window of the other side.
typedef struct shuffle {
    int vectors;
    int cell[COPY_MAX_AXES];
    struct {
        int axis, count;
    } windows[2];
} shuffle;

// The bytes that a window covers. Negative strides put some `before` its first element.
typedef struct span {
    int64_t before, size;
    uint64_t mask; // of those that it uses, if there are at most 64
} span;

static int64_t stride_of(const vxk_copy_plan *plan, int axis, int side) {
    return side == SOURCE ? plan->axes[axis].from : plan->axes[axis].to;
}

static int window_extent(const shuffle *s, int axis, int side) {
    return s->cell[axis] * (axis == s->windows[!side].axis ? s->windows[!side].count : 1);
}

static int step_extent(const shuffle *s, int axis) {
    return window_extent(s, axis, SOURCE) * (axis == s->windows[SOURCE].axis ? s->windows[SOURCE].count : 1);
}

static span window_span(const vxk_copy_plan *plan, const shuffle *s, int side) {
    span found = {0, 1, 1};
    for (int i = 0; i < plan->rank; i++) {
        int64_t extent = window_extent(s, i, side), stride = stride_of(plan, i, side);
        found.before -= (extent - 1) * vxk_min(stride, 0);
        found.size += (extent - 1) * imaxabs(stride);
        if (found.size > COPY_WIDE_VECTOR) break;
        for (int64_t done = 1; done < extent; done *= 2)
            found.mask |= found.mask << vxk_min(done, extent - done) * imaxabs(stride);
    }
    return found;
}

static bool has_gaps(span covered) { return __builtin_popcountll(covered.mask) < covered.size; }

static int cell_bytes(const vxk_copy_plan *plan, const shuffle *s) {
    int bytes = 1;
    for (int i = 0; i < plan->rank; i++) bytes *= s->cell[i];
    return bytes;
}

static bool fits(const vxk_copy_plan *plan, const shuffle *s, int width) {
    if (cell_bytes(plan, s) * s->vectors > width) return false;
    span source = window_span(plan, s, SOURCE), target = window_span(plan, s, TARGET);
    if (source.size > width || target.size > width) return false;
    return width == COPY_WIDE_VECTOR || !(has_gaps(source) || has_gaps(target));
}

// The fewest windows that cover `cells` in as few steps as `vectors` of them do.
static int count_windows(int64_t cells, int vectors) {
    return (int)vxk_ceil_div(cells, vxk_ceil_div(cells, vectors));
}

static void set_cell(const vxk_copy_plan *plan, shuffle *s, int axis, int extent) {
    s->cell[axis] = extent;
    for (int side = SOURCE; side <= TARGET; side++)
        if (s->windows[side].axis == axis)
            s->windows[side].count = count_windows(plan->axes[axis].extent / extent, s->vectors);
}

// Gives the cell the largest extent along `axis` that fits.
static void grow_cell(const vxk_copy_plan *plan, shuffle *s, int axis, int width) {
    int low = 1, high = (int)vxk_min(plan->axes[axis].extent, width / s->vectors / cell_bytes(plan, s));
    while (low < high) {
        int middle = (low + high + 1) / 2;
        set_cell(plan, s, axis, middle);
        if (fits(plan, s, width))
            low = middle;
        else
            high = middle - 1;
    }
    set_cell(plan, s, axis, low);
}

// Cycles, roughly.
static double step_cost(int vectors, int windows) {
    return windows * 0.75 + vectors * __builtin_ctz(vectors) * 0.4;
}

// Cycles per byte.
static double cost_of(const vxk_copy_plan *plan, const shuffle *s, int width) {
    double cost = step_cost(s->vectors, s->windows[SOURCE].count + s->windows[TARGET].count);
    if (width == COPY_NARROW_VECTOR)
        for (int side = SOURCE; side <= TARGET; side++)
            if (window_span(plan, s, side).size < width) cost += s->windows[side].count * 0.75;
    for (int i = 0; i < plan->rank; i++)
        cost *= (double)vxk_ceil_div(plan->axes[i].extent, step_extent(s, i)) / (double)plan->axes[i].extent;
    return cost;
}

typedef struct search {
    const vxk_copy_plan *plan;
    int width;
    shuffle best;
    double cost;
} search;

static shuffle smallest_shuffle(const vxk_copy_plan *plan, int vectors) {
    shuffle s = {.vectors = vectors, .windows = {{0, 1}, {0, 1}}};
    for (int i = 0; i < plan->rank; i++) s.cell[i] = i ? 1 : (int)plan->axes[0].extent;
    return s;
}

static void consider(search *found, const shuffle *s) {
    if (!fits(found->plan, s, found->width) || window_span(found->plan, s, TARGET).size < SMALLEST_STORE)
        return;
    double cost = cost_of(found->plan, s, found->width);
    if (cost >= found->cost) return;
    found->best = *s;
    found->cost = cost;
}

static void consider_permutation(search *found) {
    shuffle s = smallest_shuffle(found->plan, 1);
    for (int i = 1; i < found->plan->rank; i++) grow_cell(found->plan, &s, i, found->width);
    consider(found, &s);
}

// The source windows go along the target's fastest axis, and the target windows along the source's.
static void consider_transpositions(search *found, int vectors) {
    const vxk_copy_plan *plan = found->plan;
    const int axes[2] = {1, vxk_copy_fastest_source_axis(plan)};
    if (axes[TARGET] <= 1 || step_cost(vectors, 2 * vectors) / (vectors * found->width) >= found->cost)
        return;
    for (int grown = SOURCE; grown <= TARGET; grown++) {
        shuffle s = smallest_shuffle(plan, vectors);
        for (int side = SOURCE; side <= TARGET; side++) {
            s.windows[side].axis = axes[side];
            s.windows[side].count = count_windows(plan->axes[axes[side]].extent, vectors);
        }
        grow_cell(plan, &s, axes[grown], found->width);
        if (s.windows[SOURCE].count > 1 && s.windows[TARGET].count > 1) consider(found, &s);
    }
}

// A byte of one of the kernel's vectors.
typedef struct slot {
    int vector, byte;
} slot;

// Where the kernel's transposition takes a byte.
static slot transposed(slot at, int vectors) {
    for (int stage = 1; stage < vectors; stage *= 2) {
        int second = at.vector >= vectors / 2, pair = at.vector - second * vectors / 2;
        int lane = at.byte / LANE, byte = at.byte % LANE;
        if (stage < LANE)
            at = (slot){2 * pair + byte / 8, lane * LANE + byte % 8 * 2 + second};
        else
            at = (slot){2 * pair + lane % 2, (2 * second + lane / 2) * LANE + byte};
    }
    return at;
}

// Where in its vector a window keeps the byte at `offset`. Some bytes of a narrow window are there twice.
static int slot_in_window(const walk_windows *windows, int width, int offset, bool later) {
    if (width == COPY_WIDE_VECTOR || windows->size == width) return offset;
    int half = 1 << (31 - __builtin_clz(windows->size)), in_tail = offset - (windows->size - half);
    return in_tail >= 0 && (later || offset >= half) ? width / 2 + in_tail : offset;
}

// From the start of a window to byte `byte` of its cell number `cell`.
static int offset_in_window(const vxk_copy_plan *plan, const shuffle *s, int side, int cell, int byte) {
    int axis = s->windows[!side].axis;
    int64_t offset = (int64_t)cell * s->cell[axis] * stride_of(plan, axis, side);
    for (int i = 0; i < plan->rank; byte /= s->cell[i++])
        offset += byte % s->cell[i] * stride_of(plan, i, side);
    return (int)offset;
}

static walk_windows describe_windows(const vxk_copy_plan *plan, const shuffle *s, int side) {
    span covered = window_span(plan, s, side);
    int axis = s->windows[side].axis;
    return (walk_windows){.origin = (side == SOURCE ? plan->from : plan->to) - covered.before,
                          .stride = s->cell[axis] * stride_of(plan, axis, side),
                          .mask = covered.mask,
                          .count = s->windows[side].count,
                          .size = (int)covered.size};
}

static void fill_tables(const vxk_copy_plan *plan, const shuffle *s, int width, shuffle_args *args) {
    const walk_windows *source = &args->walk.source, *target = &args->walk.target;
    int before = (int)(plan->from - source->origin), bytes = cell_bytes(plan, s);
    // The bytes that end up in one vector are the bytes of a cell, in the order in which they come.
    unsigned char seen[COPY_WIDE_VECTOR] = {0};
    for (int spread = 0; spread < width; spread++) {
        int window = transposed((slot){0, spread}, s->vectors).vector, byte = seen[window]++;
        if (window >= target->count || byte >= bytes) continue;
        int from = before + offset_in_window(plan, s, SOURCE, window, byte);
        args->spread[spread] = slot_in_window(source, width, from, false);
        for (int cell = 0; window == 0 && cell < source->count; cell++) {
            int to = offset_in_window(plan, s, TARGET, cell, byte);
            args->collect[slot_in_window(target, width, to, false)] =
                args->collect[slot_in_window(target, width, to, true)] =
                    transposed((slot){cell, spread}, s->vectors).byte;
        }
    }
}

bool vxk_plan_shuffle(const vxk_copy_plan *plan, int width, double to_beat, shuffle_args *args) {
    if (plan->axes[0].extent >= width) return false;
    search found = {.plan = plan, .width = width, .cost = to_beat};
    consider_permutation(&found);
    for (int vectors = 2; vectors * plan->axes[0].extent <= width; vectors *= 2)
        consider_transpositions(&found, vectors);
    if (!found.best.vectors) return false;

    args->vectors = found.best.vectors;
    args->walk.source = describe_windows(plan, &found.best, SOURCE);
    args->walk.target = describe_windows(plan, &found.best, TARGET);
    for (int i = 0; i < plan->rank; i++) args->walk.axes[i].step = step_extent(&found.best, i);
    fill_tables(plan, &found.best, width, args);
    return true;
}
