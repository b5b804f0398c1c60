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

// Returns the value, as it was before any rounding to f16.
static double write_output(const vxk_conv3d_op *op, void *y, int64_t index, int64_t channel, double sum) {
    const vxk_conv3d_problem *p = &op->problem;
    double value =
        p->quantized ? requantize(p, sum, op->filter.multipliers[channel]) : activate(&p->activation, sum);
    switch (p->dtype) {
    case VXK_U8: ((uint8_t *)y)[index] = (uint8_t)value; break;
    case VXK_S8: ((int8_t *)y)[index] = (int8_t)value; break;
    case VXK_F16: ((uint16_t *)y)[index] = vxk_half_from_double(value); break;
    default: ((float *)y)[index] = (float)value;
    }
    return value;
}

static double normalize(const vxk_conv3d_op *op, const float *terms, int64_t channel, double value) {
    int64_t channels = op->problem.groups * op->problem.cin;
    return activate(&op->fusion.input_activation,
                    (value - terms[channel]) * terms[channels + channel] + terms[2 * channels + channel]);
}

// Adds one tap to the sums of all output channels. `voxel` is NULL in the padding, which counts as zeros.
static void add_tap(const vxk_conv3d_op *op, int64_t tap, const void *voxel, int64_t channel_stride,
                    const float *terms, double *sums) {
    const vxk_conv3d_problem *p = &op->problem;
    for (int64_t g = 0; g < p->groups; g++) {
        for (int64_t i = 0; i < p->cin; i++) {
            int64_t at = (g * p->cin + i) * channel_stride;
            double value = voxel ? vxk_read_element(voxel, p->dtype, at) - p->quantization.x_zero : 0;
            if (voxel && op->fusion.normalizes) value = normalize(op, terms, g * p->cin + i, value);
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

static float *batch_entry(const vxk_tensor *floats, int64_t n) {
    return (float *)vxk_view_memory(floats) + n * floats->strides[0];
}

static void sum_window(const vxk_conv3d_op *op, const vxk_conv3d_operands *operands, int64_t n,
                       const int64_t out[3], double *sums) {
    const vxk_conv3d_problem *p = &op->problem;
    const vxk_tensor *x = &operands->x;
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
            add_tap(op, tap, inside ? vxk_view_memory(x) + at * size : NULL, view.channel,
                    batch_entry(&operands->extras.terms, n), sums);
    }
}

static int64_t voxel_at(const volume_view *view, int64_t n, const int64_t out[3]) {
    return n * view->batch + out[0] * view->axis[0] + out[1] * view->axis[1] + out[2] * view->axis[2];
}

// `moments` are those of one part, which Welford's method keeps up to date.
static void write_voxel(const vxk_conv3d_op *op, const vxk_conv3d_operands *operands, int64_t n,
                        const int64_t out[3], const double *sums, double *moments) {
    const vxk_tensor *residual = &operands->extras.residual;
    volume_view y = vxk_conv3d_view(op, &operands->y), added = vxk_conv3d_view(op, residual);
    int64_t channels = op->problem.groups * op->problem.cout;
    for (int64_t o = 0; o < channels; o++) {
        double sum = sums[o] + op->filter.bias[o];
        if (op->fusion.adds)
            sum += vxk_read_element(vxk_view_memory(residual), residual->dtype,
                                    voxel_at(&added, n, out) + o * added.channel);
        double value =
            write_output(op, vxk_view_memory(&operands->y), voxel_at(&y, n, out) + o * y.channel, o, sum);
        if (!op->fusion.measures) continue;
        double distance = value - moments[channels + o];
        moments[channels + o] += distance / ++moments[o];
        moments[2 * channels + o] += distance * (value - moments[channels + o]);
    }
}

static vxk_status run(const vxk_conv3d_op *op, const vxk_conv3d_operands *operands) {
    const vxk_conv3d_problem *p = &op->problem;
    int64_t channels = p->groups * p->cout, moment_count = op->fusion.measures ? 3 * channels : 0, out[3];
    double *sums = op->device->workspace.handle, *moments = sums + channels;
    for (int64_t n = 0; n < p->batch; n++) {
        for (int64_t i = 0; i < moment_count; i++) moments[i] = 0;
        for (out[0] = 0; out[0] < p->axes[0].out; out[0]++) {
            for (out[1] = 0; out[1] < p->axes[1].out; out[1]++) {
                for (out[2] = 0; out[2] < p->axes[2].out; out[2]++) {
                    sum_window(op, operands, n, out, sums);
                    write_voxel(op, operands, n, out, sums, moments);
                }
            }
        }
        for (int64_t i = 0; i < moment_count; i++)
            batch_entry(&operands->extras.moments, n)[i] = (float)moments[i];
    }
    return VXK_OK;
}

static const char *propose(const vxk_conv3d_op *op, vxk_conv3d_offers *offers) {
    (void)op;
    vxk_conv3d_offer(offers, (vxk_conv3d_choice){0});
    return NULL;
}

static vxk_status prepare(vxk_conv3d_op *op) {
    op->info.workspace =
        (size_t)(op->problem.groups * op->problem.cout) * (op->fusion.measures ? 4 : 1) * sizeof(double);
    op->moment_parts = 1;
    return VXK_OK;
}

const vxk_conv3d_algorithm vxk_conv3d_reference = {.name = "reference",
                                                   .phases = VXK_PHASES_WHOLE,
                                                   .fuses_norms = true,
                                                   .propose = propose,
                                                   .prepare = prepare,
                                                   .run = run};
