#ifndef VXK_BASE_TEXT_H
#define VXK_BASE_TEXT_H

#include "base/error.h"
#include <voxkern/tensor.h>

// Appends to the string in `text`, cutting at `size`.
void vxk_append(char *text, size_t size, const char *format, ...) VXK_PRINTF(3, 4);

// "[2, 3, 4]", by value so that it can stand in an argument list.
typedef struct vxk_shape_text {
    char text[VXK_MAX_RANK * 22 + 3];
} vxk_shape_text;
vxk_shape_text vxk_format_list(const int64_t *values, int count);

// Turns each byte of a control character or of invalid UTF-8 into '?', or into a space if it is white space.
void vxk_make_printable(char *text);

// `given` if there is one, else the environment variable if it is not empty, else NULL.
const char *vxk_setting(const char *given, const char *variable);

#endif
