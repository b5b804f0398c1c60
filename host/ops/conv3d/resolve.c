#include "ops/conv3d/problem.h"

#include "base/numbers.h"
#include "base/text.h"
#include "tensor/tensor.h"
#include <inttypes.h>
#include <math.h>

enum { MAX_UPSAMPLING = 8 };

static const char *const axis_names[] = {"depth", "height", "width"};

static vxk_status resolve_types(const vxk_conv3d_params *params, const vxk_tensor *x, vxk_conv3d_problem *p) {
    p->dtype = x->dtype;
    p->weights_dtype = params->weights->dtype;
    p->quantized = p->dtype == VXK_U8 || p->dtype == VXK_S8;
    const char *name = vxk_dtype_name(p->dtype);
    VXK_REQUIRE(p->quantized || p->dtype == VXK_F32 || p->dtype == VXK_F16,
                "input has type %s; use f32, f16, u8 or s8", name);
    VXK_REQUIRE(p->weights_dtype == p->dtype || (p->dtype == VXK_U8 && p->weights_dtype == VXK_S8),
                "input has type %s, weights have type %s", name, vxk_dtype_name(p->weights_dtype));
    VXK_REQUIRE(params->quantization || !p->quantized, "%s input needs quantization scales and zero points",
                name);
    VXK_REQUIRE(!params->quantization || p->quantized, "%s input takes no quantization", name);
    return VXK_OK;
}

static vxk_status resolve_channels(const vxk_conv3d_params *params, const vxk_tensor *x,
                                   vxk_conv3d_problem *p) {
    const int64_t *w = params->weights->shape;
    bool oidhw = params->weights_layout == VXK_OIDHW;
    int64_t inputs = x->shape[vxk_channel_axis(p->layout)];
    int64_t of_all = w[oidhw ? 0 : 4], of_group = w[oidhw ? 1 : 3];
    p->groups = params->groups ? params->groups : 1;
    VXK_REQUIRE(p->groups >= 1, "groups is %" PRId64 ", and must be at least 1", p->groups);
    VXK_REQUIRE(vxk_element_count(params->weights) > 0, "weights are empty: %s",
                vxk_format_shape(params->weights).text);
    VXK_REQUIRE(!p->transposed || of_all % p->groups == 0,
                "%" PRId64 " groups do not divide the weights' %" PRId64 " input channels", p->groups,
                of_all);
    int64_t outputs = p->transposed ? of_group * p->groups : of_all;
    p->cin = p->transposed ? of_all / p->groups : of_group;
    VXK_REQUIRE(inputs % p->groups == 0 && outputs % p->groups == 0,
                "%" PRId64 " groups do not divide %" PRId64 " input and %" PRId64 " output channels",
                p->groups, inputs, outputs);
    // The layouts are named because a forgotten one is the likeliest cause.
    VXK_REQUIRE(p->groups > 1 || inputs == p->cin,
                "input has %" PRId64 " channels, weights expect %" PRId64
                " (input %s as %s, weights %s as %s)",
                inputs, p->cin, vxk_format_shape(x).text, p->layout == VXK_NCDHW ? "NCDHW" : "NDHWC",
                vxk_format_shape(params->weights).text, oidhw ? "OIDHW" : "DHWIO");
    VXK_REQUIRE(inputs / p->groups == p->cin,
                "input has %" PRId64 " channels in each of %" PRId64 " groups, weights expect %" PRId64,
                inputs / p->groups, p->groups, p->cin);
    VXK_REQUIRE(vxk_element_count(params->weights) <= VXK_CONV3D_MAX_EXTENT,
                "weights %s are too large; the limit is %d elements", vxk_format_shape(params->weights).text,
                VXK_CONV3D_MAX_EXTENT);
    p->cout = outputs / p->groups;
    return VXK_OK;
}

static vxk_status check_range(int64_t value, int64_t least, const char *what, const char *axis) {
    VXK_REQUIRE(value >= least && value <= VXK_CONV3D_MAX_EXTENT,
                "%s in %s is %" PRId64 ", outside %" PRId64 " to %d", what, axis, value, least,
                VXK_CONV3D_MAX_EXTENT);
    return VXK_OK;
}

static int64_t window_of(const vxk_conv3d_axis *a) { return (a->kernel - 1) * a->dilation + 1; }

static void share_padding(int64_t total, vxk_conv3d_axis *a) {
    a->pad_before = vxk_max(total, 0) / 2;
    a->pad_after = vxk_max(total, 0) - a->pad_before;
}

static vxk_status resolve_output(const vxk_conv3d_params *params, const char *name, vxk_conv3d_axis *a) {
    VXK_REQUIRE(!a->output_padding,
                "output padding in %s is %" PRId64 ", but the convolution is not transposed", name,
                a->output_padding);
    int64_t window = window_of(a), in = a->in * vxk_max(a->upsampling, 1);
    if (params->padding == VXK_PAD_SAME) {
        a->out = vxk_ceil_div(in, a->stride);
        share_padding((a->out - 1) * a->stride + window - in, a);
    } else {
        int64_t padded = in + a->pad_before + a->pad_after;
        VXK_REQUIRE(window <= padded,
                    "the kernel spans %" PRId64 " voxels in %s, but the padded input has only %" PRId64,
                    window, name, padded);
        a->out = (padded - window + (params->ceil_mode ? a->stride - 1 : 0)) / a->stride + 1;
        // From here on the last window of ceil mode lies in padding like any other.
        a->pad_after += vxk_max(0, (a->out - 1) * a->stride + window - padded);
    }
    return check_range(in + a->pad_before + a->pad_after, 0, "the padded extent", name);
}

static vxk_status resolve_transposed_output(const vxk_conv3d_params *params, const char *name,
                                            vxk_conv3d_axis *a) {
    VXK_REQUIRE(!params->ceil_mode, "a transposed convolution has no ceil mode");
    VXK_TRY(check_range(a->output_padding, 0, "output padding", name));
    int64_t reach = (a->in - 1) * a->stride + window_of(a) + a->output_padding;
    if (params->padding == VXK_PAD_SAME) {
        a->out = a->in * a->stride;
        share_padding(reach - a->out, a);
        a->output_padding += vxk_max(a->out - reach, 0);
    } else {
        a->out = reach - a->pad_before - a->pad_after;
        VXK_REQUIRE(a->out > 0,
                    "padding of %" PRId64 " and %" PRId64 " in %s leaves none of the %" PRId64 " outputs",
                    a->pad_before, a->pad_after, name, vxk_max(reach, 0));
    }
    return check_range(a->out + a->pad_before + a->pad_after + window_of(a), 0, "the padded extent", name);
}

static vxk_status resolve_upsampling(const vxk_conv3d_params *params, int i, vxk_conv3d_axis *a) {
    int64_t factor = params->upsampling[i];
    if (factor == 0 || factor == 1) return VXK_OK;
    VXK_REQUIRE(factor > 1 && factor <= MAX_UPSAMPLING, "upsampling in %s is %" PRId64 ", outside 1 to %d",
                axis_names[i], factor, MAX_UPSAMPLING);
    VXK_REQUIRE(!params->transposed, "a transposed convolution takes no upsampling");
    VXK_REQUIRE(a->dilation == 1, "upsampling in %s needs dilation 1, not %" PRId64, axis_names[i],
                a->dilation);
    VXK_REQUIRE(params->stride[0] <= 1 && params->stride[1] <= 1 && params->stride[2] <= 1,
                "upsampling needs stride 1, not %s", vxk_format_list(params->stride, 3).text);
    a->upsampling = factor;
    return VXK_OK;
}

static vxk_status resolve_axis(const vxk_conv3d_params *params, int i, vxk_conv3d_axis *a) {
    const char *name = axis_names[i];
    a->kernel = params->weights->shape[(params->weights_layout == VXK_OIDHW ? 2 : 0) + i];
    a->stride = params->stride[i] ? params->stride[i] : 1;
    a->dilation = params->dilation[i] ? params->dilation[i] : 1;
    a->pad_before = params->pad_before[i];
    a->pad_after = params->pad_after[i];
    a->output_padding = params->output_padding[i];
    VXK_TRY(check_range(a->in, 0, "the input's extent", name));
    VXK_TRY(check_range(a->stride, 1, "stride", name));
    VXK_TRY(check_range(a->dilation, 1, "dilation", name));
    VXK_TRY(check_range(a->pad_before, 0, "padding", name));
    VXK_TRY(check_range(a->pad_after, 0, "padding", name));
    VXK_REQUIRE(params->padding != VXK_PAD_SAME || (!a->pad_before && !a->pad_after),
                "padding is \"same\", but %s has explicit padding %" PRId64 " and %" PRId64 " too", name,
                a->pad_before, a->pad_after);
    VXK_TRY(resolve_upsampling(params, i, a));
    return (params->transposed ? resolve_transposed_output : resolve_output)(params, name, a);
}

static vxk_status check_bias(const vxk_tensor *bias, const vxk_conv3d_problem *p) {
    VXK_TRY(vxk_check_shape(bias, "bias"));
    vxk_dtype expected = p->quantized ? VXK_S32 : p->dtype;
    VXK_REQUIRE(bias->dtype == expected || (expected == VXK_F16 && bias->dtype == VXK_F32),
                "bias has type %s, but %s input needs %s", vxk_dtype_name(bias->dtype),
                vxk_dtype_name(p->dtype), vxk_dtype_name(expected));
    VXK_REQUIRE(bias->rank == 1 && bias->shape[0] == p->groups * p->cout,
                "bias has shape %s, but there are %" PRId64 " output channels", vxk_format_shape(bias).text,
                p->groups * p->cout);
    return VXK_OK;
}

static vxk_status check_activation(const vxk_activation *a, bool quantized) {
    VXK_REQUIRE((unsigned)a->kind <= VXK_ACTIVATION_LEAKY_RELU, "unknown activation %d", (int)a->kind);
    VXK_REQUIRE(a->kind != VXK_ACTIVATION_CLAMP || a->min <= a->max, "the clamp from %g to %g is empty",
                a->min, a->max);
    if (a->kind != VXK_ACTIVATION_LEAKY_RELU) return VXK_OK;
    VXK_REQUIRE(isfinite(a->slope), "the leaky ReLU's slope is %g", a->slope);
    VXK_REQUIRE(!quantized || a->slope >= 0, "the leaky ReLU's slope is %g; 8-bit tensors need 0 or more",
                a->slope);
    return VXK_OK;
}

static vxk_status check_scale(float scale, const char *role) {
    VXK_REQUIRE(isfinite(scale) && scale > 0, "the scale of the %s is %g; it must be finite and positive",
                role, scale);
    return VXK_OK;
}

static vxk_status check_zero(int32_t zero, vxk_dtype dtype, const char *role) {
    int low = dtype == VXK_U8 ? 0 : INT8_MIN;
    VXK_REQUIRE(zero >= low && zero <= low + UINT8_MAX,
                "the zero point of the %s is %d, outside the range of %s", role, zero, vxk_dtype_name(dtype));
    return VXK_OK;
}

static vxk_status resolve_quantization(const vxk_quantization *q, vxk_conv3d_problem *p) {
    VXK_REQUIRE((unsigned)q->rounding <= VXK_ROUND_NEAREST_EVEN, "unknown rounding rule %d",
                (int)q->rounding);
    VXK_TRY(check_scale(q->x_scale, "input"));
    VXK_TRY(check_scale(q->y_scale, "output"));
    VXK_TRY(check_zero(q->x_zero, p->dtype, "input"));
    VXK_TRY(check_zero(q->w_zero, p->weights_dtype, "weights"));
    VXK_TRY(check_zero(q->y_zero, p->dtype, "output"));
    VXK_REQUIRE(q->w_scales || !q->w_scale_count, "w_scale_count is %zu, but w_scales is NULL",
                q->w_scale_count);
    VXK_REQUIRE(!q->w_scales || q->w_scale_count == (size_t)(p->groups * p->cout),
                "there are %zu weight scales for %" PRId64 " output channels", q->w_scale_count,
                p->groups * p->cout);
    for (size_t i = 0; i < (q->w_scales ? q->w_scale_count : 1); i++) {
        float scale = q->w_scales ? q->w_scales[i] : q->w_scale;
        VXK_TRY(check_scale(scale, "weights"));
        VXK_REQUIRE(isfinite(vxk_conv3d_multiplier(q, scale)), "the multiplier %g * %g / %g overflows",
                    q->x_scale, scale, q->y_scale);
    }
    p->quantization = *q;
    p->quantization.w_scales = NULL;
    p->quantization.w_scale_count = 0;
    return VXK_OK;
}

static vxk_status check_rank(const vxk_tensor *tensor, const char *role) {
    VXK_TRY(vxk_check_shape(tensor, role));
    VXK_REQUIRE(tensor->rank == 5, "%s must have rank 5, not shape %s", role, vxk_format_shape(tensor).text);
    return VXK_OK;
}

vxk_status vxk_conv3d_resolve(const vxk_conv3d_params *params, const vxk_tensor *x, vxk_conv3d_problem *p) {
    VXK_REQUIRE(params && params->weights, "there are no weights");
    VXK_TRY(check_rank(x, "input"));
    VXK_TRY(check_rank(params->weights, "weights"));
    VXK_REQUIRE((unsigned)params->layout <= VXK_NCDHW, "unknown layout %d", (int)params->layout);
    VXK_REQUIRE((unsigned)params->weights_layout <= VXK_OIDHW, "unknown weights layout %d",
                (int)params->weights_layout);
    VXK_REQUIRE((unsigned)params->padding <= VXK_PAD_SAME, "unknown padding mode %d", (int)params->padding);

    *p = (vxk_conv3d_problem){.layout = params->layout,
                              .transposed = params->transposed,
                              .batch = x->shape[0],
                              .taps = 1,
                              .activation = params->activation};
    VXK_TRY(resolve_types(params, x, p));
    VXK_TRY(resolve_channels(params, x, p));
    for (int i = 0; i < 3; i++) {
        p->axes[i].in = x->shape[vxk_depth_axis(p->layout) + i];
        VXK_TRY(resolve_axis(params, i, &p->axes[i]));
        p->taps *= p->axes[i].kernel;
    }
    VXK_REQUIRE(!p->quantized || !vxk_conv3d_is_phased(p), "%s takes f32 or f16, not %s",
                p->transposed ? "a transposed convolution" : "upsampling", vxk_dtype_name(p->dtype));
    if (params->bias) VXK_TRY(check_bias(params->bias, p));
    VXK_TRY(check_activation(&p->activation, p->quantized));
    if (p->quantized) VXK_TRY(resolve_quantization(params->quantization, p));
    vxk_tensor y = vxk_conv3d_output_of(p);
    return vxk_check_shape(&y, "output");
}

static vxk_tensor volume_of(const vxk_conv3d_problem *p, bool output) {
    vxk_tensor volume = {.dtype = p->dtype, .rank = 5, .shape = {p->batch}};
    volume.shape[vxk_channel_axis(p->layout)] = p->groups * (output ? p->cout : p->cin);
    for (int i = 0; i < 3; i++)
        volume.shape[vxk_depth_axis(p->layout) + i] = output ? p->axes[i].out : p->axes[i].in;
    return volume;
}

vxk_tensor vxk_conv3d_input_of(const vxk_conv3d_problem *problem) { return volume_of(problem, false); }
vxk_tensor vxk_conv3d_output_of(const vxk_conv3d_problem *problem) { return volume_of(problem, true); }

static void append_triple(char *text, size_t size, const char *key, int64_t d, int64_t h, int64_t w) {
    vxk_append(text, size, ",%s=%" PRId64 "x%" PRId64 "x%" PRId64, key, d, h, w);
}

void vxk_conv3d_format(const vxk_conv3d_problem *p, char *text, size_t size) {
    const vxk_conv3d_axis *d = &p->axes[0], *h = &p->axes[1], *w = &p->axes[2];
    *text = '\0';
    vxk_append(text, size, "conv3d:%s%s", vxk_dtype_name(p->dtype),
               p->weights_dtype == p->dtype ? "" : vxk_dtype_name(p->weights_dtype));
    if (p->batch != 1) vxk_append(text, size, ",n=%" PRId64, p->batch);
    append_triple(text, size, "in", d->in, h->in, w->in);
    vxk_append(text, size, ",cin=%" PRId64 ",cout=%" PRId64, p->groups * p->cin, p->groups * p->cout);
    if (p->groups != 1) vxk_append(text, size, ",groups=%" PRId64, p->groups);
    append_triple(text, size, "kernel", d->kernel, h->kernel, w->kernel);
    if ((d->stride | h->stride | w->stride) != 1)
        append_triple(text, size, "stride", d->stride, h->stride, w->stride);
    if ((d->dilation | h->dilation | w->dilation) != 1)
        append_triple(text, size, "dilation", d->dilation, h->dilation, w->dilation);
    // No explicit padding gives an empty axis.
    bool is_same = !d->out || !h->out || !w->out;
    if (is_same) vxk_append(text, size, ",pad=same");
    if (!is_same && (d->pad_before || h->pad_before || w->pad_before))
        append_triple(text, size, "pad", d->pad_before, h->pad_before, w->pad_before);
    if (!is_same &&
        (d->pad_after != d->pad_before || h->pad_after != h->pad_before || w->pad_after != w->pad_before))
        append_triple(text, size, "pad_after", d->pad_after, h->pad_after, w->pad_after);
    if (p->transposed) vxk_append(text, size, ",transposed=1");
    if (d->output_padding || h->output_padding || w->output_padding)
        append_triple(text, size, "output_pad", d->output_padding, h->output_padding, w->output_padding);
    if (d->upsampling || h->upsampling || w->upsampling)
        append_triple(text, size, "upsampling", vxk_max(d->upsampling, 1), vxk_max(h->upsampling, 1),
                      vxk_max(w->upsampling, 1));
    if (p->layout == VXK_NCDHW) vxk_append(text, size, ",layout=NCDHW");
}
