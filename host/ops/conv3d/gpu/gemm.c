#include "ops/conv3d/gpu/gemm.h"

#include "base/half.h"
#include <string.h>

// Packed 8-bit weights are signed bytes, so they lack this much unless their zero point is in the middle.
static int weight_shift_of(const vxk_conv3d_problem *p) {
    return p->quantized ? (p->weights_dtype == VXK_U8 ? -INT8_MIN : 0) - p->quantization.w_zero : 0;
}

static void put_weight(const vxk_conv3d_problem *p, int shift, void *packed, int64_t element, float weight) {
    if (p->dtype == VXK_F32)
        ((float *)packed)[element] = weight;
    else if (p->dtype == VXK_F16)
        ((uint16_t *)packed)[element] = vxk_half_from_double(weight);
    else
        ((int8_t *)packed)[element] = (int8_t)((int)weight - shift);
}

// Both kernels' layouts are [group][block][run][channel of the block][run's input channels]. For the tiled
// one a run is a quad and the block has all channels. For the other a run is a word.
static void pack_weights(const vxk_conv3d_op *op, void *packed) {
    const vxk_conv3d_problem *p = &op->problem;
    const vxk_gemm *gemm = op->state;
    const vxk_gemm_sizes *s = &gemm->sizes;
    bool tiled = vxk_gemm_is_tiled(gemm->plan.kind);
    int64_t depth = s->depth * vxk_gpu_word_channels(p), block = tiled ? s->pitch : gemm->plan.shape.columns;
    int64_t run = (tiled ? QUAD_WORDS : 1) * vxk_gpu_word_channels(p), tap_runs = vxk_ceil_div(p->cin, run);
    int shift = gemm->args.weight_shift;
    memset(packed, -shift, (size_t)s->weight_quads * QUAD_BYTES);
    for (int64_t g = 0; g < p->groups; g++) {
        for (int64_t k = 0; k < p->taps * p->cin; k++) {
            int64_t tap = k / p->cin, i = k % p->cin;
            int64_t at = g * s->pitch * depth + (tap * tap_runs + i / run) * block * run + i % run;
            const float *weights = vxk_conv3d_weights_at(p, &op->filter, g, tap, i);
            for (int64_t first = 0; first < p->cout; first += block)
                for (int64_t o = 0; o < vxk_min(block, p->cout - first); o++)
                    put_weight(p, shift, packed, at + first * depth + o * run, weights[first + o]);
        }
    }
}

// Where each quad of the sum lies in the window. Those that only fill up the last step lie outside the input.
static void pack_quads(const vxk_conv3d_op *op, void *packed) {
    const vxk_conv3d_problem *p = &op->problem;
    const conv_args *args = &((const vxk_gemm *)op->state)->args;
    int64_t tap_quads = vxk_ceil_div(args->words, QUAD_WORDS);
    uint32_t(*quads)[4] = packed;
    for (int64_t q = 0; q < (int64_t)args->steps * STEP_QUADS; q++) {
        int64_t tap = q / tap_quads;
        for (int i = 2; i >= 0; tap /= p->axes[i--].kernel)
            quads[q][i] = tap % p->axes[i].kernel * p->axes[i].dilation;
        if (tap > 0) quads[q][0] = OUTSIDE;
        quads[q][3] = q % tap_quads * QUAD_WORDS * vxk_gpu_word_channels(p);
    }
}

static void describe(const vxk_conv3d_op *op, vxk_path path, vxk_gemm *gemm) {
    const vxk_conv3d_problem *p = &op->problem;
    vxk_gemm_sizes s = gemm->sizes = vxk_gemm_measure(p, &gemm->plan);
    conv_args *args = &gemm->args;
    *args = vxk_gpu_describe(p, s.row_multiple);
    args->pitch = s.pitch;
    args->parts = gemm->plan.parts;
    args->raw = args->parts > 1;
    args->part_length = s.part_length;
    args->steps = s.length;
    args->span_bits = s.span_bits;
    args->spans = vxk_gpu_radix(s.pitch / gemm->plan.shape.columns >> s.span_bits);
    args->weight_shift = weight_shift_of(p);
    if (path == VXK_PATH_DOT_QCOM) args->flip ^= SIGN_BITS;
    uint8_t zero = (uint8_t)(args->padding ^ args->flip);
    gemm->input_offset = path == VXK_PATH_DOT_QCOM ? zero : (int8_t)zero;
}

static vxk_status build_blocked(const vxk_conv3d_op *op, vxk_path path, vxk_gemm *gemm) {
    const vxk_gemm_shape *s = &gemm->plan.shape;
    const char *wave = !vxk_path_works(op->device, VXK_PATH_WAVES) ? ""
                       : s->group == 64                            ? "-DWAVE=64"
                                                                   : "-DWAVE=128";
    return vxk_gpu_kernel(
        op, "gpu/conv3d_blocked.cl", "conv3d_blocked", &gemm->kernel,
        "-DROWS=%d -DCOLUMNS=%d -DLOAD_WORDS=%d -DSHIFTED=%d %s %s %s", s->rows, s->columns, s->load / 32,
        gemm->args.weight_shift != 0, vxk_path_defines(path),
        vxk_path_defines(gemm->plan.kind == VXK_GEMM_IMAGE ? VXK_PATH_IMAGE : VXK_PATH_PLAIN), wave);
}

static vxk_status build_tiled(const vxk_conv3d_op *op, vxk_path path, vxk_gemm *gemm) {
    const vxk_gemm_shape *s = &gemm->plan.shape;
    bool stands_in = gemm->plan.kind == VXK_GEMM_TENSOR && path == VXK_PATH_PLAIN;
    VXK_TRY(vxk_gpu_kernel(op, "gpu/conv3d_tiled.cl", "conv3d_tiled", &gemm->kernel,
                           "-DROWS=%d -DCOLUMNS=%d -DWARPS_DOWN=%d -DWARPS_ACROSS=%d -DSHIFTED=%d %s",
                           s->rows, s->columns, s->voxels / (8 * s->rows), s->channels / (4 * s->columns),
                           gemm->args.weight_shift != 0,
                           stands_in ? "-DMMA_IN_SOFTWARE" : vxk_path_defines(path)));
    if (gemm->kernel->max_group >= (size_t)s->group) return VXK_OK;
    return VXK_FAIL(VXK_ERROR_UNSUPPORTED,
                    "its kernel needs groups of %d work-items, and the device allows it %zu", s->group,
                    gemm->kernel->max_group);
}

vxk_status vxk_gemm_prepare(vxk_conv3d_op *op) {
    vxk_gemm *gemm = op->state;
    vxk_gemm_kind kind = gemm->plan.kind;
    vxk_path path = vxk_gemm_path(op->device, &op->problem, kind);
    describe(op, path, gemm);
    VXK_TRY((vxk_gemm_is_tiled(kind) ? build_tiled : build_blocked)(op, path, gemm));
    VXK_TRY(vxk_conv3d_pack(op, gemm->sizes.weight_quads * QUAD_BYTES, pack_weights, &gemm->weights));
    if (vxk_gemm_is_tiled(kind))
        return vxk_conv3d_pack(op, gemm->sizes.length * STEP_QUADS * QUAD_BYTES, pack_quads, &gemm->quads);
    if (kind == VXK_GEMM_IMAGE && !op->estimates) {
        VXK_TRY(vxk_gpu_create_image(gemm->weights, &gemm->weights));
        op->buffers[op->buffer_count++] = gemm->weights;
    }
    return VXK_OK;
}

vxk_status vxk_gemm_launch(vxk_device *device, const vxk_gemm *gemm, const conv_args *args, vxk_buffer *terms,
                           vxk_gpu_buffers b) {
    int64_t items[3];
    vxk_gemm_range(&gemm->plan, &gemm->sizes, args->slab.count, items);
    return vxk_gpu_launch_grid(
        device, gemm->kernel, (vxk_buffer *[]){b.x, gemm->weights, terms, b.y, b.residual, gemm->quads, NULL},
        args, items, gemm->plan.shape.group);
}
