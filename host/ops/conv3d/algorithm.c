#include "ops/conv3d/algorithm.h"

#include "base/numbers.h"
#include "tensor/tensor.h"
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

_Static_assert(TYPE_F32 == VXK_F32 && TYPE_F16 == VXK_F16 && TYPE_U8 == VXK_U8 && TYPE_S8 == VXK_S8,
               "kernels take a vxk_dtype as it is");

static vxk_status create_mapped(vxk_conv3d_op *op, int64_t size, vxk_buffer **buffer, void **data) {
    if ((uint64_t)size > op->device->info.max_allocation)
        return VXK_FAIL(VXK_ERROR_UNSUPPORTED,
                        "%" PRId64 " bytes of packed weights exceed the largest buffer", size);
    op->info.weights += (size_t)size;
    if (op->estimates) return VXK_OK;
    VXK_TRY(vxk_buffer_create(op->device, (size_t)size, buffer));
    op->buffers[op->buffer_count++] = *buffer;
    (*buffer)->blank = true;
    return vxk_buffer_map(*buffer, data);
}

vxk_status vxk_conv3d_pack(vxk_conv3d_op *op, int64_t size, vxk_conv3d_packer pack, vxk_buffer **buffer) {
    void *packed = NULL;
    VXK_TRY(create_mapped(op, size, buffer, &packed));
    if (!packed) return VXK_OK;
    pack(op, packed);
    return vxk_buffer_unmap(*buffer);
}

typedef union term {
    float real;
    int32_t integer;
    uint32_t bits;
} term;

epilogue_args vxk_conv3d_activation_args(const vxk_activation *activation) {
    vxk_activation_kind kind = activation->kind;
    return (epilogue_args){.activates = kind != VXK_ACTIVATION_NONE,
                           .slope = kind == VXK_ACTIVATION_LEAKY_RELU ? activation->slope : 1,
                           .low = kind == VXK_ACTIVATION_CLAMP  ? activation->min
                                  : kind == VXK_ACTIVATION_RELU ? 0
                                                                : -INFINITY,
                           .high = kind == VXK_ACTIVATION_CLAMP ? activation->max : INFINITY};
}

static float quantize_bound(float bound, const vxk_conv3d_problem *p) {
    float lowest = (float)((p->dtype == VXK_U8 ? 0 : INT8_MIN) - p->quantization.y_zero);
    return fminf(fmaxf(nearbyintf(bound / p->quantization.y_scale), lowest), lowest + UINT8_MAX);
}

static void encode_multiplier(float real, epilogue_args *args, term *multiplier) {
    if (args->nearest_even) {
        multiplier->real = real;
        return;
    }
    int exponent = 0;
    float fraction = frexpf(real, &exponent);
    // Below 2^-32 every sum rounds to 0.
    if (exponent < -31) return;
    multiplier->integer = (int32_t)ldexpf(fraction, 31);
    multiplier[args->term_pitch].integer = (int32_t)vxk_max(-exponent, -MAX_LEFT_SHIFT);
    args->unusual_shifts |= exponent > 0 || exponent < -MAX_USUAL_SHIFT;
}

static void pack_quantized_terms(const vxk_conv3d_op *op, int input_offset, epilogue_args *args,
                                 term *terms) {
    const vxk_conv3d_problem *p = &op->problem;
    int64_t channels = p->groups * p->cout, pitch = args->term_pitch;
    args->zero = p->quantization.y_zero;
    args->nearest_even = p->quantization.rounding == VXK_ROUND_NEAREST_EVEN;
    args->low = quantize_bound(args->low, p);
    args->high = quantize_bound(args->high, p);
    for (int64_t o = 0; o < channels; o++) {
        float multiplier = op->filter.multipliers[o];
        terms[o].integer = (int32_t)op->filter.bias[o];
        encode_multiplier(multiplier, args, &terms[TERM_MULTIPLIER * pitch + o]);
        encode_multiplier(fminf(multiplier * args->slope, FLT_MAX), args,
                          &terms[TERM_NEGATIVE_MULTIPLIER * pitch + o]);
    }
    // This may wrap, as the kernel's sum may; the two together do not.
    for (int64_t k = 0; input_offset && k < p->taps * p->cin; k++)
        for (int64_t o = 0; o < channels; o++)
            terms[o].bits -= (uint32_t)(input_offset * (int32_t)op->filter.weights[k * channels + o]);
}

vxk_status vxk_conv3d_pack_epilogue(vxk_conv3d_op *op, int input_offset, epilogue_args *args,
                                    vxk_buffer **terms) {
    int64_t channels = op->problem.groups * op->problem.cout;
    *args = vxk_conv3d_activation_args(&op->problem.activation);
    args->term_pitch = (int)vxk_round_up(channels, 16) + TERM_PADDING;
    int64_t size = (int64_t)sizeof(term) * TERM_COUNT * args->term_pitch;
    void *packed = NULL;
    VXK_TRY(create_mapped(op, size, terms, &packed));
    if (!packed) return VXK_OK;
    memset(packed, 0, (size_t)size);
    if (op->problem.quantized)
        pack_quantized_terms(op, input_offset, args, packed);
    else
        for (int64_t o = 0; o < channels; o++) ((term *)packed)[o].real = (float)op->filter.bias[o];
    return vxk_buffer_unmap(*terms);
}

volume_view vxk_conv3d_view(const vxk_conv3d_op *op, const vxk_tensor *view) {
    const int64_t *spatial = view->strides + vxk_depth_axis(op->problem.layout);
    return (volume_view){.offset = view->offset / (int64_t)vxk_dtype_size(view->dtype),
                         .batch = view->strides[0],
                         .channel = view->strides[vxk_channel_axis(op->problem.layout)],
                         .axis = {spatial[0], spatial[1], spatial[2]}};
}
