// Every OpenCL function that the library calls, but for those that release and so have nothing to give up.
#include "device/opencl/api.h"
#include "faults/injection.h"
#include "support/harness.h"

static vxk_opencl_api real;

typedef const cl_event *waits;
typedef void(CL_CALLBACK *context_callback)(const char *, const void *, size_t, void *);
typedef void(CL_CALLBACK *memory_callback)(cl_mem, void *);
typedef void(CL_CALLBACK *program_callback)(cl_program, void *);

// clang-format off
#define QUERY(X, name, ...) X(name, (__VA_ARGS__, cl_uint b, size_t c, void *d, size_t *e), (a, b, c, d, e))
#define DEVICE_QUERY(X, name, type) \
    X(name, (type a, cl_device_id b, cl_uint c, size_t d, void *e, size_t *f), (a, b, c, d, e, f))
#define TRANSFER(X, name, type) \
    X(name, (cl_command_queue a, cl_mem b, cl_bool c, size_t d, size_t e, type f, cl_uint g, waits h, cl_event *i), \
      (a, b, c, d, e, f, g, h, i))

#define RETURNING_A_CODE(X) \
    QUERY(X, GetPlatformInfo, cl_platform_id a) QUERY(X, GetDeviceInfo, cl_device_id a) \
    QUERY(X, GetCommandQueueInfo, cl_command_queue a) QUERY(X, GetMemObjectInfo, cl_mem a) \
    QUERY(X, GetProgramInfo, cl_program a) QUERY(X, GetEventInfo, cl_event a) \
    DEVICE_QUERY(X, GetProgramBuildInfo, cl_program) DEVICE_QUERY(X, GetKernelWorkGroupInfo, cl_kernel) \
    TRANSFER(X, EnqueueReadBuffer, void *) TRANSFER(X, EnqueueWriteBuffer, const void *) \
    X(GetPlatformIDs, (cl_uint a, cl_platform_id *b, cl_uint *c), (a, b, c)) \
    X(GetDeviceIDs, (cl_platform_id a, cl_device_type b, cl_uint c, cl_device_id *d, cl_uint *e), (a, b, c, d, e)) \
    X(RetainContext, (cl_context a), (a)) X(RetainCommandQueue, (cl_command_queue a), (a)) \
    X(RetainMemObject, (cl_mem a), (a)) X(Flush, (cl_command_queue a), (a)) \
    X(SetMemObjectDestructorCallback, (cl_mem a, memory_callback b, void *c), (a, b, c)) \
    X(BuildProgram, (cl_program a, cl_uint b, const cl_device_id *c, const char *d, program_callback e, void *f), \
      (a, b, c, d, e, f)) \
    X(SetKernelArg, (cl_kernel a, cl_uint b, size_t c, const void *d), (a, b, c, d)) \
    X(EnqueueUnmapMemObject, (cl_command_queue a, cl_mem b, void *c, cl_uint d, waits e, cl_event *f), \
      (a, b, c, d, e, f)) \
    X(EnqueueNDRangeKernel, (cl_command_queue a, cl_kernel b, cl_uint c, const size_t *d, const size_t *e, \
                             const size_t *f, cl_uint g, waits h, cl_event *i), (a, b, c, d, e, f, g, h, i))

#define RETURNING_A_HANDLE(X) \
    X(cl_context, CreateContext, (const cl_context_properties *a, cl_uint b, const cl_device_id *c, \
                                  context_callback d, void *e, cl_int *code), (a, b, c, d, e, code)) \
    X(cl_command_queue, CreateCommandQueue, (cl_context a, cl_device_id b, cl_bitfield c, cl_int *code), \
      (a, b, c, code)) \
    X(cl_mem, CreateBuffer, (cl_context a, cl_bitfield b, size_t c, void *d, cl_int *code), (a, b, c, d, code)) \
    X(cl_mem, CreateImage, (cl_context a, cl_bitfield b, const cl_image_format *c, const cl_image_desc *d, void *e, \
                            cl_int *code), (a, b, c, d, e, code)) \
    X(cl_program, CreateProgramWithSource, (cl_context a, cl_uint b, const char **c, const size_t *d, cl_int *code), \
      (a, b, c, d, code)) \
    X(cl_program, CreateProgramWithBinary, (cl_context a, cl_uint b, const cl_device_id *c, const size_t *d, \
                                            const unsigned char **e, cl_int *f, cl_int *code), \
      (a, b, c, d, e, f, code)) \
    X(cl_kernel, CreateKernel, (cl_program a, const char *b, cl_int *code), (a, b, code)) \
    X(void *, EnqueueMapBuffer, (cl_command_queue a, cl_mem b, cl_bool c, cl_bitfield d, size_t e, size_t f, \
                                 cl_uint g, waits h, cl_event *i, cl_int *code), (a, b, c, d, e, f, g, h, i, code))
// clang-format on

// NOLINTBEGIN(bugprone-macro-parentheses)
#define DEFINE_WITH_CODE(name, parameters, arguments)                                                        \
    static cl_int CL_API_CALL failing_##name parameters {                                                    \
        return is_failing("cl" #name) ? CL_OUT_OF_HOST_MEMORY : real.name arguments;                         \
    }
#define DEFINE_WITH_HANDLE(type, name, parameters, arguments)                                                \
    static type CL_API_CALL failing_##name parameters {                                                      \
        if (!is_failing("cl" #name)) return real.name arguments;                                             \
        if (code) *code = CL_OUT_OF_HOST_MEMORY;                                                             \
        return NULL;                                                                                         \
    }
// NOLINTEND(bugprone-macro-parentheses)
RETURNING_A_CODE(DEFINE_WITH_CODE)
RETURNING_A_HANDLE(DEFINE_WITH_HANDLE)

// A driver that fails here has stopped working, so the queue is drained first.
static cl_int CL_API_CALL failing_Finish(cl_command_queue queue) {
    cl_int code = real.Finish(queue);
    return is_failing("clFinish") ? CL_OUT_OF_HOST_MEMORY : code;
}

void intercept_opencl(void) {
    assert_ok(vxk_opencl_load());
    if (real.Finish) return;
    real = vxk_cl;
#define INSTALL(name, ...) vxk_cl.name = failing_##name;
#define INSTALL_TYPED(type, name, ...) INSTALL(name, )
    RETURNING_A_CODE(INSTALL)
    RETURNING_A_HANDLE(INSTALL_TYPED)
    INSTALL(Finish, )
}
