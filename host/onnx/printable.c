#include "onnx/printable.h"

#include "base/text.h"
#include <stdio.h>
#include <string.h>

onnx_text vxk_onnx_shown(const char *name) {
    onnx_text shown;
    // Every node may show one name, so a huge one is not read to its end.
    enum { MAX_LENGTH = 1024 };
    size_t length = strnlen(name, MAX_LENGTH),
           skipped = length < sizeof shown ? 0 : length - (sizeof shown - sizeof "...");
    snprintf(shown.text, sizeof shown, "%s%.*s", skipped ? "..." : "", (int)(length - skipped),
             name + skipped);
    vxk_make_printable(shown.text);
    return shown;
}

const char *vxk_onnx_printable_copy(onnx_pool *pool, const char *name) {
    size_t size = strlen(name) + 1;
    char *copy = vxk_onnx_allocate(pool, size, 1);
    if (copy) vxk_make_printable(memcpy(copy, name, size));
    return copy;
}
