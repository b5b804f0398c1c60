// Blending, one axis at a time. A window's weighted scores take up what the window before it along the width
// has left, and leave what the next one overlaps. What remains is complete along the width, and does the same
// along the height and then the depth. So only overlaps are ever kept, and no strip changes the order of a
// sum.
#include "segment/blend.h"

#include "base/error.h"
#include <math.h>

// MONAI's: a window spans eight standard deviations, and no weight is below a thousandth.
#define SIGMA_SHARE 0.125
#define LEAST_WEIGHT 1e-3

typedef struct blender {
    const vxk_windows *windows;
    vxk_passes *passes;
    const vxk_patch *result;
    vxk_array sums, weights, carries[3];
    vxk_strip strips[3];
} blender;

// The weights belong to the input's voxels, of which an output takes the nearest.
static double exponent(const vxk_window_axis *axis, int64_t output) {
    int64_t input = (2 * output + 1) * axis->extent / (2 * axis->output);
    double distance = ((double)input - (double)(axis->extent - 1) / 2) / (SIGMA_SHARE * (double)axis->extent);
    return -distance * distance / 2;
}

static vxk_status create_arrays(blender *b) {
    const vxk_window_axis *axes = b->windows->axes;
    vxk_tensor like = vxk_window_sums_like(b->windows);
    VXK_TRY(vxk_array_create(&like, &b->sums));
    like.shape[VXK_BATCH] = like.shape[VXK_CHANNELS] = 1;
    VXK_TRY(vxk_array_create(&like, &b->weights));
    float *weight = b->weights.tensor.data;
    for (int64_t d = 0; d < axes[0].output; d++)
        for (int64_t h = 0; h < axes[1].output; h++)
            for (int64_t w = 0; w < axes[2].output; w++)
                *weight++ = (float)fmax(
                    exp(exponent(axes, d) + exponent(axes + 1, h) + exponent(axes + 2, w)), LEAST_WEIGHT);
    for (int axis = 0; axis < 3; axis++) {
        like = vxk_carry_like(b->windows, axis);
        VXK_TRY(vxk_array_create(&like, &b->carries[axis]));
    }
    return VXK_OK;
}

// a = a (step) b, where the two overlap.
static vxk_status combine(const blender *b, vxk_step_kind kind, const vxk_patch *into,
                          const vxk_patch *operand) {
    vxk_elementwise_params step = {.step_count = 1, .steps = {{.kind = kind}}};
    vxk_tensor xs[] = {vxk_patch_within(into, operand), vxk_patch_within(operand, into)};
    return vxk_elementwise(b->passes->host, &step, xs, 2, xs);
}

static vxk_patch scores_of(const blender *b, const vxk_patch *sums) {
    vxk_patch scores = *sums;
    scores.view.shape[VXK_CHANNELS] = b->windows->classes;
    return scores;
}

static vxk_status weigh(const blender *b, const vxk_patch *sums, const int64_t origin[3]) {
    vxk_patch weights = vxk_patch_of(&b->weights, origin), scores = scores_of(b, sums), total = *sums;
    VXK_TRY(combine(b, VXK_STEP_MUL, &scores, &weights));
    if (b->windows->argmax) return VXK_OK;
    total.view = vxk_narrow(&sums->view, VXK_CHANNELS, b->windows->classes, 1);
    weights.view.shape[VXK_BATCH] = b->windows->batch;
    weights.view.strides[VXK_BATCH] = 0;
    return vxk_patch_copy(b->passes->host, &weights, &total);
}

// Leaves in `sums` the part that no later window along this axis overlaps.
static vxk_status carry(const blender *b, int axis, int64_t index, const int64_t origin[3], vxk_patch *sums) {
    const vxk_window_axis *along = &b->windows->axes[axis];
    vxk_patch waiting = vxk_patch_of(&b->carries[axis], origin);
    for (int i = axis + 1; i < 3; i++) waiting.origin[i] = b->strips[i].begin;
    if (index > b->strips[axis].first) {
        int64_t end = vxk_window_output_start(along, index - 1) + along->output;
        vxk_patch left = vxk_patch_crop(&waiting, axis, origin[axis], end);
        VXK_TRY(combine(b, VXK_STEP_ADD, sums, &left));
    }
    if (index == b->strips[axis].last) return VXK_OK;
    waiting.origin[axis] = vxk_window_output_start(along, index + 1);
    VXK_TRY(vxk_patch_copy(b->passes->host, sums, &waiting));
    *sums = vxk_patch_crop(sums, axis, origin[axis], waiting.origin[axis]);
    return VXK_OK;
}

// Dividing by the sum of the weights would not change an argmax.
static vxk_status finish(const blender *b, const vxk_patch *sums) {
    static const vxk_elementwise_params divide = {.step_count = 1, .steps = {{.kind = VXK_STEP_DIV}}};
    int64_t classes = b->windows->classes;
    vxk_tensor x = vxk_patch_within(sums, b->result), y = vxk_patch_within(b->result, sums);
    if (b->windows->argmax) {
        vxk_argmax_params params = {.axis = VXK_CHANNELS, .keeps_axis = true, .dtype = y.dtype};
        return vxk_argmax(b->passes->host, &params, &x, &y);
    }
    vxk_tensor xs[] = {vxk_narrow(&x, VXK_CHANNELS, 0, classes), vxk_narrow(&x, VXK_CHANNELS, classes, 1)};
    return vxk_elementwise(b->passes->host, &divide, xs, 2, &y);
}

static vxk_status add_window(const blender *b, const int64_t index[3]) {
    int64_t start[3], origin[3];
    for (int i = 0; i < 3; i++) {
        start[i] = vxk_window_start(&b->windows->axes[i], index[i]);
        origin[i] = vxk_window_output_start(&b->windows->axes[i], index[i]);
    }
    vxk_patch sums = vxk_patch_of(&b->sums, (int64_t[3]){0}), scores = scores_of(b, &sums);
    VXK_TRY(vxk_run_window(b->passes, start, &scores));
    sums = vxk_patch_of(&b->sums, origin);
    for (int i = 0; i < 3; i++) sums = vxk_patch_crop(&sums, i, b->strips[i].begin, b->strips[i].end);
    VXK_TRY(weigh(b, &sums, origin));
    for (int axis = 2; axis >= 0; axis--) VXK_TRY(carry(b, axis, index[axis], origin, &sums));
    return finish(b, &sums);
}

static vxk_status blend_strip(blender *b, int64_t height, int64_t width) {
    const int64_t which[3] = {0, height, width};
    for (int i = 0; i < 3; i++) b->strips[i] = vxk_strip_at(&b->windows->axes[i], which[i]);
    for (int64_t d = b->strips[0].first; d <= b->strips[0].last; d++)
        for (int64_t h = b->strips[1].first; h <= b->strips[1].last; h++)
            for (int64_t w = b->strips[2].first; w <= b->strips[2].last; w++)
                VXK_TRY(add_window(b, (int64_t[]){d, h, w}));
    return VXK_OK;
}

vxk_status vxk_blend_windows(const vxk_windows *windows, vxk_passes *passes, const vxk_patch *result) {
    blender b = {.windows = windows, .passes = passes, .result = result};
    vxk_status status = create_arrays(&b);
    int64_t across = vxk_count_strips(&windows->axes[2]),
            count = vxk_count_strips(&windows->axes[1]) * across;
    for (int64_t i = 0; i < count && status == VXK_OK; i++) status = blend_strip(&b, i / across, i % across);
    vxk_array_free(&b.sums);
    vxk_array_free(&b.weights);
    for (int axis = 0; axis < 3; axis++) vxk_array_free(&b.carries[axis]);
    return status;
}
