#ifndef VXK_BASE_TEXT_H
#define VXK_BASE_TEXT_H

#include "base/error.h"
#include <stddef.h>

// Appends to the string in `text`, cutting at `size`.
void vxk_append(char *text, size_t size, const char *format, ...) VXK_PRINTF(3, 4);

// Turns each control character that a terminal would act on into '?', or into a space if it is white space.
void vxk_make_printable(char *text);

// `given` if there is one, else the environment variable if it is not empty, else NULL.
const char *vxk_setting(const char *given, const char *variable);

#endif
