// The version, and how calls report failure.
#ifndef VOXKERN_STATUS_H
#define VOXKERN_STATUS_H

#define VXK_VERSION "0.1.0"

#ifdef __cplusplus
#define VXK_API extern "C" __attribute__((visibility("default")))
#else
#define VXK_API __attribute__((visibility("default")))
#endif

typedef enum vxk_status {
    VXK_OK = 0,
    VXK_ERROR_ARGUMENT,    // a shape, type, parameter or pointer is wrong
    VXK_ERROR_UNSUPPORTED, // valid, but not with this device or this forced algorithm
    VXK_ERROR_MEMORY,      // the host or the device is out of memory
    VXK_ERROR_NO_DEVICE,   // the device or its driver is not there
    VXK_ERROR_BUILD,       // the driver did not compile a kernel
    VXK_ERROR_DEVICE,      // a driver call failed
    VXK_ERROR_MISMATCH,    // a result differs from the reference
    VXK_ERROR_FILE,        // a file is missing, malformed or cannot be written
    VXK_ERROR_CANCELLED,   // a progress callback ended the run
} vxk_status;

// The version of the library that is loaded, as "major.minor.patch".
VXK_API const char *vxk_version(void);

// One sentence on the calling thread's latest failure, valid until that thread's next voxkern call.
VXK_API const char *vxk_last_error(void);

#endif
