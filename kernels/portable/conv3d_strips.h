// What the two direct kernels share: a block's outputs go in strips of consecutive voxels.
#ifndef VXK_KERNELS_CONV3D_STRIPS_H
#define VXK_KERNELS_CONV3D_STRIPS_H

#include "portable/conv3d_passes.h"
#include "portable/conv3d_requantize.h"

// A product over `input`, whose voxels lie `pitches` bytes apart, with a row for each output of the block.
INLINE product product_over(const block *b, GLOBAL const char *input, const i64 pitches[3]) {
    const conv3d_args *a = b->args;
    int counts[3];
    i64 window_pitches[3];
    for (int i = 0; i < 3; i++) {
        counts[i] = b->ranges[i].count;
        window_pitches[i] = pitches[i] * a->axes[i].out_pitch;
    }
    product p = {
        .input = input, .rows = list_rows(b, counts, window_pitches), .taps = b->taps, .terms = a->terms};
    p.sums = b->scratch + a->scratch.sums;
    p.sums_pitch = (i64)a->sums_pitch * a->axes[2].spread;
    p.initial = first_term(b);
    p.weights = b->weights + ((i64)b->group * CEIL_DIV(a->cout, LANES) * LANES + b->first_output) * a->terms;
    return p;
}

INLINE product product_over_staged(const block *b, int element_bytes) {
    const conv3d_args *a = b->args;
    i64 voxel = (i64)a->staged_pitch * element_bytes;
    i64 pitches[3] = {voxel * a->axes[2].span * a->axes[1].span, voxel * a->axes[2].span, voxel};
    return product_over(b, (GLOBAL const char *)(b->scratch + a->scratch.staged), pitches);
}

INLINE bool is_evenly_spaced_in(const block *b, const volume_view *view) {
    i64 spacing = view->axis[2];
    for (int i = 1; i >= 0; i--) {
        spacing *= b->ranges[i + 1].count;
        if (b->ranges[i].count > 1 && view->axis[i] * b->args->axes[i].phases != spacing) return false;
    }
    return true;
}

// Whether the block's outputs lie in their tensors like one long row.
INLINE bool is_evenly_spaced(const block *b) {
    const conv3d_args *a = b->args;
    return count_joined(a->axes) == 1 && is_evenly_spaced_in(b, &a->y) &&
           (!a->adds || is_evenly_spaced_in(b, &a->residual));
}

// The product's rows are the block's voxels from `first` on.
typedef struct strip {
    product product;
    int first, voxels, plane_voxels;
    int line_voxels;    // that can be written as one row
    int staged, needed; // input planes before this strip, and with it
} strip;

INLINE strip before_first_strip(const block *b, product p) {
    const conv3d_args *a = b->args;
    strip s = {.product = p, .plane_voxels = b->ranges[1].count * b->ranges[2].count};
    s.voxels = b->ranges[0].count * s.plane_voxels;
    s.product.lookahead = b->lookahead;
    if (a->looks_ahead && b->next) {
        expect_input(b->next, b->lookahead, 0, b->next->ranges[0].span);
        expect_residual(b->next, b->lookahead, 0, b->next->ranges[0].count);
    }
    pace(b->lookahead, count_steps(b, s.voxels) * MAX(count_joined(a->axes), a->terms / a->pass));
    s.line_voxels = is_evenly_spaced(b) ? s.voxels : b->ranges[2].count;
    return s;
}

INLINE bool next_strip(const block *b, strip *s) {
    s->first += s->product.row_count;
    s->product.rows += s->product.row_count;
    s->product.row_count = MIN(b->args->strip, s->voxels - s->first);
    if (s->product.row_count == 0) return false;
    s->staged = s->needed;
    s->needed = window_end(&b->args->axes[0], (s->first + s->product.row_count - 1) / s->plane_voxels);

    return true;
}

// The panel `p` for the joined phase `phase`, whose sums interleave with the other phases' of its line.
INLINE void multiply_phase(const block *b, product p, int phase) {
    const conv3d_args *a = b->args;
    int first = phase_start(b, phase);
    p.terms = phase_start(b, phase + 1) - first;
    p.taps += first;
    p.weights += (i64)first * p.vectors * LANES;
    if (a->pass < a->terms)
        multiply_in_passes(b, &p, (box){0, {b->ranges[0].count, b->ranges[1].count, b->ranges[2].count}});
    else
        multiply(&p);
}

// All of the task's output channels, a panel at a time. `line` is as in a stretch.
INLINE void multiply_strip(const block *b, const strip *s, int line) {
    const conv3d_args *a = b->args;
    product p = s->product;
    int spread = a->axes[2].spread;
    for (int remaining = CEIL_DIV(b->outputs, LANES); remaining > 0; remaining -= p.vectors) {
        p.vectors = panel_width(remaining, VECTORS);
        p.missing_lanes = p.vectors == remaining ? -b->outputs & (LANES - 1) : 0;
        for (int i = 0; i < spread; i++, p.sums += a->sums_pitch) multiply_phase(b, p, line * spread + i);
        p.weights += (i64)p.vectors * LANES * a->terms;
        p.initial += p.vectors * LANES;
        p.sums += p.vectors * LANES - spread * a->sums_pitch;
    }
}

INLINE void write_strip(const block *b, const strip *s, int line) {
    const product *p = &s->product;
    for (int done = 0; done < p->row_count;) {
        int index = (s->first + done) / s->line_voxels, w = s->first + done - index * s->line_voxels;
        int voxels = MIN(p->row_count - done, s->line_voxels - w), rows = b->ranges[1].count;
        write_sums(b, (stretch){index / rows, index % rows, w, voxels, line}, AS_VOXELS,
                   p->sums + done * p->sums_pitch, b->args->sums_pitch, TERM_CHANNELS > 1);
        done += voxels;
    }
}

#endif
