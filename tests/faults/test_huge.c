// Tensors past 2^31 elements and 2^32 bytes (P1), and volumes whose unfolded form is that large (P2).
// Needs 5 GB of memory.
//
// An input is zero, and so takes no memory, but for some slices at both ends of one axis. The outermost slice
// of the output depends only on those, so the reference can say what it is.
#include "support/copies.h"
#include "support/harness.h"
#include "tensor/tensor.h"
#include "trial/data.h"
#include <string.h>
#include <sys/mman.h>

typedef struct huge_case {
    const char *problem;
    int axis;          // of the first input and of the output
    int64_t thickness; // of each end of the input
} huge_case;

static const huge_case cases[] = {
    {"conv3d:f32,in=514x514x256,cin=28,cout=12,kernel=1,layout=NCDHW", 2, 1},
    {"conv3d:f32,in=96x96x96,cin=32,cout=32,kernel=3,pad=1", 1, 2},
    {"conv3d:f32,in=128x128x128,cin=96,cout=8,kernel=3,pad=1", 1, 2},
    {"conv3d:f16,in=33000x64x64,cin=16,cout=16,kernel=3x1x1,pad=1x0x0", 1, 2},
    {"conv3d:u8,in=33000x64x64,cin=16,cout=16,groups=16,kernel=1x1x2,pad=same", 1, 1},
    {"conv3d:f16,in=16500x32x32,cin=2,cout=16,kernel=2,stride=2,transposed=1", 1, 1},
    {"pool3d:f16,shape=1x33000x64x64x16,kernel=1x1x2,stride=1,pad=same", 1, 1},
    {"resize3d:f16,shape=1x33000x32x32x16,mode=trilinear,scale=1x2x2", 1, 1},
    {"norm:f16,shape=1x33000x16x64x64,layout=NCDHW", 1, 1},
    {"batch_norm:f16,shape=1x33000x64x64x16", 1, 1},
    {"mean:f16,shape=33000x64x1024,axes=1", 0, 1},
    {"argmax:f16,shape=33000x64x1024,axis=2", 0, 1},
    {"softmax:f16,shape=33000x16x4096,axis=1", 0, 1},
    {"matmul:f16,shape=2200000x2,other=2x1000", 0, 1},
    {"elementwise:f16,shape=33000x65536,other=65536,steps=mul+relu", 0, 1},
    {"pad:f16,shape=33000x65536,before=0x1,mode=edge", 0, 1},
    {"transpose:f16,shape=33000x256x256,axes=0x2x1", 0, 1},
};

static vxk_tensor with_zero_pages(vxk_tensor tensor) {
    size_t size = 0;
    assert_ok(vxk_tensor_bytes(&tensor, &size));
    tensor.data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (tensor.data == MAP_FAILED) skip_test("there is no memory for %zu bytes", size);
    madvise(tensor.data, size, MADV_HUGEPAGE);
    return tensor;
}

static void unmap(const vxk_tensor *tensor) { munmap(tensor->data, vxk_dense_bytes(tensor)); }

static vxk_tensor end_of(const vxk_tensor *tensor, int axis, int64_t thickness, bool last) {
    vxk_range range = {axis, last ? -thickness : 0, last ? INT64_MAX : thickness, 1};
    vxk_tensor view;
    assert_ok(vxk_slice_view(&(vxk_slice_params){1, {range}}, tensor, &view));
    return view;
}

static void check_end(const huge_case *c, const vxk_operator *op, const vxk_tensor *xs, size_t count,
                      const vxk_tensor *y, bool last) {
    vxk_tensor parts[VXK_MAX_ELEMENTWISE_INPUTS], like;
    memcpy(parts, xs, count * sizeof *xs);
    parts[0] = end_of(xs, c->axis, c->thickness, last);
    assert_ok(vxk_operator_output(op, parts, count, &like, &(size_t){0}));
    test_tensor small = dense_tensor(like);
    assert_ok(vxk_operator_run(named_device("reference"), op, parts, count, &small.view, 1));
    vxk_tensor actual = end_of(y, c->axis, 1, last), expected = end_of(&small.view, c->axis, 1, last);
    if (vxk_compare(&actual, &expected, vxk_error_bound(y->dtype), NULL) != VXK_OK)
        fail_test("%s, at its %s end: %s", c->problem, last ? "last" : "first", vxk_last_error());
    free_tensor(&small);
}

static void check_case(vxk_device *device, const huge_case *c) {
    vxk_problem p;
    test_random random = {1};
    assert_ok(vxk_problem_parse(c->problem, NULL, &p));
    // A norm's scale would have to be cut as its channels are.
    size_t count = p.op.kind == VXK_OPERATOR_NORM ? 1 : p.x_count;
    vxk_tensor xs[VXK_MAX_ELEMENTWISE_INPUTS], y = with_zero_pages(p.y);
    for (size_t i = 0; i < count; i++)
        xs[i] = with_zero_pages(p.xs[i < p.distinct_inputs ? i : p.distinct_inputs - 1]);
    for (size_t i = 1; i < count; i++) fill_random(&xs[i], &random);
    if (p.op.kind == VXK_OPERATOR_BATCH_NORM) fill_constant(&xs[count - 1], 2);
    bool convolves = p.op.kind == VXK_OPERATOR_CONV3D;
    if (convolves) {
        p.weights = with_zero_pages(p.weights);
        p.op.conv3d.bias = NULL;
        fill_random(&p.weights, &random);
    }
    for (int last = 0; last < 2; last++)
        fill_random((vxk_tensor[]){end_of(xs, c->axis, c->thickness, last)}, &random);

    vxk_status status = vxk_operator_run(device, &p.op, xs, count, &y, 1);
    uint64_t most = vxk_device_get_info(device)->max_allocation;
    bool fits = vxk_dense_bytes(xs) <= most && vxk_dense_bytes(&y) <= most;
    print_message("%s: %s\n", c->problem, status == VXK_OK ? "ran" : vxk_last_error());
    assert_fails(status, fits ? VXK_OK : VXK_ERROR_MEMORY, fits ? "" : "exceed the largest buffer");
    for (int last = 0; fits && last < 2; last++) check_end(c, &p.op, xs, count, &y, last);
    for (size_t i = 0; i < count; i++) unmap(&xs[i]);
    if (convolves) unmap(&p.weights);
    unmap(&y);
}

static void both_ends_are_right(void **state) {
    vxk_device *device = open_copy_device(*state);
    int64_t first = setting_or("TEST_SEED", 0), count = setting_or("TEST_CASES", VXK_COUNT(cases));
    for (int64_t i = first; i < vxk_min(first + count, VXK_COUNT(cases)); i++) check_case(device, &cases[i]);
    vxk_device_destroy(device);
}

static void an_index_reaches_its_limit(void **state) {
    vxk_device *device = device_of(state);
    int64_t index = 0;
    vxk_tensor x = with_zero_pages(SHAPE(VXK_F16, INT32_MAX)), y = {VXK_S64, .data = &index};
    if (vxk_dense_bytes(&x) > vxk_device_get_info(device)->max_allocation)
        skip_test("the device is too small");
    set_element(&x, INT32_MAX - 1, 1);
    assert_ok(vxk_argmax(device, &(vxk_argmax_params){0}, &x, &y));
    assert_int_equal(index, INT32_MAX - 1);
    unmap(&x);
    x.shape[0]++;
    assert_fails(vxk_argmax(device, &(vxk_argmax_params){0}, &x, &y), VXK_ERROR_ARGUMENT, "the limit is");
}

int main(void) {
    const struct CMUnitTest tests[] = {ON_FAST_DEVICES(both_ends_are_right),
                                       ON_DEVICE(both_ends_are_right, "opencl desktop"),
                                       ON_FAST_DEVICES(an_index_reaches_its_limit)};
    return RUN_TESTS(tests);
}
