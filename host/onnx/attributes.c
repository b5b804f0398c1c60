#include "onnx/attributes.h"

#include "base/text.h"
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

// AttributeProto.AttributeType.
enum { UNTYPED = 0, FLOAT = 1, INT = 2, STRING = 3, TENSOR = 4, FLOATS = 6, INTS = 7 };

// The bits of `asked`. No operator has as many.
enum { MAX_ATTRIBUTES = 32, ABSENT = -1 };

void vxk_onnx_refuse(onnx_attributes *a, const char *format, ...) {
    char refusal[sizeof a->refusals];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(refusal, sizeof refusal, format, arguments);
    va_end(arguments);
    vxk_append(a->refusals, sizeof a->refusals, "%s%s", *a->refusals ? ", " : "", refusal);
}

static int index_of(const onnx_attributes *a, const char *name) {
    for (size_t i = 0; i < a->node->n_attribute && i < MAX_ATTRIBUTES; i++)
        if (!strcmp(a->node->attribute[i]->name, name)) return (int)i;
    return ABSENT;
}

void vxk_onnx_refuse_others(onnx_attributes *a) {
    for (size_t i = 0; i < a->node->n_attribute && i <= MAX_ATTRIBUTES; i++) {
        const char *name = a->node->attribute[i]->name;
        if (i < MAX_ATTRIBUTES && a->asked >> i & 1) continue;
        int first = index_of(a, name);
        vxk_onnx_refuse(a, "attribute %s is %s", SHOWN(name),
                        first == ABSENT || (size_t)first == i ? "not supported" : "given twice");
    }
}

bool vxk_onnx_has(const onnx_attributes *a, const char *name) { return index_of(a, name) != ABSENT; }

void vxk_onnx_require(onnx_attributes *a, const char *name) {
    if (!vxk_onnx_has(a, name)) vxk_onnx_refuse(a, "attribute %s is missing", name);
}

void vxk_onnx_accept(onnx_attributes *a, const char *name) {
    int index = index_of(a, name);
    if (index != ABSENT) a->asked |= UINT32_C(1) << index;
}

// The oldest files state no type.
static int type_of(const VxkOnnx__Attribute *attribute) {
    if (attribute->type != UNTYPED) return attribute->type;
    if (attribute->has_f) return FLOAT;
    if (attribute->has_i) return INT;
    if (attribute->t) return TENSOR;
    if (attribute->n_floats) return FLOATS;
    return *attribute->s ? STRING : INTS;
}

static const VxkOnnx__Attribute *ask(onnx_attributes *a, const char *name, int type) {
    int index = index_of(a, name);
    if (index == ABSENT) return NULL;
    vxk_onnx_accept(a, name);
    const VxkOnnx__Attribute *attribute = a->node->attribute[index];
    if (type_of(attribute) == type && (type != TENSOR || attribute->t)) return attribute;
    vxk_onnx_refuse(a, "attribute %s has the wrong type", name);
    return NULL;
}

int64_t vxk_onnx_int(onnx_attributes *a, const char *name, int64_t fallback, int64_t least, int64_t most) {
    const VxkOnnx__Attribute *attribute = ask(a, name, INT);
    if (!attribute) return fallback;
    if (attribute->i >= least && attribute->i <= most) return attribute->i;
    vxk_onnx_refuse(a, "attribute %s=%" PRId64 " is not supported", name, attribute->i);
    return fallback;
}

float vxk_onnx_float(onnx_attributes *a, const char *name, float fallback) {
    const VxkOnnx__Attribute *attribute = ask(a, name, FLOAT);
    return attribute ? attribute->f : fallback;
}

int vxk_onnx_choice(onnx_attributes *a, const char *name, const char *const *choices) {
    const VxkOnnx__Attribute *attribute = ask(a, name, STRING);
    if (!attribute) return 0;
    for (int i = 0; choices[i]; i++)
        if (!strcmp(attribute->s, choices[i])) return i;
    vxk_onnx_refuse(a, "attribute %s=%s is not supported", name, SHOWN(attribute->s));
    return 0;
}

onnx_integers vxk_onnx_ints(onnx_attributes *a, const char *name, int64_t least, int64_t most) {
    const VxkOnnx__Attribute *attribute = ask(a, name, INTS);
    if (!attribute) return (onnx_integers){0};
    for (size_t i = 0; i < attribute->n_ints; i++) {
        if (attribute->ints[i] >= least && attribute->ints[i] <= most) continue;
        vxk_onnx_refuse(a, "attribute %s holds %" PRId64 ", outside %" PRId64 " to %" PRId64, name,
                        attribute->ints[i], least, most);
        return (onnx_integers){0};
    }
    return (onnx_integers){attribute->n_ints, attribute->n_ints ? attribute->ints : &attribute->i};
}

onnx_floats vxk_onnx_floats(onnx_attributes *a, const char *name) {
    const VxkOnnx__Attribute *attribute = ask(a, name, FLOATS);
    if (!attribute) return (onnx_floats){0};
    return (onnx_floats){attribute->n_floats, attribute->n_floats ? attribute->floats : &attribute->f};
}

static bool check(onnx_attributes *a, const char *name, vxk_status status) {
    if (status != VXK_OK) vxk_onnx_refuse(a, "attribute %s: %s", name, vxk_last_error());
    return status == VXK_OK;
}

// A type of 0 stands for the default.
bool vxk_onnx_type(onnx_attributes *a, const char *name, vxk_dtype *dtype) {
    const VxkOnnx__Attribute *attribute = ask(a, name, INT);
    return attribute && attribute->i && check(a, name, vxk_onnx_dtype(attribute->i, dtype));
}

bool vxk_onnx_tensor(onnx_attributes *a, const char *name, vxk_tensor *tensor) {
    const VxkOnnx__Attribute *attribute = ask(a, name, TENSOR);
    return attribute && check(a, name, vxk_onnx_view_tensor(attribute->t, tensor));
}
