// One input channel per output channel, in the lanes, for every type. The channels count as those of one
// group. 8-bit values are summed as floats, which the host has checked to be exact.
//
// There is too little arithmetic here to pay for staging. So a tensor whose channels are adjacent is read and
// written where it lies, with the last vector of channels overlapping the one before.
//
// weights: [tap][channel], and a vector more
#include "portable/conv3d_requantize.h"

#define HEIGHT DEPTHWISE_HEIGHT
#define WIDTH DEPTHWISE_WIDTH(REGISTERS)
#define MAX_LINE_TAPS 7

// A block's voxels in a tensor or in scratch memory. Pitches are in bytes.
typedef struct voxels {
    GLOBAL char *first;
    i64 pitches[3];
    int type;
    bool in_place;
} voxels;

// The input row under one tap of one output row: the byte offset of the first output's voxel, which is number
// `index` of the `inside` that are not padding.
typedef struct line {
    i64 offset;
    int index, inside;
} line;

// How many taps along the width go together. Adjacent ones share their loads.
INLINE int taps_per_line(const conv3d_args *a) {
    const block_axis *width = &a->axes[2];
    if (width->tap_pitch != 1) return 1;
    if (width->out_pitch == 2 && a->type < TYPE_U8) return width->taps == 3 ? 3 : 1;
    bool usual = width->taps == 3 || width->taps == 5 || width->taps == MAX_LINE_TAPS;
    return usual && width->out_pitch == 1 ? width->taps : 1;
}

// Lists the lines of the HEIGHT rows from (d, h) on, in the order of the weights. Returns the end of the
// list.
INLINE GLOBAL const line *list_lines(const block *b, const voxels *x, int d, int h) {
    const block_axis *depth = &b->args->axes[0], *height = &b->args->axes[1], *width = &b->args->axes[2];
    const block_range *ranges = b->ranges;
    GLOBAL line *next = (GLOBAL line *)(b->scratch + b->args->scratch.rows);
    for (int z = d * depth->out_pitch; z < window_end(depth, d); z += depth->tap_pitch) {
        for (int top = h * height->out_pitch; top < window_end(height, h); top += height->tap_pitch) {
            for (int w = 0; w < window_end(width, 0); w += taps_per_line(b->args) * width->tap_pitch) {
                for (int i = 0, y = top; i < HEIGHT; i++, y += height->out_pitch, next++) {
                    next->offset = z * x->pitches[0] + y * x->pitches[1] + w * x->pitches[2];
                    next->index = w - ranges[2].begin;
                    next->inside = is_inside(&ranges[0], z) && is_inside(&ranges[1], y)
                                       ? ranges[2].end - ranges[2].begin
                                       : 0;
                }
            }
        }
    }
    return next;
}

// HEIGHT by WIDTH outputs, for one vector of channels.
typedef struct tile {
    GLOBAL const char *input;
    GLOBAL const float *weights;
    GLOBAL const line *lines, *end;
    i64 pitch, weight_pitch;
    int index, step; // of the first output's window in the lines, and from there to the next
    float padding;
    bool skips_padding;
} tile;

INLINE void add_line(vec sums[WIDTH], const tile *t, line l, int type, int taps, int stride,
                     const vec *weights, bool checked) {
    GLOBAL const char *from = t->input + l.offset;
    UNROLLED_FOR (int i = 0; i < (WIDTH - 1) * stride + taps; i++, from += t->pitch) {
        bool inside = !checked || (uint)(l.index + t->index + i * t->step) < (uint)l.inside;
        vec voxel = inside ? load_elements(from, type) : SPLAT(t->padding);
        KEEP_IN_REGISTER(voxel);
        UNROLLED_FOR (int k = 0; k < taps; k++)
            if (i >= k && (i - k) % stride == 0 && (i - k) / stride < WIDTH)
                sums[(i - k) / stride] = add_product(sums[(i - k) / stride], voxel, weights[k]);
    }
}

// `stride` counts the loads from one output to the next.
INLINE void sum_tile_of(tile t, int type, int taps, int stride, vec *to) {
    vec sums[HEIGHT][WIDTH], weights[MAX_LINE_TAPS];
    UNROLLED_FOR (int i = 0; i < HEIGHT * WIDTH; i++) sums[i / WIDTH][i % WIDTH] = SPLAT(0);
    if (taps > 1) t.step = 1, t.pitch /= stride;
    int last = t.index + ((WIDTH - 1) * stride + taps - 1) * t.step;
    for (; t.lines < t.end; t.lines += HEIGHT) {
        UNROLLED_FOR (int k = 0; k < taps; k++, t.weights += t.weight_pitch) weights[k] = load_vec(t.weights);
        UNROLLED_FOR (int i = 0; i < HEIGHT; i++) {
            line l = t.lines[i];
            if (l.inside == 0 && t.skips_padding) continue;
            if (taps > 3 || (l.index + t.index >= 0 && l.index + last < l.inside))
                add_line(sums[i], &t, l, type, taps, stride, weights, false);
            else
                add_line(sums[i], &t, l, type, taps, stride, weights, true);
        }
    }
    UNROLLED_FOR (int i = 0; i < HEIGHT * WIDTH; i++) to[i] = sums[i / WIDTH][i % WIDTH];
}

INLINE void sum_tile_with(const tile *t, int type, int taps, vec *to) {
    switch (type) {
    case TYPE_F32: sum_tile_of(*t, TYPE_F32, taps, 1, to); break;
    case TYPE_F16: sum_tile_of(*t, TYPE_F16, taps, 1, to); break;
    case TYPE_U8: sum_tile_of(*t, TYPE_U8, taps, 1, to); break;
    default: sum_tile_of(*t, TYPE_S8, taps, 1, to);
    }
}

OUTLINED void sum_tile(const tile *t, int type, int taps, vec *to) {
    if (taps == 3 && t->step == 2) {
        if (type == TYPE_F32) sum_tile_of(*t, TYPE_F32, 3, 2, to);
        if (type == TYPE_F16) sum_tile_of(*t, TYPE_F16, 3, 2, to);
        return;
    }
    switch (taps) {
    case 1: sum_tile_with(t, type, 1, to); break;
    case 3: sum_tile_with(t, type, 3, to); break;
    case 5: sum_tile_of(*t, TYPE_F32, 5, 1, to); break;
    default: sum_tile_of(*t, TYPE_F32, MAX_LINE_TAPS, 1, to);
    }
}

// Adds the bias to `count` sums, and stores them: in place as outputs, or else as sums for write_sums().
INLINE void finish_sums(const block *b, const vec *sums, int count, int channel, const voxels *y,
                        GLOBAL char *to) {
    const conv3d_args *a = b->args;
    epilogue_args e = a->epilogue;
    vec bias = load_vec(first_term(b) + channel);
    i64 pitch = y->pitches[2];
    if (a->type >= TYPE_U8) {
        GLOBAL float *integers = y->in_place ? b->scratch + a->scratch.sums : (GLOBAL float *)to;
        sum_column column = {integers, to, y->in_place ? LANES : a->sums_pitch, pitch, count, LANES};
        for (int i = 0; i < count; i++)
            store_vec(integers + i * column.pitch, AS_VEC(AS_VUINT(to_int(sums[i])) + AS_VUINT(bias)));
        if (y->in_place) requantize_column(column, load_scales(first_term(b) + channel, &e), e);
        return;
    }
    e.activates &= y->in_place;
    if (y->type == TYPE_F32)
        for (int i = 0; i < count; i++)
            store_elements(to + i * pitch, TYPE_F32, activate(sums[i] + bias, &e));
    else
        for (int i = 0; i < count; i++)
            store_elements(to + i * pitch, TYPE_F16, activate(sums[i] + bias, &e));
}

INLINE voxels find_input(const block *b) {
    const conv3d_args *a = b->args;
    i64 size = element_size(a->type), pitch = a->staged_pitch * (i64)sizeof(float);
    // Long lines are worth staging: they are then f32, and have their padding.
    if (a->x.channel == 1 && !a->normalizes && b->outputs >= LANES && taps_per_line(a) <= 3) {
        voxels x = {input_row(b, 0, 0, b->first_output, 0).first, {0, 0, 0}, a->type, true};
        for (int i = 0; i < 3; i++) x.pitches[i] = a->x.axis[i] * a->axes[i].in_step * size;
        x.first -= b->ranges[2].begin * x.pitches[2];
        return x;
    }
    voxels x = {(GLOBAL char *)(b->scratch + a->scratch.staged),
                {pitch * a->axes[2].span * a->axes[1].span, pitch * a->axes[2].span, pitch},
                TYPE_F32,
                false};
    for (int d = 0; d < b->ranges[0].span; d++)
        stage_plane(b, d, b->first_output, b->outputs, (GLOBAL float *)(x.first + d * x.pitches[0]));
    return x;
}

// The HEIGHT rows from (d, h) on.
INLINE voxels find_output(const block *b, int d, int h) {
    const conv3d_args *a = b->args;
    i64 size = element_size(a->type), pitch = a->sums_pitch * (i64)sizeof(float);
    voxels in_place = {output_row(b, whole_line(b, d, h)).first,
                       {0, a->y.axis[1] * a->axes[1].phases * size, a->y.axis[2] * size},
                       a->type,
                       true};
    voxels staged = {
        (GLOBAL char *)(b->scratch + a->scratch.sums), {0, a->axes[2].block * pitch, pitch}, TYPE_F32, false};
    return a->y.channel == 1 && b->outputs >= LANES && !a->adds && !a->measures ? in_place : staged;
}

INLINE void convolve_rows(const block *b, const voxels *x, int d, int h) {
    voxels y = find_output(b, d, h);
    int rows = MIN(HEIGHT, b->ranges[1].count - h), count = b->ranges[2].count,
        last = MAX(b->outputs - LANES, 0);
    const conv3d_args *a = b->args;
    tile t = {.lines = (GLOBAL const line *)(b->scratch + a->scratch.rows),
              .end = list_lines(b, x, d, h),
              .weight_pitch = a->cin,
              .step = a->axes[2].out_pitch,
              .pitch = a->axes[2].out_pitch * x->pitches[2],
              .padding = (float)a->padding,
              .skips_padding = a->skipping_axes >= 2};
    for (int w = 0; w < count; w += WIDTH, t.index += WIDTH * t.step) {
        for (int next = 0; next < b->outputs; next += LANES) {
            int channel = MIN(next, last);
            vec sums[HEIGHT * WIDTH];
            t.input = x->first + w * t.pitch + channel * element_size(x->type);
            t.weights = b->weights + b->first_output + channel;
            look_ahead(b->lookahead);
            sum_tile(&t, x->type, taps_per_line(a), sums);
            GLOBAL char *to = y.first + w * y.pitches[2] + channel * element_size(y.type);
            for (int i = 0; i < rows; i++)
                finish_sums(b, sums + i * WIDTH, MIN(WIDTH, count - w), channel, &y, to + i * y.pitches[1]);
        }
    }
    for (int i = 0; !y.in_place && i < rows; i++)
        write_sums(b, whole_line(b, d, h + i), AS_VOXELS, (GLOBAL float *)(y.first + i * y.pitches[1]),
                   a->sums_pitch, a->type >= TYPE_U8);
}

// During the output plane `d`.
INLINE void plan_lookahead(const block *b, int d) {
    const block_axis *depth = &b->args->axes[0];
    *b->lookahead = (lookahead){0};
    if (d + 1 < b->ranges[0].count)
        expect_input(b, b->lookahead, window_end(depth, d), window_end(depth, d + 1));
    else if (b->next)
        expect_input(b->next, b->lookahead, 0, window_end(depth, 0));
    pace(b->lookahead, (i64)b->ranges[1].tiles * b->ranges[2].tiles * CEIL_DIV(b->outputs, LANES));
}

OUTLINED void convolve(const block *b) {
    voxels x = find_input(b);
    for (int d = 0; d < b->ranges[0].count; d++) {
        if (b->args->looks_ahead && x.in_place && b->args->slices == 1) plan_lookahead(b, d);
        for (int h = 0; h < b->ranges[1].count; h += HEIGHT) convolve_rows(b, &x, d, h);
    }
}

CONV3D_KERNEL(conv3d_depthwise, convolve, AS_VOXELS)
