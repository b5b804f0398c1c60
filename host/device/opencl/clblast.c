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

static void load_library(void) {
    const char *name = vxk_setting(NULL, "VOXKERN_CLBLAST_LIBRARY");
    void *library = dlopen(name ? name : "libclblast.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library && !name) library = dlopen("libclblast.so", RTLD_NOW | RTLD_LOCAL);
    if (library && (*(void **)&clblast.gemm = dlsym(library, "CLBlastSgemmWithTempBuffer")) &&
        (*(void **)&clblast.gemm_batch = dlsym(library, "CLBlastSgemmStridedBatched")) &&
        (*(void **)&clblast.clear_cache = dlsym(library, "CLBlastClearCache")))
        return;
    snprintf(load_failure, sizeof load_failure, "no CLBlast library: %s", dlerror());
    if (library) dlclose(library);
}

const char *vxk_clblast_missing(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_library);
    return load_failure[0] ? load_failure : NULL;
}

// CLBlast may copy all three matrices, padded to whole tiles. Its tuner tries none above 128.
int64_t vxk_clblast_scratch_bytes(int64_t rows, int64_t columns, int64_t depth) {
    enum { LARGEST_TILE = 128 };
    int64_t m = vxk_round_up(rows, LARGEST_TILE), n = vxk_round_up(columns, LARGEST_TILE),
            k = vxk_round_up(depth, LARGEST_TILE);
    return (m * k + k * n + m * n) * (int64_t)sizeof(float);
}

static int form_of(const vxk_matrix *matrix) { return matrix->transposed ? TRANSPOSED : PLAIN; }

vxk_status vxk_clblast_multiply(vxk_device *device, const vxk_matrix_product *product) {
    vxk_opencl *cl = device->state;
    const vxk_matrix *a = &product->a, *b = &product->b, *c = &product->c;
    size_t m = product->rows, n = product->columns, k = product->depth;
    cl->used_clblast = true;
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

void vxk_clblast_release_programs(void) {
    pthread_mutex_lock(&lock);
    clblast.clear_cache();
    pthread_mutex_unlock(&lock);
}
