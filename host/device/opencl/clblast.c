#include "device/opencl/clblast.h"

#include "base/numbers.h"
#include "base/text.h"
#include "device/opencl/opencl.h"
#include <dlfcn.h>
#include <stdio.h>

// As in clblast_c.h, so that voxkern builds without it.
enum { ROW_MAJOR = 101, PLAIN = 111, TRANSPOSED = 112 };
static struct {
    int (*gemm)(int layout, int a_form, int b_form, size_t m, size_t n, size_t k, float alpha, cl_mem a,
                size_t a_offset, size_t a_pitch, cl_mem b, size_t b_offset, size_t b_pitch, float beta,
                cl_mem c, size_t c_offset, size_t c_pitch, cl_command_queue *queue, cl_event *event,
                cl_mem scratch);
    int (*gemm_batch)(int layout, int a_form, int b_form, size_t m, size_t n, size_t k, float alpha, cl_mem a,
                      size_t a_offset, size_t a_pitch, size_t a_stride, cl_mem b, size_t b_offset,
                      size_t b_pitch, size_t b_stride, float beta, cl_mem c, size_t c_offset, size_t c_pitch,
                      size_t c_stride, size_t batch, cl_command_queue *queue, cl_event *event);
    int (*clear_cache)(void);
} clblast;

static char load_failure[256];

// Before 1.6.1, two threads could not compile one routine at once.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

// Returns why the library will not do, or NULL.
static const char *find_functions(void *library) {
    if (!library || !(*(void **)&clblast.gemm = dlsym(library, "CLBlastSgemmWithTempBuffer")) ||
        !(*(void **)&clblast.gemm_batch = dlsym(library, "CLBlastSgemmStridedBatched")) ||
        !(*(void **)&clblast.clear_cache = dlsym(library, "CLBlastClearCache")))
        return dlerror();
    // Our handles would crash any other OpenCL library.
    void *theirs = dlsym(library, "clGetCommandQueueInfo");
    return !theirs || theirs == *(void **)&vxk_cl.GetCommandQueueInfo ? NULL
                                                                      : "it links another OpenCL library";
}

static void load_library(void) {
    const char *name = vxk_setting(NULL, "VOXKERN_CLBLAST_LIBRARY");
    void *library = dlopen(name ? name : "libclblast.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library && !name) library = dlopen("libclblast.so", RTLD_NOW | RTLD_LOCAL);
    const char *reason = find_functions(library);
    if (!reason) return;
    snprintf(load_failure, sizeof load_failure, "no CLBlast library: %s", reason);
    if (library) dlclose(library);
}

const char *vxk_clblast_missing(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_library);
    return load_failure[0] ? load_failure : NULL;
}

// CLBlast may copy all three matrices, padded to whole tiles. Its tuner tries none above 128.
int64_t vxk_clblast_scratch_floats(int64_t rows, int64_t columns, int64_t depth) {
    enum { LARGEST_TILE = 128 };
    int64_t m = vxk_round_up(rows, LARGEST_TILE), n = vxk_round_up(columns, LARGEST_TILE),
            k = vxk_round_up(depth, LARGEST_TILE);
    return m * k + k * n + m * n;
}

double vxk_clblast_seconds(const vxk_device *device, int64_t batch, int64_t rows, int64_t columns,
                           int64_t depth) {
    enum { USUAL_TILE = 64, LAUNCHES = 4 };
    // Its parameters are tuned for desktop GPUs, and for few phones.
    double efficiency = device->family == VXK_FAMILY_DESKTOP ? 0.6
                        : device->family == VXK_FAMILY_CPU   ? 0.25
                                                             : 0.3;
    const vxk_gpu_rates *rates = &vxk_gpu_of(device)->rates;
    double m = (double)vxk_round_up(rows, USUAL_TILE), n = (double)vxk_round_up(columns, USUAL_TILE),
           k = (double)depth;
    double computing = m * n * k / (efficiency * vxk_gpu_peak(rates));
    // Each matrix is read, written and read again.
    double moving = 3.0 * sizeof(float) * (m * k + k * n + m * n) / rates->bandwidth;
    return LAUNCHES * rates->launch_overhead + (double)batch * (computing + moving);
}

static int form_of(const vxk_matrix *matrix) { return matrix->transposed ? TRANSPOSED : PLAIN; }

vxk_status vxk_clblast_multiply(vxk_device *device, const vxk_matrix_product *product) {
    vxk_opencl *cl = device->state;
    const vxk_matrix *a = &product->a, *b = &product->b, *c = &product->c;
    size_t m = product->rows, n = product->columns, k = product->depth;
    pthread_mutex_lock(&lock);
    int result =
        product->batch == 1
            ? clblast.gemm(ROW_MAJOR, form_of(a), form_of(b), m, n, k, 1, a->buffer->handle, a->offset,
                           a->pitch, b->buffer->handle, b->offset, b->pitch, 0, c->buffer->handle, c->offset,
                           c->pitch, &cl->queue, NULL, device->workspace.handle)
            : clblast.gemm_batch(ROW_MAJOR, form_of(a), form_of(b), m, n, k, 1, a->buffer->handle, a->offset,
                                 a->pitch, a->stride, b->buffer->handle, b->offset, b->pitch, b->stride, 0,
                                 c->buffer->handle, c->offset, c->pitch, c->stride, product->batch,
                                 &cl->queue, NULL);
    pthread_mutex_unlock(&lock);
    if (result == 0) return VXK_OK;
    return VXK_FAIL(VXK_ERROR_DEVICE, "CLBlast failed with error %d on a product of %zu x %zu x %zu", result,
                    m, n, k);
}

static vxk_status multiply_in(vxk_device *device, vxk_buffer *buffer, bool batched, float values[6]) {
    vxk_matrix_product product = {
        batched ? 2 : 1,         1, 1, 1, {buffer, 0, 1, 1, false}, {buffer, 2, 1, 1, false},
        {buffer, 4, 1, 1, false}};
    VXK_TRY(vxk_buffer_write(buffer, 0, buffer->size, values));
    VXK_TRY(vxk_clblast_multiply(device, &product));
    VXK_TRY(vxk_buffer_read(buffer, 0, buffer->size, values));
    if (values[4] == values[0] * values[2]) return VXK_OK;
    return VXK_FAIL(VXK_ERROR_MISMATCH, "CLBlast gave %g for %g times %g", values[4], values[0], values[2]);
}

vxk_status vxk_clblast_build(vxk_device *device, bool batched) {
    vxk_verdict *verdict = &((vxk_opencl *)device->state)->clblast_verdicts[batched];
    if (*verdict == VXK_UNTRIED) {
        float values[6] = {2, 3, 5, 7};
        vxk_buffer *buffer = NULL;
        VXK_TRY(vxk_buffer_create(device, sizeof values, &buffer));
        *verdict = multiply_in(device, buffer, batched, values) == VXK_OK ? VXK_PASSED : VXK_FAILED;
        vxk_buffer_destroy(buffer);
        return *verdict == VXK_PASSED ? VXK_OK : VXK_ERROR_BUILD;
    }
    return *verdict == VXK_PASSED ? VXK_OK : VXK_FAIL(VXK_ERROR_BUILD, "CLBlast has failed on this device");
}

void vxk_clblast_release_programs(void) {
    pthread_mutex_lock(&lock);
    clblast.clear_cache();
    pthread_mutex_unlock(&lock);
}
