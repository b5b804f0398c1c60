// Buffers, mapping, and how long handles and their inputs have to live.
#include "support/convolution.h"
#include "support/harness.h"
#include <string.h>

static void transfers_and_mapping_see_the_same_bytes(void **state) {
    vxk_buffer *buffer = NULL;
    char text[12] = "", *mapped = NULL;
    assert_ok(vxk_buffer_create(device_of(state), sizeof text, &buffer));
    assert_int_equal(vxk_buffer_size(buffer), sizeof text);
    assert_ok(vxk_buffer_write(buffer, 0, sizeof text, "hello there"));
    assert_ok(vxk_buffer_write(buffer, 6, 5, "voxel"));
    assert_ok(vxk_buffer_map(buffer, (void **)&mapped));
    assert_string_equal(mapped, "hello voxel");
    mapped[6] = 'V';
    assert_ok(vxk_buffer_unmap(buffer));
    assert_ok(vxk_buffer_read(buffer, 6, 6, text));
    assert_string_equal(text, "Voxel");
    vxk_buffer_destroy(buffer);
}

static void a_buffer_may_be_empty(void **state) {
    vxk_buffer *buffer = NULL;
    void *mapped = NULL;
    assert_ok(vxk_buffer_create(device_of(state), 0, &buffer));
    assert_int_equal(vxk_buffer_size(buffer), 0);
    assert_ok(vxk_buffer_write(buffer, 0, 0, NULL));
    assert_ok(vxk_buffer_map(buffer, &mapped));
    vxk_buffer_destroy(buffer);
}

static void misuse_is_refused(void **state) {
    vxk_buffer *buffer = NULL;
    char bytes[16] = "";
    void *mapped = NULL;
    assert_fails(vxk_buffer_create(device_of(state), SIZE_MAX, &buffer), VXK_ERROR_MEMORY, "bytes");
    assert_null(buffer);
    assert_fails(vxk_buffer_create(NULL, 8, &buffer), VXK_ERROR_ARGUMENT, "the device is NULL");
    assert_fails(vxk_buffer_read(NULL, 0, 1, bytes), VXK_ERROR_ARGUMENT, "the buffer is NULL");
    assert_ok(vxk_buffer_create(device_of(state), 8, &buffer));
    assert_fails(vxk_buffer_write(buffer, 4, 5, bytes), VXK_ERROR_ARGUMENT,
                 "5 bytes at offset 4 do not fit in a buffer of 8");
    assert_fails(vxk_buffer_read(buffer, SIZE_MAX, 2, bytes), VXK_ERROR_ARGUMENT, "do not fit");
    assert_fails(vxk_buffer_read(buffer, 0, 2, NULL), VXK_ERROR_ARGUMENT,
                 "the host pointer for 2 bytes is NULL");
    assert_fails(vxk_buffer_unmap(buffer), VXK_ERROR_ARGUMENT, "the buffer is not mapped");
    assert_ok(vxk_buffer_map(buffer, &mapped));
    assert_fails(vxk_buffer_map(buffer, &mapped), VXK_ERROR_ARGUMENT, "the buffer is mapped");
    assert_fails(vxk_buffer_write(buffer, 0, 1, bytes), VXK_ERROR_ARGUMENT, "the buffer is mapped");
    vxk_buffer_destroy(buffer);
    vxk_buffer_destroy(NULL);
    vxk_device_destroy(NULL);
}

static void handles_outlive_their_device_and_the_weights(void **state) {
    vxk_device *device = OPEN_DEVICE(.name = device_name_of(state));
    conv_case *c = make_case(THREADED_PROBLEM, 1);
    test_tensor y = dense_tensor(*expected_result(c));
    vxk_tensor input = upload_tensor(device, &c->x), output = upload_tensor(device, &y);
    vxk_conv3d_op *op = NULL;
    assert_ok(vxk_conv3d_create(device, &c->params, &input, &op));
    poison_tensor(&c->w);
    vxk_device_destroy(device);
    assert_ok(vxk_conv3d_run(op, &input, &output));
    vxk_buffer_destroy(input.buffer);
    vxk_conv3d_destroy(op);
    download_tensor(output, &y);
    assert_close(&y.view, expected_result(c));
    free_tensor(&y);
    free_case(c);
}

// The second operator grows the workspace, which the first shares.
static void an_operator_takes_other_memory_on_each_run(void **state) {
    vxk_device *device = OPEN_DEVICE(.name = device_name_of(state));
    conv_case *c = make_case(SMALL_PROBLEM, 1);
    vxk_conv3d_op *op = NULL;
    assert_ok(vxk_conv3d_create(device, &c->params, &c->x.view, &op));
    check_default(device, THREADED_PROBLEM);
    for (int round = 0; round < 20; round++) {
        test_tensor x = strided_tensor(c->x.view, &c->random),
                    y = strided_tensor(*expected_result(c), &c->random);
        for (int64_t i = 0; i < count_elements(&x.view); i++)
            set_element(&x.view, i, get_element(&c->x.view, i));
        assert_ok(vxk_conv3d_run(op, &x.view, &y.view));
        assert_close(&y.view, expected_result(c));
        assert_true(guards_are_intact(&y));
        free_tensor(&x);
        free_tensor(&y);
    }
    vxk_conv3d_destroy(op);
    vxk_device_destroy(device);
    free_case(c);
}

// As in a dense block, which appends each layer's output to its input.
static void input_and_output_may_interleave(void **state) {
    vxk_device *device = device_of(state);
    conv_case *c = make_case(SMALL_PROBLEM, 1);
    test_tensor both = dense_tensor(SHAPE(VXK_F32, 1, 3, 4, 7, 24));
    vxk_tensor x = both.view;
    memcpy(x.strides, (int64_t[]){0, 672, 168, 24, 1}, sizeof(int64_t[5]));
    vxk_tensor y = x;
    x.shape[4] = 8;
    y.shape[4] = 16;
    y.offset += (int64_t)sizeof(float[8]);
    assert_ok(vxk_copy(device, &c->x.view, &x));
    assert_ok(vxk_conv3d(device, &c->params, &x, &y));
    assert_close(&y, expected_result(c));
    assert_same_bits(&x, &c->x.view);
    free_tensor(&both);
    free_case(c);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_ALL_DEVICES(transfers_and_mapping_see_the_same_bytes),
        ON_ALL_DEVICES(a_buffer_may_be_empty),
        ON_ALL_DEVICES(misuse_is_refused),
        ON_ALL_DEVICES(handles_outlive_their_device_and_the_weights),
        ON_ALL_DEVICES(an_operator_takes_other_memory_on_each_run),
        ON_ALL_DEVICES(input_and_output_may_interleave),
    };
    return RUN_TESTS(tests);
}
