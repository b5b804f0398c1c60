// The copying operators on cases with known answers, and on bad input.
#include "support/harness.h"
#include "support/tensors.h"
#include "tensor/tensor.h"
#include <string.h>

#define TILE_BY(...) (&(vxk_tile_params){sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), {__VA_ARGS__}})
#define FACTORS(...) (&(vxk_upsample3d_params){.factors = {__VA_ARGS__}})
#define assert_refused(call, text) assert_fails(call, VXK_ERROR_ARGUMENT, text)

static const vxk_tensor scalar = {.dtype = VXK_U8};
static uint8_t counting[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11,
                             12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23};

static vxk_tensor over(void *data, vxk_tensor tensor) {
    tensor.data = data;
    return tensor;
}

static void assert_shape(vxk_tensor tensor, const char *expected) {
    assert_string_equal(vxk_format_shape(&tensor).text, expected);
}

// Frees the tensor.
#define assert_holds(tensor, ...)                                                                            \
    check_holds(tensor, (uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))
static void check_holds(test_tensor tensor, const uint8_t *expected, size_t count) {
    assert_int_equal(count_elements(&tensor.view), count);
    for (size_t i = 0; i < count; i++) assert_int_equal(get_element(&tensor.view, (int64_t)i), expected[i]);
    assert_true(guards_are_intact(&tensor));
    free_tensor(&tensor);
}

static test_tensor output_like(vxk_tensor y) {
    static test_random random;
    return strided_tensor(y, &random);
}

static test_tensor tiled(vxk_device *device, const vxk_tile_params *params, vxk_tensor x) {
    vxk_tensor described;
    assert_ok(vxk_tile_output(params, &x, &described));
    test_tensor y = output_like(described);
    assert_ok(vxk_tile(device, params, &x, &y.view));
    return y;
}

static void copies_between_views(void **state) {
    vxk_device *device = device_of(state);
    vxk_tensor x = over(counting, SHAPE(VXK_U8, 3, 2));
    x.strides[0] = -1, x.strides[1] = 3, x.offset = 2;
    test_tensor y = output_like(x);
    assert_ok(vxk_copy(device, &x, &y.view));
    assert_holds(y, 2, 5, 1, 4, 0, 3);

    x = over(&counting[7], SHAPE(VXK_U8, 2, 2));
    x.literal_strides = true;
    y = output_like(x);
    assert_ok(vxk_copy(device, &x, &y.view));
    assert_holds(y, 7, 7, 7, 7);
}

static void upsamples_both_layouts(void **state) {
    vxk_device *device = device_of(state);
    vxk_upsample3d_params params = {{1, 2, 3}, VXK_NDHWC};
    vxk_tensor x = over(counting, SHAPE(VXK_U8, 1, 1, 2, 1, 2));
    test_tensor y = output_like(SHAPE(VXK_U8, 1, 1, 4, 3, 2));
    assert_ok(vxk_upsample3d(device, &params, &x, &y.view));
    assert_holds(y, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 2, 3, 2, 3, 2, 3, 2, 3, 2, 3, 2, 3);

    params.layout = VXK_NCDHW;
    y = output_like(SHAPE(VXK_U8, 1, 1, 2, 2, 6));
    assert_ok(vxk_upsample3d(device, &params, &x, &y.view));
    assert_holds(y, 0, 0, 0, 1, 1, 1, 0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 2, 2, 2, 3, 3, 3);
}

// Pitfall P9.
static void tile_aligns_at_the_last_axis(void **state) {
    vxk_device *device = device_of(state);
    vxk_tensor x = over(counting, SHAPE(VXK_U8, 2, 3));
    assert_holds(tiled(device, TILE_BY(2), x), 0, 1, 2, 0, 1, 2, 3, 4, 5, 3, 4, 5);
    assert_holds(tiled(device, TILE_BY(2, 1, 1), x), 0, 1, 2, 3, 4, 5, 0, 1, 2, 3, 4, 5);
    assert_holds(tiled(device, &(vxk_tile_params){0}, over(&counting[9], scalar)), 9);
    assert_holds(tiled(device, TILE_BY(3), over(&counting[9], scalar)), 9, 9, 9);
    vxk_tile_params params;
    assert_ok(vxk_tile_along_axis(&x, -2, 2, &params));
    assert_holds(tiled(device, &params, x), 0, 1, 2, 3, 4, 5, 0, 1, 2, 3, 4, 5);

    vxk_tensor y;
    assert_ok(vxk_tile_output(TILE_BY(2, 2, 2), &x, &y));
    assert_shape(y, "[2, 4, 6]");
}

// Pitfall P9.
static void tiles_every_mix_of_axes(void **state) {
    vxk_device *device = device_of(state);
    static const vxk_dtype dtypes[] = {VXK_U8, VXK_F16, VXK_F32, VXK_F64};
    test_random random = {0};
    for (int mix = 0; mix < 16 * (int)VXK_COUNT(dtypes); mix++) {
        test_tensor x = dense_tensor(SHAPE(dtypes[mix / 16], 2, 3, 4, 5));
        fill_random(&x.view, &random);
        vxk_tile_params params = {4, {1 + mix % 2, 1 + mix / 2 % 2, 1 + mix / 4 % 2, 1 + mix / 8 % 2}};
        test_tensor y = tiled(device, &params, x.view);
        for (int64_t i = 0; i < count_elements(&y.view); i++) {
            int64_t source = 0, pitch = 1, rest = i;
            for (int axis = 3; axis >= 0; pitch *= x.view.shape[axis], rest /= y.view.shape[axis--])
                source += rest % x.view.shape[axis] * pitch;
            assert_memory_equal(element_at(&y.view, i), element_at(&x.view, source),
                                vxk_dtype_size(x.view.dtype));
        }
        assert_true(guards_are_intact(&y));
        free_tensor(&x);
        free_tensor(&y);
    }
}

// Pitfall P10.
static void stack_counts_axes_of_the_output(void **state) {
    vxk_device *device = device_of(state);
    vxk_tensor first = over(counting, SHAPE(VXK_U8, 2, 2)), xs[] = {first, over(&counting[4], first), first},
               y;
    assert_ok(vxk_stack_output(-1, xs, 3, &y));
    assert_shape(y, "[2, 2, 3]");
    test_tensor last = output_like(y), middle = output_like(SHAPE(VXK_U8, 2, 3, 2));
    assert_ok(vxk_stack(device, -1, xs, 3, &last.view));
    assert_holds(last, 0, 4, 0, 1, 5, 1, 2, 6, 2, 3, 7, 3);
    assert_ok(vxk_stack(device, -2, xs, 3, &middle.view));
    assert_holds(middle, 0, 1, 4, 5, 0, 1, 2, 3, 6, 7, 2, 3);

    test_tensor list = output_like(SHAPE(VXK_U8, 2));
    assert_ok(vxk_stack(device, 0, (vxk_tensor[]){over(&counting[8], scalar), over(&counting[3], scalar)}, 2,
                        &list.view));
    assert_holds(list, 8, 3);
}

// Pitfall P10.
static void unstack_removes_one_axis(void **state) {
    vxk_device *device = device_of(state);
    vxk_tensor x = over(counting, SHAPE(VXK_U8, 3, 1, 2)), y;
    size_t count = 0;
    assert_ok(vxk_unstack_output(0, &x, &y, &count));
    assert_shape(y, "[1, 2]");
    assert_int_equal(count, 3);

    test_tensor even = output_like(SHAPE(VXK_U8, 3, 1)), odd = output_like(even.view);
    assert_ok(vxk_unstack(device, -1, &x, (vxk_tensor[]){even.view, odd.view}, 2));
    assert_holds(even, 0, 2, 4);
    assert_holds(odd, 1, 3, 5);

    uint8_t values[3] = {0};
    x = over(&counting[5], SHAPE(VXK_U8, 3));
    vxk_tensor scalars[] = {over(&values[2], scalar), over(&values[0], scalar), over(&values[1], scalar)};
    assert_ok(vxk_unstack(device, 0, &x, scalars, 3));
    assert_memory_equal(values, ((uint8_t[]){6, 7, 5}), 3);
}

static void empty_tensors_need_no_memory_and_no_kernel(void **state) {
    static test_log log;
    vxk_device *device = OPEN_DEVICE(.name = device_name_of(state), .log = collect_log, .log_user = &log,
                                     .log_level = VXK_LOG_DEBUG);
    log.text[0] = '\0';
    vxk_tensor x = over(counting, SHAPE(VXK_U8, 2, 2)), y;
    assert_ok(vxk_tile_output(TILE_BY(0, 2), &x, &y));
    assert_shape(y, "[0, 4]");
    assert_ok(vxk_tile(device, TILE_BY(0, 2), &x, &y));
    assert_ok(vxk_copy(device, &y, &y));
    assert_ok(vxk_stack(device, 1, (vxk_tensor[]){y, y}, 2, &SHAPE(VXK_U8, 0, 2, 4)));
    assert_ok(vxk_upsample3d(device, FACTORS(2, 2, 2), &SHAPE(VXK_F32, 1, 2, 0, 2, 3),
                             &SHAPE(VXK_F32, 1, 4, 0, 4, 3)));

    size_t count = 1;
    assert_ok(vxk_unstack_output(1, &SHAPE(VXK_U8, 3, 0, 2), &y, &count));
    assert_int_equal(count, 0);
    assert_ok(vxk_unstack(device, 1, &SHAPE(VXK_U8, 3, 0, 2), NULL, 0));
    assert_string_equal(log.text, "");
    vxk_device_destroy(device);
}

// Pitfall P1.
static void sizes_have_64_bits(void **state) {
    (void)state;
    vxk_tensor y;
    size_t bytes = 0;
    vxk_status status = vxk_upsample3d_output(&(vxk_upsample3d_params){{10, 10, 10}, VXK_NCDHW},
                                              &SHAPE(VXK_U8, 1, 1, 163, 163, 163), &y);
    if (sizeof(void *) < sizeof(uint64_t)) {
        assert_refused(status, "upsample3d: output is too large");
    } else {
        assert_ok(status);
        assert_ok(vxk_tensor_bytes(&y, &bytes));
        assert_int_equal(bytes, 4330747000);
    }
    const int64_t big = (int64_t)1 << 30;
    vxk_tensor x = SHAPE(VXK_U8, 1, 4, 4, 4, 1);
    assert_refused(vxk_upsample3d_output(FACTORS(big, big, big), &x, &y), "upsample3d: output is too large");
    assert_refused(vxk_upsample3d_output(FACTORS(1, INT64_MAX, 1), &x, &y),
                   "4 times 9223372036854775807 overflows");
    assert_refused(vxk_tile_output(TILE_BY(big * big * 4, 1), &x, &y), "tile: output is too large");
    assert_refused(vxk_tile_output(TILE_BY(0, big, big, big), &x, &y), "tile: output is too large");
}

static void bad_parameters_are_named(void **state) {
    (void)state;
    vxk_tensor volume = SHAPE(VXK_F32, 1, 2, 3, 4, 5), x = SHAPE(VXK_F32, 3, 4), y;
    vxk_tile_params params;
    size_t count = 0;
    assert_refused(vxk_upsample3d_output(FACTORS(2, 0, 2), &volume, &y),
                   "upsample3d: the factors are [2, 0, 2]");
    assert_refused(vxk_upsample3d_output(FACTORS(2, 2, 2), &x, &y),
                   "input has shape [3, 4], expected rank 5");
    assert_refused(vxk_upsample3d_output(&(vxk_upsample3d_params){{1, 1, 1}, 7}, &volume, &y),
                   "unknown layout 7");
    assert_refused(vxk_tile_output(TILE_BY(1, -2), &x, &y), "tile: the repeats are [1, -2]");
    assert_refused(vxk_tile_output(&(vxk_tile_params){.rank = 9}, &x, &y), "there are 9 repeats");
    assert_refused(vxk_tile_along_axis(&x, 2, 3, &params), "tile: axis 2 is outside -2 to 1");
    assert_refused(vxk_tile_along_axis(&x, 0, -3, &params), "the count -3 is negative");
    assert_refused(vxk_stack_output(-4, &x, 1, &y), "stack: axis -4 is outside -3 to 2");
    assert_refused(vxk_stack_output(0, &x, 0, &y), "there are no inputs");
    assert_refused(vxk_stack_output(0, &SHAPE(VXK_U8, 1, 1, 1, 1, 1, 1, 1, 1), 1, &y), "would exceed rank 8");
    assert_refused(vxk_stack_output(0, (vxk_tensor[]){x, SHAPE(VXK_F32, 0, 4)}, 2, &y),
                   "input 1 has shape [0, 4], expected [3, 4]");
    assert_refused(vxk_stack_output(0, (vxk_tensor[]){x, SHAPE(VXK_S32, 3, 4)}, 2, &y),
                   "input 1 has type s32, expected f32");
    assert_refused(vxk_unstack_output(2, &x, &y, &count), "unstack: axis 2 is outside -2 to 1");
    assert_refused(vxk_unstack_output(0, &scalar, &y, &count), "input is a scalar");

    assert_refused(vxk_upsample3d_output(NULL, &volume, &y), "the parameters are NULL");
    assert_refused(vxk_tile_output(NULL, &x, &y), "the parameters are NULL");
    assert_refused(vxk_tile_output(TILE_BY(1), NULL, &y), "input is NULL");
    assert_refused(vxk_tile_output(TILE_BY(1), &x, NULL), "description is NULL");
    assert_refused(vxk_tile_along_axis(&x, 0, 1, NULL), "parameters is NULL");
    assert_refused(vxk_stack_output(0, NULL, 2, &y), "the list of 2 inputs is NULL");
    assert_refused(vxk_unstack_output(0, &x, &y, NULL), "count is NULL");
    assert_refused(vxk_copy(NULL, &x, &x), "copy: the device is NULL");
}

static void bad_tensors_are_refused_before_any_write(void **state) {
    vxk_device *device = device_of(state);
    uint8_t memory[12] = {0};
    vxk_tensor x = over(counting, SHAPE(VXK_U8, 2, 3)), y = over(memory, x),
               row = over(memory, SHAPE(VXK_U8, 3));
    assert_refused(vxk_copy(device, &x, &row), "copy: output has shape [3], expected [2, 3]");
    assert_refused(vxk_copy(device, &x, NULL), "output is NULL");
    assert_refused(vxk_copy(device, &x, &SHAPE(VXK_U8, 2, 3)), "output has neither data nor a buffer");
    assert_refused(vxk_copy(device, &y, &y), "output overlaps input");
    assert_refused(vxk_tile(device, TILE_BY(2), &x, &y), "tile: output has shape [2, 3], expected [2, 6]");
    assert_refused(vxk_stack(device, 0, &x, 1, &y), "stack: output has shape [2, 3], expected [1, 2, 3]");
    assert_refused(vxk_upsample3d(device, FACTORS(1, 1, 2), &SHAPE(VXK_U8, 1, 1, 1, 1, 1), &y),
                   "upsample3d: output has shape");
    assert_refused(vxk_unstack(device, 0, &x, &row, 1),
                   "unstack: there are 1 outputs, but axis 0 of the input [2, 3] has 2");
    assert_refused(vxk_unstack(device, 0, &x, (vxk_tensor[]){row, y}, 2),
                   "output 1 has shape [2, 3], expected [3]");
    assert_refused(vxk_unstack(device, 0, &x, (vxk_tensor[]){row, over(memory + 2, row)}, 2),
                   "output 0 overlaps output 1");
    y.strides[1] = 1;
    assert_refused(vxk_copy(device, &x, &y), "output overlaps itself");
    assert_memory_equal(memory, (uint8_t[12]){0}, sizeof memory);

    vxk_tensor small = SHAPE(VXK_U8, 2, 6);
    assert_ok(vxk_buffer_create(device, 11, &small.buffer));
    assert_refused(vxk_tile(device, TILE_BY(2), &x, &small),
                   "output needs bytes 0 to 12 of a buffer that has 11");
    vxk_buffer_destroy(small.buffer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_ALL_DEVICES(copies_between_views),
        ON_ALL_DEVICES(upsamples_both_layouts),
        ON_ALL_DEVICES(tile_aligns_at_the_last_axis),
        ON_ALL_DEVICES(tiles_every_mix_of_axes),
        ON_ALL_DEVICES(stack_counts_axes_of_the_output),
        ON_ALL_DEVICES(unstack_removes_one_axis),
        ON_ALL_DEVICES(empty_tensors_need_no_memory_and_no_kernel),
        cmocka_unit_test(sizes_have_64_bits),
        cmocka_unit_test(bad_parameters_are_named),
        ON_ALL_DEVICES(bad_tensors_are_refused_before_any_write),
    };
    return RUN_TESTS(tests);
}
