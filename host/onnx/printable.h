// Text from a model, made safe to print.
#ifndef VXK_ONNX_PRINTABLE_H
#define VXK_ONNX_PRINTABLE_H

#include "onnx/pool.h"

// By value, so that it can stand in an argument list. A long name keeps its end, which tells it from others.
typedef struct onnx_text {
    char text[100];
} onnx_text;
onnx_text vxk_onnx_shown(const char *name);
#define SHOWN(name) (vxk_onnx_shown(name).text)

// The whole name, or NULL if the pool fails.
const char *vxk_onnx_printable_copy(onnx_pool *pool, const char *name);

#endif
