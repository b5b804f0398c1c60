#ifndef VXK_BASE_LOG_H
#define VXK_BASE_LOG_H

#include "base/error.h"
#include <voxkern/device.h>

typedef struct vxk_logger {
    vxk_log_callback callback;
    void *user;
    vxk_log_level level;
} vxk_logger;

vxk_status vxk_logger_init(vxk_logger *logger, const vxk_device_params *params);

void vxk_log(const vxk_logger *logger, vxk_log_level level, const char *format, ...) VXK_PRINTF(3, 4);

#endif
