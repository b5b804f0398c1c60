// No expression here draws twice, since C leaves the order of its operands open.
#include "support/random_convolution.h"

#include "base/numbers.h"

typedef enum grouping { UNGROUPED, MAY_BE_GROUPED, DEPTHWISE } grouping;

typedef struct filter_kind {
    int64_t kernel[3]; // 0 for any
    int64_t max_channels;
    grouping grouping;
    int strided_percent, real_percent;
} filter_kind;

// Their count shares no factor with the period of large cases.
static const filter_kind kinds[] = {
    {{3, 3, 3}, 72, UNGROUPED, 0, 100},       {{0, 0, 0}, 40, MAY_BE_GROUPED, 40, 50},
    {{3, 3, 3}, 8, UNGROUPED, 0, 100},        {{0, 0, 0}, 72, DEPTHWISE, 30, 50},
    {{1, 1, 1}, 140, MAY_BE_GROUPED, 15, 70}, {{1, 3, 3}, 48, UNGROUPED, 0, 80},
    {{3, 3, 3}, 48, MAY_BE_GROUPED, 25, 25},  {{5, 5, 5}, 24, UNGROUPED, 0, 80},
    {{0, 0, 0}, 6, MAY_BE_GROUPED, 30, 50},   {{3, 3, 3}, 72, DEPTHWISE, 20, 50},
    {{3, 3, 3}, 40, MAY_BE_GROUPED, 0, 100},
};

static int64_t draw_channels(int64_t most, test_random *random) {
    int64_t channels = random_int(random, 1, most);
    return channels > 8 && random_chance(random, 35) ? channels / 8 * 8 : channels;
}

static void draw_grouping(conv_problem *p, const filter_kind *kind, test_random *random) {
    if (kind->grouping == DEPTHWISE) {
        p->cin = p->params.groups = draw_channels(kind->max_channels, random);
        p->cout = p->cin * (random_chance(random, 20) ? 2 : 1);
        return;
    }
    int64_t groups =
        kind->grouping == MAY_BE_GROUPED && random_chance(random, 30) ? random_int(random, 2, 4) : 1;
    p->params.groups = groups;
    p->cin = groups * draw_channels(kind->max_channels / groups, random);
    p->cout = groups * draw_channels(kind->max_channels / groups, random);
}

static void draw_padding(conv_problem *p, test_random *random) {
    vxk_conv3d_params *params = &p->params;
    enum { CENTRED, NONE, SAME, ANY };
    static const int styles[] = {CENTRED, CENTRED, NONE, SAME, ANY, ANY};
    int style = RANDOM_PICK(random, styles);
    params->padding = style == SAME ? VXK_PAD_SAME : VXK_PAD_EXPLICIT;
    params->ceil_mode = random_chance(random, 20);
    for (int i = 0; i < 3; i++) {
        int64_t half = (p->kernel[i] - 1) * params->dilation[i] / 2;
        if (style == CENTRED) params->pad_before[i] = params->pad_after[i] = half;
        if (style != ANY) continue;
        params->pad_before[i] = random_int(random, 0, half + 2);
        params->pad_after[i] = random_int(random, 0, half + 2);
    }
}

static void draw_filter(conv_problem *p, const filter_kind *kind, test_random *random) {
    static const int64_t extents[] = {1, 1, 2, 2, 3, 3, 4, 5, 7}, dilations[] = {1, 2, 2, 3, 4, 8};
    bool strided = random_chance(random, kind->strided_percent), dilated = random_chance(random, 30);
    for (int i = 0; i < 3; i++) {
        p->kernel[i] = kind->kernel[i] ? kind->kernel[i] : RANDOM_PICK(random, extents);
        p->params.stride[i] = strided ? random_int(random, 1, 3) : 1;
        p->params.dilation[i] = dilated ? RANDOM_PICK(random, dilations) : 1;
    }
    if (dilated && random_chance(random, 50))
        p->params.dilation[0] = p->params.dilation[1] = p->params.dilation[2];
    draw_grouping(p, kind, random);
    draw_padding(p, random);
}

// Chooses the output's extents, and the input that gives about those.
static void draw_volume(conv_problem *p, bool large, int64_t max_work, test_random *random) {
    enum { MAX_ELEMENTS = 400000 };
    const vxk_conv3d_params *params = &p->params;
    int64_t weights = p->cin / params->groups * p->cout * p->kernel[0] * p->kernel[1] * p->kernel[2];
    int64_t inputs = p->cin * params->stride[0] * params->stride[1] * params->stride[2];
    int64_t max_voxels = vxk_max(1, vxk_min(max_work / weights, MAX_ELEMENTS / vxk_max(inputs, p->cout)));
    int64_t out[4] = {[3] = 1};
    if (random_chance(random, 25)) out[3] = random_int(random, 2, 3);
    for (int i = 0; i < 3; i++)
        out[i] = large ? random_int(random, 8, i == 2 ? 150 : 48) : random_int(random, 1, 9);
    if (!large && random_chance(random, 30)) out[2] = random_int(random, 10, 70);
    while (out[0] * out[1] * out[2] * out[3] > max_voxels) {
        int64_t axis = random_int(random, 0, 3);
        out[axis] = vxk_max(1, out[axis] * 3 / 4);
    }
    p->batch = out[3];
    for (int i = 0; i < 3; i++) {
        int64_t window = params->padding == VXK_PAD_SAME ? 1 : (p->kernel[i] - 1) * params->dilation[i] + 1;
        int64_t padded =
            (out[i] - 1) * params->stride[i] + window + random_int(random, 0, params->stride[i] - 1);
        p->in[i] = vxk_max(1, padded - params->pad_before[i] - params->pad_after[i]);
    }
}

static int32_t draw_zero(bool is_signed, int central_percent, test_random *random) {
    static const int32_t ends[] = {0, UINT8_MAX};
    int32_t zero = 128;
    if (!random_chance(random, central_percent))
        zero =
            random_chance(random, 30) ? RANDOM_PICK(random, ends) : (int32_t)random_int(random, 0, UINT8_MAX);
    return is_signed ? zero + INT8_MIN : zero;
}

static void draw_type(conv_problem *p, const filter_kind *kind, test_random *random) {
    if (random_chance(random, kind->real_percent)) {
        p->dtype = random_chance(random, 70) ? VXK_F32 : VXK_F16;
        p->f32_bias = random_chance(random, 50);
        return;
    }
    p->dtype = random_chance(random, 60) ? VXK_U8 : VXK_S8;
    p->signed_weights = p->dtype == VXK_S8 || random_chance(random, 50);
    p->per_channel = random_chance(random, 50);
    p->small_values = random_chance(random, 20);
    vxk_quantization *q = &p->quantization;
    q->x_zero = draw_zero(p->dtype == VXK_S8, 25, random);
    q->w_zero = draw_zero(p->signed_weights, 60, random);
    q->y_zero = draw_zero(p->dtype == VXK_S8, 60, random);
    q->rounding = random_chance(random, 50) ? VXK_ROUND_FIXED_POINT : VXK_ROUND_NEAREST_EVEN;
}

conv_problem random_problem(uint64_t seed, int64_t max_work) {
    static const vxk_activation activations[] = {
        {.kind = VXK_ACTIVATION_NONE},
        {.kind = VXK_ACTIVATION_NONE},
        {.kind = VXK_ACTIVATION_RELU},
        {.kind = VXK_ACTIVATION_CLAMP, .min = -0.7F, .max = 1.3F},
        {.kind = VXK_ACTIVATION_LEAKY_RELU, .slope = 0.1F},
    };
    test_random *random = &(test_random){seed << 32};
    const filter_kind *kind = &kinds[seed % VXK_COUNT(kinds)];
    bool large = seed % 5 == 4;
    conv_problem p = {0};
    draw_filter(&p, kind, random);
    draw_volume(&p, large, large ? max_work : vxk_min(max_work, 4000000), random);
    draw_type(&p, kind, random);
    p.params.layout = random_chance(random, 50) ? VXK_NDHWC : VXK_NCDHW;
    p.params.weights_layout = random_chance(random, 50) ? VXK_DHWIO : VXK_OIDHW;
    p.params.activation = RANDOM_PICK(random, activations);
    p.bias = random_chance(random, 70);
    p.strided = random_chance(random, 35);
    p.in_buffers = random_chance(random, 30);
    return p;
}

static void draw_transposed_axis(conv_problem *p, int i, test_random *random) {
    static const int64_t strides[] = {1, 2, 2, 2, 2, 3, 4};
    vxk_conv3d_params *params = &p->params;
    int64_t stride = params->stride[i] = RANDOM_PICK(random, strides);
    if (random_chance(random, 30)) p->kernel[i] = stride;
    if (random_chance(random, 50)) params->output_padding[i] = random_int(random, 0, stride + 1);
    p->in[i] = vxk_ceil_div(p->in[i], stride);
    int64_t reach = (p->in[i] - 1) * stride + (p->kernel[i] - 1) * params->dilation[i] + 1;
    params->pad_before[i] = vxk_min(params->pad_before[i], reach - 1);
    params->pad_after[i] = vxk_min(params->pad_after[i], reach - 1 - params->pad_before[i]);
}

static void draw_upsampled_axis(conv_problem *p, int i, test_random *random) {
    p->params.stride[i] = 1;
    p->params.upsampling[i] = random_int(random, i == 2 ? 2 : 1, 3);
    if (p->params.upsampling[i] > 1) p->params.dilation[i] = 1;
    p->in[i] = vxk_ceil_div(p->in[i], p->params.upsampling[i]);
}

conv_problem random_phased_problem(uint64_t seed, int64_t max_work) {
    conv_problem p = random_problem(seed, max_work);
    test_random *random = &(test_random){seed << 16};
    if (vxk_dtype_size(p.dtype) == 1) p.dtype = VXK_F32;
    p.signed_weights = p.params.ceil_mode = false;
    p.params.transposed = random_chance(random, 70);
    for (int i = 0; i < 3; i++)
        (p.params.transposed ? draw_transposed_axis : draw_upsampled_axis)(&p, i, random);
    return p;
}
