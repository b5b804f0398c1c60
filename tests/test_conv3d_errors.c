// Bad input gets a status and a sentence with the offending values, and leaves the output alone.
#include "support/convolution.h"
#include "support/harness.h"
#include <math.h>

// A valid call: 3 channels of 4x5x6 to 4 channels of 2x3x4.
typedef struct call {
    vxk_device *device;
    vxk_conv3d_params params;
    vxk_quantization q;
    vxk_tensor x, w, bias, y;
} call;

static struct {
    float x[360], w[324], bias[4];
    test_tensor y;
} memory;

static void reset(call *c, vxk_dtype dtype) {
    bool quantized = dtype == VXK_U8 || dtype == VXK_S8;
    c->x = SHAPE(dtype, 1, 4, 5, 6, 3), c->x.data = memory.x;
    c->w = SHAPE(dtype, 3, 3, 3, 3, 4), c->w.data = memory.w;
    c->bias = SHAPE(quantized ? VXK_S32 : dtype, 4), c->bias.data = memory.bias;
    c->q = (vxk_quantization){.x_scale = 1, .w_scale = 1, .y_scale = 1};
    c->params =
        (vxk_conv3d_params){.weights = &c->w, .bias = &c->bias, .quantization = quantized ? &c->q : NULL};
    free_tensor(&memory.y);
    memory.y = dense_tensor(SHAPE(dtype, 1, 2, 3, 4, 4));
    c->y = memory.y.view;
}

static void assert_output_untouched(void) {
    test_tensor nothing = {.view = SHAPE(VXK_U8, 0), .size = memory.y.size};
    nothing.view.data = memory.y.view.data;
    assert_true(guards_are_intact(&nothing));
}

// `change` spoils the valid call `c`.
#define REFUSED_AS(status, dtype, change, text)                                                              \
    (reset(&c, dtype), (change), assert_fails(vxk_conv3d(c.device, &c.params, &c.x, &c.y), status, text),    \
     assert_output_untouched())
#define REFUSED(dtype, change, text) REFUSED_AS(VXK_ERROR_ARGUMENT, dtype, change, "conv3d: " text)

static void the_unchanged_call_is_valid(void **state) {
    call c = {.device = device_of(state)};
    for (vxk_dtype dtype = VXK_F32; dtype <= VXK_S8; dtype++) {
        reset(&c, dtype);
        assert_ok(vxk_conv3d(c.device, &c.params, &c.x, &c.y));
        assert_true(get_element(&c.y, 0) == 0);
    }
}

static void wrong_types(void **state) {
    call c = {.device = device_of(state)};
    REFUSED(VXK_F32, c.x.dtype = 99, "input has the unknown type 99");
    REFUSED(VXK_F32, c.x.dtype = VXK_F64, "input has type f64; use f32, f16, u8 or s8");
    REFUSED(VXK_F32, c.w.dtype = VXK_F16, "input has type f32, weights have type f16");
    REFUSED(VXK_S8, c.w.dtype = VXK_U8, "input has type s8, weights have type u8");
    REFUSED(VXK_F32, c.bias.dtype = VXK_F16, "bias has type f16, but f32 input needs f32");
    REFUSED(VXK_U8, c.bias.dtype = VXK_F32, "bias has type f32, but u8 input needs s32");
    REFUSED(VXK_F16, c.y.dtype = VXK_F32, "output has type f32, expected f16");
}

static void wrong_shapes(void **state) {
    call c = {.device = device_of(state)};
    REFUSED(VXK_F32, c.x.rank = 4, "input must have rank 5, not shape [1, 4, 5, 6]");
    REFUSED(VXK_F32, c.x.rank = 9, "input has rank 9, outside 0 to 8");
    REFUSED(VXK_F32, c.w.rank = 2, "weights must have rank 5, not shape [3, 3]");
    REFUSED(VXK_F32, c.x.shape[2] = -5, "input has a negative extent: [1, 4, -5, 6, 3]");
    REFUSED(VXK_F32, c.w.shape[1] = 0, "weights are empty: [3, 0, 3, 3, 4]");
    REFUSED(VXK_F32, c.w.shape[3] = 4,
            "input has 3 channels, weights expect 4 (input [1, 4, 5, 6, 3] as NDHWC, weights [3, 3, 3, 4, 4] "
            "as DHWIO)");
    REFUSED(VXK_F32, c.bias.shape[0] = 3, "bias has shape [3], but there are 4 output channels");
    REFUSED(VXK_F32, c.y.shape[3] = 3, "output has shape [1, 2, 3, 3, 4], expected [1, 2, 3, 4, 4]");
    REFUSED(VXK_F32, c.params.groups = -1, "groups is -1, and must be at least 1");
    REFUSED(VXK_F32, c.params.groups = 2, "2 groups do not divide 3 input and 4 output channels");
    REFUSED(VXK_F32, (c.params.groups = 2, c.x.shape[4] = 2),
            "input has 1 channels in each of 2 groups, weights expect 3");
}

static void wrong_geometry(void **state) {
    call c = {.device = device_of(state)};
    REFUSED(VXK_F32, c.params.stride[0] = -2, "stride in depth is -2, outside 1 to");
    REFUSED(VXK_F32, c.params.dilation[1] = -1, "dilation in height is -1, outside 1 to");
    REFUSED(VXK_F32, c.params.pad_before[2] = -1, "padding in width is -1, outside 0 to");
    REFUSED(VXK_F32, c.params.pad_after[0] = -3, "padding in depth is -3, outside 0 to");
    REFUSED(VXK_F32, c.params.dilation[2] = 3,
            "the kernel spans 7 voxels in width, but the padded input has only 6");
    REFUSED(VXK_F32, (c.params.padding = VXK_PAD_SAME, c.params.pad_after[1] = 2),
            "padding is \"same\", but height has explicit padding 0 and 2 too");
    REFUSED(VXK_F32, c.params.padding = 7, "unknown padding mode 7");
    REFUSED(VXK_F32, c.params.layout = 2, "unknown layout 2");
    REFUSED(VXK_F32, c.params.weights_layout = -1, "unknown weights layout -1");
}

static void sizes_that_overflow(void **state) {
    call c = {.device = device_of(state)};
    REFUSED(VXK_F32, c.x.shape[0] = INT64_MAX / 2,
            "input is too large: the size of f32 [4611686018427387903, 4, 5, 6, 3] overflows");
    REFUSED(VXK_F32, c.params.dilation[0] = INT64_MAX, "dilation in depth is 9223372036854775807, outside");
    REFUSED(VXK_F32, c.params.pad_before[0] = 1 << 30, "the padded extent in depth is 1073741828, outside");
    REFUSED(VXK_F32, c.params.pad_after[0] = c.params.pad_after[1] = c.params.pad_after[2] = 1 << 29,
            "output is too large");
    REFUSED(VXK_U8, c.w.shape[4] = 1 << 24, "weights [3, 3, 3, 3, 16777216] are too large");
    REFUSED(VXK_F32, c.x.strides[1] = INT64_MAX / 2,
            "input has the strides [0, 4611686018427387903, 0, 0, 0], which overflow");
    REFUSED(VXK_F32, c.y.offset = INT64_MIN, "output has the offset -9223372036854775808, which overflows");
}

static void wrong_activations(void **state) {
    call c = {.device = device_of(state)};
    vxk_activation *a = &c.params.activation;
    REFUSED(VXK_F32, a->kind = 9, "unknown activation 9");
    REFUSED(VXK_F32, (a->kind = VXK_ACTIVATION_CLAMP, a->min = 6), "the clamp from 6 to 0 is empty");
    REFUSED(VXK_F32, (a->kind = VXK_ACTIVATION_CLAMP, a->max = NAN), "the clamp from 0 to nan is empty");
    REFUSED(VXK_F32, (a->kind = VXK_ACTIVATION_LEAKY_RELU, a->slope = INFINITY),
            "the leaky ReLU's slope is inf");
    REFUSED(VXK_S8, (a->kind = VXK_ACTIVATION_LEAKY_RELU, a->slope = -1),
            "the leaky ReLU's slope is -1; 8-bit tensors need 0 or more");
}

static void wrong_quantization(void **state) {
    call c = {.device = device_of(state)};
    static const float scales[] = {1, 1, -2, 1};
    REFUSED(VXK_U8, c.params.quantization = NULL, "u8 input needs quantization scales and zero points");
    REFUSED(VXK_F16, c.params.quantization = &c.q, "f16 input takes no quantization");
    REFUSED(VXK_U8, c.q.rounding = 2, "unknown rounding rule 2");
    REFUSED(VXK_U8, c.q.x_scale = 0, "the scale of the input is 0; it must be finite and positive");
    REFUSED(VXK_U8, c.q.y_scale = NAN, "the scale of the output is nan");
    REFUSED(VXK_U8, c.q.w_scale = INFINITY, "the scale of the weights is inf");
    REFUSED(VXK_U8, (c.q.w_scales = scales, c.q.w_scale_count = 4), "the scale of the weights is -2");
    REFUSED(VXK_U8, (c.q.w_scales = scales, c.q.w_scale_count = 2),
            "there are 2 weight scales for 4 output channels");
    REFUSED(VXK_U8, c.q.w_scale_count = 4, "w_scale_count is 4, but w_scales is NULL");
    REFUSED(VXK_U8, c.q.x_scale = c.q.w_scale = 1e30F, "the multiplier 1e+30 * 1e+30 / 1 overflows");
    REFUSED(VXK_U8, c.q.x_zero = -1, "the zero point of the input is -1, outside the range of u8");
    REFUSED(VXK_S8, c.q.w_zero = 128, "the zero point of the weights is 128, outside the range of s8");
    REFUSED(VXK_U8, c.q.y_zero = 256, "the zero point of the output is 256, outside the range of u8");
    int32_t bias[] = {0, INT32_MAX, 0, 0};
    REFUSED(VXK_S8, (c.bias.data = bias, c.q.w_zero = -1),
            "the sum of output channel 1 can reach 2147493934, which overflows 32 bits");
}

static void wrong_memory(void **state) {
    call c = {.device = device_of(state)};
    REFUSED(VXK_F32, c.x.data = NULL, "input has neither data nor a buffer");
    REFUSED(VXK_F32, c.w.data = NULL, "weights has neither data nor a buffer");
    REFUSED(VXK_F32, c.y.offset += 2, "output is not aligned to its 4-byte elements");
    REFUSED(VXK_F32, c.y.literal_strides = true,
            "output overlaps itself: shape [1, 2, 3, 4, 4], strides [0, 0, 0, 0, 0]");
    REFUSED(VXK_F32, c.y.data = memory.x, "output overlaps input");
}

static void wrong_buffers(void **state) {
    call c = {.device = device_of(state)};
    vxk_device *other = OPEN_DEVICE(.name = "reference");
    vxk_buffer *small = NULL, *foreign = NULL;
    assert_ok(vxk_buffer_create(c.device, sizeof memory.x - 4, &small));
    assert_ok(vxk_buffer_create(other, sizeof memory.x, &foreign));
    REFUSED(VXK_F32, c.x.buffer = small, "input has both data and a buffer");
    REFUSED(VXK_F32, (c.x.data = NULL, c.x.buffer = small),
            "input needs bytes 0 to 1440 of a buffer that has 1436");
    REFUSED(VXK_F16, (c.x.data = NULL, c.x.buffer = small, c.x.offset = -2), "input needs bytes -2 to 718");
    REFUSED(VXK_F32, (c.x.data = NULL, c.x.buffer = foreign),
            "input is in a buffer of another device (reference)");
    REFUSED(VXK_F32, (c.w.data = NULL, c.w.buffer = small),
            "the weights must be in host memory, not in a buffer");
    void *mapped = NULL;
    assert_ok(vxk_buffer_map(small, &mapped));
    REFUSED(VXK_F16, (c.x.data = NULL, c.x.buffer = small), "input is in a buffer that is mapped");
    vxk_buffer_destroy(small);
    vxk_buffer_destroy(foreign);
    vxk_device_destroy(other);
}

static void wrong_algorithms(void **state) {
    call c = {.device = device_of(state)};
    const char **name = &c.params.algorithm;
    REFUSED(VXK_F32, *name = "fourier", "unknown algorithm 'fourier'; there are ");
    assert_contains(vxk_last_error(), "direct");
    REFUSED(VXK_F32, *name = "direct,speed=11", "direct has no setting 'speed'");
    REFUSED(VXK_F32, *name = "winograd,tile", "the setting 'tile' needs a whole number");
    REFUSED(VXK_F32, *name = "winograd,tile=2x", "the setting 'tile' needs a whole number");
    REFUSED_AS(VXK_ERROR_UNSUPPORTED, VXK_F32, *name = "winograd,tile=99", "it offers no such settings here");
    REFUSED_AS(VXK_ERROR_UNSUPPORTED, VXK_U8, *name = "winograd",
               "winograd declines conv3d:u8,in=4x5x6,cin=3,cout=4,kernel=3x3x3: ");
    REFUSED_AS(VXK_ERROR_UNSUPPORTED, VXK_F32, *name = "reference", "it is the reference device's");
}

static void null_pointers(void **state) {
    call c = {.device = device_of(state)};
    vxk_conv3d_op *op = NULL;
    REFUSED(VXK_F32, c.params.weights = NULL, "there are no weights");
    reset(&c, VXK_F32);
    assert_fails(vxk_conv3d(NULL, &c.params, &c.x, &c.y), VXK_ERROR_ARGUMENT, "the device is NULL");
    assert_fails(vxk_conv3d(c.device, NULL, &c.x, &c.y), VXK_ERROR_ARGUMENT, "there are no weights");
    assert_fails(vxk_conv3d(c.device, &c.params, NULL, &c.y), VXK_ERROR_ARGUMENT, "input is NULL");
    assert_fails(vxk_conv3d(c.device, &c.params, &c.x, NULL), VXK_ERROR_ARGUMENT, "output is NULL");
    assert_fails(vxk_conv3d_output(&c.params, &c.x, NULL), VXK_ERROR_ARGUMENT, "is NULL");
    assert_fails(vxk_conv3d_create(c.device, &c.params, &c.x, NULL), VXK_ERROR_ARGUMENT, "is NULL");
    assert_fails(vxk_conv3d_create(c.device, NULL, &c.x, &op), VXK_ERROR_ARGUMENT, "there are no weights");
    assert_null(op);
    assert_fails(vxk_conv3d_run(NULL, &c.x, &c.y), VXK_ERROR_ARGUMENT, "the operator is NULL");
    assert_fails(vxk_conv3d_candidates(c.device, &c.params, &c.x, NULL, 0, NULL), VXK_ERROR_ARGUMENT,
                 "is NULL");
    assert_null(vxk_conv3d_get_info(NULL));
    vxk_conv3d_destroy(NULL);
}

static void an_operator_takes_only_its_own_shape(void **state) {
    call c = {.device = device_of(state)};
    vxk_conv3d_op *op = NULL;
    reset(&c, VXK_F32);
    assert_ok(vxk_conv3d_create(c.device, &c.params, &c.x, &op));
    c.x.shape[1] = 3;
    assert_fails(vxk_conv3d_run(op, &c.x, &c.y), VXK_ERROR_ARGUMENT,
                 "input has shape [1, 3, 5, 6, 3], expected [1, 4, 5, 6, 3]");
    assert_output_untouched();
    vxk_conv3d_destroy(op);
}

static void wrong_phases(void **state) {
    call c = {.device = device_of(state)};
    REFUSED(VXK_F32, c.params.output_padding[1] = 1,
            "output padding in height is 1, but the convolution is not transposed");
    REFUSED(VXK_F32, c.params.transposed = true, "input has 3 channels, weights expect 4");
    REFUSED(VXK_F32, (c.params.transposed = true, c.w.shape[4] = 3, c.params.pad_before[0] = 6),
            "padding of 6 and 0 in depth leaves none of the 6 outputs");
    REFUSED(VXK_F32, (c.params.transposed = c.params.ceil_mode = true, c.w.shape[4] = 3),
            "a transposed convolution has no ceil mode");
    REFUSED(VXK_F32, c.params.upsampling[2] = 9, "upsampling in width is 9, outside 1 to 8");
    REFUSED(VXK_F32, c.params.upsampling[2] = c.params.dilation[2] = 2,
            "upsampling in width needs dilation 1, not 2");
    REFUSED(VXK_F32, c.params.upsampling[2] = c.params.stride[0] = 2, "upsampling needs stride 1");
    REFUSED(VXK_U8, c.params.upsampling[2] = 2, "upsampling takes f32 or f16, not u8");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_ALL_DEVICES(the_unchanged_call_is_valid),
        ON_ALL_DEVICES(wrong_types),
        ON_ALL_DEVICES(wrong_shapes),
        ON_ALL_DEVICES(wrong_geometry),
        ON_ALL_DEVICES(wrong_phases),
        ON_ALL_DEVICES(sizes_that_overflow),
        ON_ALL_DEVICES(wrong_activations),
        ON_ALL_DEVICES(wrong_quantization),
        ON_ALL_DEVICES(wrong_memory),
        ON_ALL_DEVICES(wrong_buffers),
        ON_FAST_DEVICES(wrong_algorithms),
        ON_ALL_DEVICES(null_pointers),
        ON_ALL_DEVICES(an_operator_takes_only_its_own_shape),
    };
    return RUN_TESTS(tests);
}
