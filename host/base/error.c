#include "base/error.h"

#include "base/text.h"
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char last_error[VXK_MESSAGE_SIZE];

const char *vxk_version(void) { return VXK_VERSION; }

const char *vxk_last_error(void) { return last_error; }

void vxk_set_error(const char *format, ...) {
    char message[VXK_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    vxk_make_printable(message);
    memcpy(last_error, message, strlen(message) + 1);
}
