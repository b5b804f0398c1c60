// Reading a node's attributes. Each one that no call here asks for is refused, so none can be ignored by
// mistake.
#ifndef VXK_ONNX_ATTRIBUTES_H
#define VXK_ONNX_ATTRIBUTES_H

#include "base/error.h"
#include "onnx/network.h"

// `values` is NULL for a list that is not given, and only then.
typedef struct onnx_integers {
    size_t count;
    const int64_t *values;
} onnx_integers;

typedef struct onnx_floats {
    size_t count;
    const float *values;
} onnx_floats;

typedef struct onnx_attributes {
    const VxkOnnx__Node *node;
    int opset;
    uint32_t asked;     // a bit for each attribute
    char refusals[400]; // empty if there are none
} onnx_attributes;

void vxk_onnx_refuse(onnx_attributes *a, const char *format, ...) VXK_PRINTF(2, 3);

// Refuses what has not been asked for.
void vxk_onnx_refuse_others(onnx_attributes *a);

// Neither counts as asking. The second refuses a node without the attribute.
bool vxk_onnx_has(const onnx_attributes *a, const char *name);
void vxk_onnx_require(onnx_attributes *a, const char *name);

// For an attribute that has no effect on the result, whatever its value.
void vxk_onnx_accept(onnx_attributes *a, const char *name);

// These give `fallback` for an attribute that is absent or refused.
int64_t vxk_onnx_int(onnx_attributes *a, const char *name, int64_t fallback, int64_t least, int64_t most);
float vxk_onnx_float(onnx_attributes *a, const char *name, float fallback);

static inline bool vxk_onnx_flag(onnx_attributes *a, const char *name, bool fallback) {
    return vxk_onnx_int(a, name, fallback, 0, 1);
}

static inline int vxk_onnx_axis_attribute(onnx_attributes *a, int fallback) {
    return (int)vxk_onnx_int(a, "axis", fallback, -VXK_MAX_RANK, VXK_MAX_RANK);
}

// Refuses any value but the default.
static inline void vxk_onnx_only(onnx_attributes *a, const char *name, int64_t value) {
    vxk_onnx_int(a, name, value, value, value);
}

// The index of a string in a list that ends with NULL. The first is the default.
int vxk_onnx_choice(onnx_attributes *a, const char *name, const char *const *choices);
#define ONNX_CHOICE(a, name, ...) vxk_onnx_choice(a, name, (const char *const[]){__VA_ARGS__, NULL})

onnx_integers vxk_onnx_ints(onnx_attributes *a, const char *name, int64_t least, int64_t most);
onnx_floats vxk_onnx_floats(onnx_attributes *a, const char *name);

static inline onnx_integers vxk_onnx_any_ints(onnx_attributes *a, const char *name) {
    return vxk_onnx_ints(a, name, INT64_MIN, INT64_MAX);
}

// Both leave their result as it is, and return false, if the attribute is absent or refused.
bool vxk_onnx_type(onnx_attributes *a, const char *name, vxk_dtype *dtype);
bool vxk_onnx_tensor(onnx_attributes *a, const char *name, vxk_tensor *tensor);

#endif
