#ifndef VXK_BASE_ERROR_H
#define VXK_BASE_ERROR_H

#include <voxkern/status.h>

#define VXK_PRINTF(text, first) __attribute__((format(printf, text, first)))

// Enough to list what a model lacks.
enum { VXK_MESSAGE_SIZE = 4096 };

// Sets the thread's last error, as one printable line. The arguments may include vxk_last_error().
// Exported only for libvoxkern_io, which reports through the same message.
VXK_API void vxk_set_error(const char *format, ...) VXK_PRINTF(1, 2);

#define VXK_FAIL(status, ...) (vxk_set_error(__VA_ARGS__), (status))

#define VXK_TRY(call)                                                                                        \
    do {                                                                                                     \
        vxk_status tried = (call);                                                                           \
        if (tried != VXK_OK) return tried;                                                                   \
    } while (0)

#define VXK_REQUIRE(condition, ...)                                                                          \
    do {                                                                                                     \
        if (!(condition)) return VXK_FAIL(VXK_ERROR_ARGUMENT, __VA_ARGS__);                                  \
    } while (0)

// Puts "subject: " before the message of a failure.
static inline vxk_status vxk_blame(const char *subject, vxk_status status) {
    return status == VXK_OK ? status : VXK_FAIL(status, "%s: %s", subject, vxk_last_error());
}

#endif
