#include "base/log.h"

#include "base/text.h"
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

static const char *const level_names[] = {"warning", "info", "debug"};

static void log_to_stderr(void *user, vxk_log_level level, const char *message) {
    (void)user;
    fprintf(stderr, "voxkern %s: %s\n", level_names[level], message);
}

vxk_status vxk_logger_init(vxk_logger *logger, const vxk_device_params *params) {
    *logger = (vxk_logger){params->log, params->log_user, params->log_level};
    const char *asked = vxk_setting(NULL, "VOXKERN_LOG");
    if (!asked) return VXK_OK;
    if (!logger->callback) logger->callback = log_to_stderr;
    for (vxk_log_level level = VXK_LOG_WARNING; level <= VXK_LOG_DEBUG; level++) {
        if (strcasecmp(asked, level_names[level]) != 0) continue;
        if (!logger->level) logger->level = level;
        return VXK_OK;
    }
    return VXK_FAIL(VXK_ERROR_ARGUMENT, "VOXKERN_LOG is '%s'; use warning, info or debug", asked);
}

void vxk_log(const vxk_logger *logger, vxk_log_level level, const char *format, ...) {
    if (!logger->callback || level > logger->level) return;
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    vxk_make_printable(message);
    logger->callback(logger->user, level, message);
}
