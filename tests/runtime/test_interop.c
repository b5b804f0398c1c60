// The caller's own queue and memory.
#include "runtime/mock_opencl.h"
#include "support/convolution.h"
#include "support/harness.h"

typedef struct own_opencl {
    cl_context context;
    cl_command_queue queue;
} own_opencl;

static own_opencl create_own(cl_command_queue_properties properties) {
    cl_platform_id platform = NULL;
    cl_device_id id = NULL;
    assert_int_equal(clGetPlatformIDs(1, &platform, NULL), CL_SUCCESS);
    assert_int_equal(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id, NULL), CL_SUCCESS);
    own_opencl own = {.context = clCreateContext(NULL, 1, &id, NULL, NULL, NULL)};
    own.queue = clCreateCommandQueue(own.context, id, properties, NULL);
    assert_non_null(own.queue);
    return own;
}

static void release_own(own_opencl own) {
    clReleaseCommandQueue(own.queue);
    clReleaseContext(own.context);
}

static cl_mem create_memory(own_opencl own, size_t size) {
    cl_mem memory = clCreateBuffer(own.context, CL_MEM_READ_WRITE, size, NULL, &(cl_int){0});
    assert_non_null(memory);
    return memory;
}

// The buffer holds the only reference to `memory`.
static vxk_tensor view_in(vxk_device *device, cl_mem memory, vxk_tensor view) {
    view.data = NULL;
    assert_ok(vxk_buffer_from_cl_mem(device, memory, &view.buffer));
    assert_ptr_equal(vxk_buffer_cl_mem(view.buffer), memory);
    clReleaseMemObject(memory);
    return view;
}

// The caller's transfers and the convolution are ordered only by the queue.
static void work_goes_on_the_callers_queue(void **state) {
    (void)state;
    own_opencl own = create_own(0);
    vxk_device *device = NULL;
    assert_ok(vxk_device_from_cl_queue(own.queue, NULL, &device));
    assert_ptr_equal(vxk_device_cl_queue(device), own.queue);
    conv_case *c = make_case(THREADED_PROBLEM, 1);
    test_tensor y = dense_tensor(*expected_result(c));
    cl_mem input = create_memory(own, c->x.size), output = create_memory(own, y.size);
    vxk_tensor x_view = view_in(device, input, c->x.view), y_view = view_in(device, output, y.view);
    release_own(own);

    clEnqueueWriteBuffer(own.queue, input, CL_FALSE, 0, c->x.size, c->x.view.data, 0, NULL, NULL);
    assert_ok(vxk_conv3d(device, &c->params, &x_view, &y_view));
    clEnqueueReadBuffer(own.queue, output, CL_TRUE, 0, y.size, y.view.data, 0, NULL, NULL);
    assert_close(&y.view, expected_result(c));
    vxk_buffer_destroy(x_view.buffer);
    vxk_buffer_destroy(y_view.buffer);
    vxk_device_destroy(device);
    free_tensor(&y);
    free_case(c);
    assert_int_equal(mock.alive, 0);
}

static void sub_buffers_of_one_buffer_can_overlap(void **state) {
    (void)state;
    own_opencl own = create_own(0);
    vxk_device *device = NULL;
    assert_ok(vxk_device_from_cl_queue(own.queue, NULL, &device));
    cl_mem whole = create_memory(own, 12288);
    vxk_tensor parts[3];
    for (size_t i = 0; i < 3; i++) {
        cl_buffer_region region = {4096 * i, i == 0 ? 8192 : 4096};
        cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
        parts[i] = view_in(device, part, SHAPE(VXK_U8, 4096));
    }
    parts[0].offset = 1;
    assert_fails(vxk_copy(device, &parts[0], &parts[1]), VXK_ERROR_ARGUMENT, "output overlaps input");
    char text[] = "......";
    assert_ok(vxk_buffer_write(parts[0].buffer, 0, 7, "voxels"));
    assert_ok(vxk_copy(device, &parts[0], &parts[2]));
    assert_ok(vxk_buffer_read(parts[2].buffer, 0, 6, text));
    assert_string_equal(text, "oxels");
    for (int i = 0; i < 3; i++) vxk_buffer_destroy(parts[i].buffer);
    clReleaseMemObject(whole);
    vxk_device_destroy(device);
    release_own(own);
}

static void access_flags_are_respected(void **state) {
    (void)state;
    own_opencl own = create_own(0);
    vxk_device *device = NULL;
    assert_ok(vxk_device_from_cl_queue(own.queue, NULL, &device));
    cl_mem source = clCreateBuffer(own.context, CL_MEM_READ_ONLY, 64, NULL, &(cl_int){0});
    cl_mem target = clCreateBuffer(own.context, CL_MEM_WRITE_ONLY, 64, NULL, &(cl_int){0});
    vxk_tensor x = view_in(device, source, SHAPE(VXK_U8, 64)), y = view_in(device, target, SHAPE(VXK_U8, 64));
    vxk_tensor on_host = {VXK_U8, 1, {64}, .data = (char[64]){0}};
    assert_ok(vxk_copy(device, &x, &y));
    assert_fails(vxk_copy(device, &on_host, &x), VXK_ERROR_ARGUMENT, "kernels may only read");
    assert_fails(vxk_copy(device, &y, &on_host), VXK_ERROR_ARGUMENT, "kernels may only write");
    vxk_buffer_destroy(x.buffer);
    vxk_buffer_destroy(y.buffer);
    vxk_device_destroy(device);
    release_own(own);
}

static void wrong_handles_are_refused(void **state) {
    (void)state;
    own_opencl unordered = create_own(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    vxk_device *device = NULL, *host = named_device("host");
    assert_fails(vxk_device_from_cl_queue(NULL, NULL, &device), VXK_ERROR_ARGUMENT,
                 "the OpenCL queue is NULL");
    assert_fails(vxk_device_from_cl_queue(unordered.queue, NULL, &device), VXK_ERROR_ARGUMENT,
                 "out-of-order");
    device = OPEN_DEVICE(.name = "opencl");
    cl_mem foreign = create_memory(unordered, 64);
    vxk_buffer *buffer = NULL;
    assert_fails(vxk_buffer_from_cl_mem(device, foreign, &buffer), VXK_ERROR_ARGUMENT, "another context");
    assert_fails(vxk_buffer_from_cl_mem(device, NULL, &buffer), VXK_ERROR_ARGUMENT, "the cl_mem is NULL");
    assert_fails(vxk_buffer_from_cl_mem(host, foreign, &buffer), VXK_ERROR_ARGUMENT,
                 "needs an OpenCL device, not host");
    assert_null(vxk_device_cl_queue(host));
    clReleaseMemObject(foreign);
    vxk_device_destroy(device);
    release_own(unordered);
    assert_int_equal(mock.alive, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {MOCKED(work_goes_on_the_callers_queue),
                                       MOCKED(sub_buffers_of_one_buffer_can_overlap),
                                       MOCKED(access_flags_are_respected), MOCKED(wrong_handles_are_refused)};
    return RUN_TESTS(tests);
}
