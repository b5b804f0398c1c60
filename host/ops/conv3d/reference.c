// The definition of conv3d, in plain loops. Sums are doubles, which hold 8-bit sums exactly. It shares no
// arithmetic with the kernels or their epilogue.
#include "ops/conv3d/reference.h"

#include "base/numbers.h"
#include "device/call.h"
#include "tensor/element.h"
#include <float.h>

static int64_t floor_shift(int64_t value, int bits) { return -vxk_ceil_div(-value, INT64_C(1) << bits); }

static double round_fixed_point(int64_t sum, float multiplier) {
    if (multiplier < 0x1p-32F) return 0;
    int exponent = 0;
    int64_t mantissa = (int64_t)ldexpf(frexpf(multiplier, &exponent), 31);
    if (exponent > 0) sum = (int64_t)fmin(fmax(ldexp((double)sum, exponent), INT32_MIN), INT32_MAX);
    double high = (double)floor_shift(sum * mantissa + (1 << 30), 31);
    return exponent < 0 ? round(ldexp(high, exponent)) : high;
}

static double requantize(const vxk_conv3d_problem *p, double sum, float multiplier) {
    const vxk_quantization *q = &p->quantization;
    const vxk_activation *activation = &p->activation;
    if (activation->kind == VXK_ACTIVATION_LEAKY_RELU && sum < 0)
        multiplier = fminf(multiplier * activation->slope, FLT_MAX);
    double steps = q->rounding == VXK_ROUND_NEAREST_EVEN ? nearbyintf((float)sum * multiplier)
                                                         : round_fixed_point((int64_t)sum, multiplier);
    if (activation->kind == VXK_ACTIVATION_RELU) steps = fmax(steps, 0);
    if (activation->kind == VXK_ACTIVATION_CLAMP)
        steps = fmin(fmax(steps, nearbyintf(activation->min / q->y_scale)),
                     nearbyintf(activation->max / q->y_scale));
    double lowest = p->dtype == VXK_U8 ? 0 : INT8_MIN;
    return fmin(fmax(steps + q->y_zero, lowest), lowest + UINT8_MAX);
}

// Comparisons, not fmin and fmax, so that a NaN passes through.
static double activate(const vxk_activation *a, double sum) {
    switch (a->kind) {
    case VXK_ACTIVATION_RELU: return sum < 0 ? 0 : sum;
    case VXK_ACTIVATION_CLAMP: return sum < a->min ? a->min : sum > a->max ? a->max : sum;
    case VXK_ACTIVATION_LEAKY_RELU: return sum < 0 ? sum * a->slope : sum;
    default: return sum;
    }
}

static void write_output(const vxk_conv3d_op *op, void *y, int64_t index, int64_t channel, double sum) {
    const vxk_conv3d_problem *p = &op->problem;
    sum += op->filter.bias[channel];
    switch (p->dtype) {
    case VXK_U8: ((uint8_t *)y)[index] = (uint8_t)requantize(p, sum, op->filter.multipliers[channel]); break;
    case VXK_S8: ((int8_t *)y)[index] = (int8_t)requantize(p, sum, op->filter.multipliers[channel]); break;
    case VXK_F16: ((uint16_t *)y)[index] = vxk_half_from_double(activate(&p->activation, sum)); break;
    default: ((float *)y)[index] = (float)activate(&p->activation, sum);
    }
}

// Adds one tap to the sums of all output channels. `voxel` is NULL in the padding, which counts as zeros.
static void add_tap(const vxk_conv3d_op *op, int64_t tap, const void *voxel, int64_t channel_stride,
                    double *sums) {
    const vxk_conv3d_problem *p = &op->problem;
    for (int64_t g = 0; g < p->groups; g++) {
        for (int64_t i = 0; i < p->cin; i++) {
            int64_t at = (g * p->cin + i) * channel_stride;
            double value = voxel ? vxk_read_element(voxel, p->dtype, at) - p->quantization.x_zero : 0;
            const float *weights = vxk_conv3d_weights_at(p, &op->filter, g, tap, i);
            for (int64_t o = 0; o < p->cout; o++) sums[g * p->cout + o] += value * weights[o];
        }
    }
}

int64_t vxk_conv3d_input_under(const vxk_conv3d_problem *p, int axis, int64_t out, int64_t tap) {
    const vxk_conv3d_axis *a = &p->axes[axis];
    if (p->transposed) {
        int64_t spread = out + a->pad_before - tap * a->dilation;
        return spread >= 0 && spread % a->stride == 0 && spread / a->stride < a->in ? spread / a->stride : -1;
    }
    int64_t repeated = out * a->stride + tap * a->dilation - a->pad_before,
            repeats = vxk_max(a->upsampling, 1);
    return repeated >= 0 && repeated < a->in * repeats ? repeated / repeats : -1;
}

static void sum_window(const vxk_conv3d_op *op, const vxk_tensor *x, int64_t n, const int64_t out[3],
                       double *sums) {
    const vxk_conv3d_problem *p = &op->problem;
    volume_view view = vxk_conv3d_view(op, x);
    int64_t size = (int64_t)vxk_dtype_size(p->dtype);
    for (int64_t o = 0; o < p->groups * p->cout; o++) sums[o] = 0;
    for (int64_t tap = 0; tap < p->taps; tap++) {
        int64_t at = n * view.batch, rest = tap;
        bool inside = true;
        for (int i = 2; i >= 0; rest /= p->axes[i--].kernel) {
            int64_t in = vxk_conv3d_input_under(p, i, out[i], rest % p->axes[i].kernel);
            inside = inside && in >= 0;
            if (inside) at += in * view.axis[i];
        }
        if (inside || !p->transposed)
            add_tap(op, tap, inside ? vxk_view_memory(x) + at * size : NULL, view.channel, sums);
    }
}

static vxk_status run(const vxk_conv3d_op *op, const vxk_conv3d_operands *operands) {
    const vxk_tensor *x = &operands->x, *y = &operands->y;
    const vxk_conv3d_problem *p = &op->problem;
    volume_view view = vxk_conv3d_view(op, y);
    double *sums = op->device->workspace.handle;
    for (int64_t voxel = 0; voxel < vxk_conv3d_voxels(p); voxel++) {
        int64_t out[3], n = voxel, at = 0;
        for (int i = 2; i >= 0; n /= p->axes[i--].out) {
            out[i] = n % p->axes[i].out;
            at += out[i] * view.axis[i];
        }
        sum_window(op, x, n, out, sums);
        for (int64_t o = 0; o < p->groups * p->cout; o++)
            write_output(op, vxk_view_memory(y), n * view.batch + at + o * view.channel, o, sums[o]);
    }
    return VXK_OK;
}

static const char *propose(const vxk_conv3d_op *op, vxk_conv3d_offers *offers) {
    (void)op;
    vxk_conv3d_offer(offers, (vxk_conv3d_choice){0});
    return NULL;
}

static vxk_status prepare(vxk_conv3d_op *op) {
    op->info.workspace = (size_t)(op->problem.groups * op->problem.cout) * sizeof(double);
    return VXK_OK;
}

const vxk_conv3d_algorithm vxk_conv3d_reference = {
    .name = "reference", .takes_phases = true, .propose = propose, .prepare = prepare, .run = run};
