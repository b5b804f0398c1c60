// The CLBlast rows as a guest in the caller's process. Each test has a child of its own, since the library is
// opened once.
#include "gpu/gpu_support.h"
#include "support/process.h"
#include <unistd.h>
#include <voxkern/opencl.h>

static void run_without_library(void *context) {
    (void)context;
    setenv("VOXKERN_CLBLAST_LIBRARY", "libno-clblast.so", 1);
    conv_case *c = make_case(SMALL_PROBLEM, 1);
    assert_int_equal(candidates_of(named_device("opencl"), c, "clblast")->count, 0);
    assert_contains(vxk_last_error(), "no CLBlast library: libno-clblast.so");
    check_forced(named_device("opencl"), c, "gpu_direct");
    free_case(c);
}

static void a_missing_library_is_a_reason_to_decline(void **state) {
    (void)state;
    run_in_child(run_without_library, NULL);
}

static cl_uint references_to(cl_context context) {
    cl_uint count = 0;
    assert_int_equal(clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count, NULL),
                     CL_SUCCESS);
    return count;
}

// Pointwise inputs in buffers are multiplied in place where their strides allow, in several slabs here.
static void check_pointwise(vxk_device *device) {
    for (int variant = 0; variant < 8; variant++) {
        conv_problem problem =
            CONV_PROBLEM(VXK_F32, .cin = 20, .cout = 7, .in = {5, 9, 11}, .kernel = {1, 1, 1},
                         .in_buffers = true, .bias = true, .strided = variant & 1);
        problem.params.layout = variant & 2 ? VXK_NCDHW : VXK_NDHWC;
        problem.batch = variant & 4 ? 3 : 1;
        check_problem(device, problem, "clblast");
    }
}

static void run_and_close(void *context) {
    (void)context;
    vxk_device *device = OPEN_DEVICE(.name = "opencl", .workspace_limit = 400 << 10);
    cl_context own = NULL;
    clGetCommandQueueInfo(vxk_device_cl_queue(device), CL_QUEUE_CONTEXT, sizeof(cl_context), &own, NULL);
    assert_int_equal(clRetainContext(own), CL_SUCCESS);
    check_pointwise(device);
    check_problem(device, THREADED_PROBLEM, "clblast");
    vxk_device_destroy(device);
    // A driver may let go of finished commands on a thread of its own.
    for (int i = 0; i < 1000 && references_to(own) > 1; i++) usleep(10000);
    assert_int_equal(references_to(own), 1);
    clReleaseContext(own);
}

static void it_prints_nothing_and_lets_go_of_the_context(void **state) {
    (void)state;
    assert_string_equal(run_in_child(run_and_close, NULL).text, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_missing_library_is_a_reason_to_decline),
                                       cmocka_unit_test(it_prints_nothing_and_lets_go_of_the_context)};
    return RUN_TESTS(tests);
}
