// Operators that exporters use in shape arithmetic, and that have no kernel. They take only constants.
#include "onnx/operators/arithmetic.h"

#include <math.h>

// The first five give bool.
enum { EQUAL, LESS, GREATER, LESS_OR_EQUAL, GREATER_OR_EQUAL, MOD, FMOD, POW, FLOOR, CEIL, SQRT, SIGN };

static double fold_reals(int function, double a, double b) {
    switch (function) {
    case EQUAL: return a == b;
    case LESS: return a < b;
    case GREATER: return a > b;
    case LESS_OR_EQUAL: return a <= b;
    case GREATER_OR_EQUAL: return a >= b;
    case MOD: return a - floor(a / b) * b;
    case FMOD: return fmod(a, b);
    case POW: return pow(a, b);
    case FLOOR: return floor(a);
    case CEIL: return ceil(a);
    case SQRT: return sqrt(a);
    default: return a == 0 || isnan(a) ? a : copysign(1, a);
    }
}

// Wraps, as the elementwise steps do.
static int64_t power(int64_t base, int64_t exponent) {
    if (exponent < 0 && base != 1 && base != -1) return 0;
    uint64_t result = 1, square = (uint64_t)base;
    for (uint64_t bits = (uint64_t)exponent; bits; bits >>= 1, square *= square)
        if (bits & 1) result *= square;
    return (int64_t)result;
}

static int64_t fold_integers(int function, int64_t a, int64_t b) {
    int64_t rest = b == 0 || b == -1 ? 0 : a % b;
    switch (function) {
    case MOD: return rest && (rest < 0) != (b < 0) ? rest + b : rest;
    case FMOD: return rest;
    case POW: return power(a, b);
    case FLOOR:
    case CEIL: return a;
    case SQRT:
    case SIGN: return a < 0 && function == SQRT ? 0 : (int64_t)fold_reals(function, (double)a, 0);
    default: return (int64_t)fold_reals(function, (a > b) - (a < b), 0);
    }
}

// Expands the values to their common shape, and describes a tensor of it.
static vxk_tensor broadcast(onnx_importer *im, vxk_value *values, int count) {
    vxk_tensor common = {0};
    for (int i = 0; i < 2 * count; i++) {
        values[i % count] = vxk_onnx_expand(im, values[i % count], vxk_onnx_shape_of(&common));
        common = vxk_onnx_describe(im, values[i % count]);
    }
    vxk_tensor dense = {.rank = common.rank};
    memcpy(dense.shape, common.shape, sizeof dense.shape);
    return dense;
}

static void fold_all(onnx_importer *im, int function, const vxk_value *operands, vxk_tensor *y) {
    size_t count = (size_t)vxk_element_count(y);
    y->data = vxk_onnx_scratch(im, (uint64_t)vxk_element_count(y), sizeof(int64_t));
    if (y->dtype == VXK_F64) {
        onnx_reals a = vxk_onnx_reals(im, operands[0]), b = vxk_onnx_reals(im, operands[1]);
        for (size_t i = 0; im->status == VXK_OK && i < count; i++)
            ((double *)y->data)[i] = fold_reals(function, a.values[i], b.values[i]);
    } else {
        onnx_integers a = vxk_onnx_integers(im, operands[0]), b = vxk_onnx_integers(im, operands[1]);
        for (size_t i = 0; im->status == VXK_OK && i < count; i++)
            ((int64_t *)y->data)[i] = fold_integers(function, a.values[i], b.values[i]);
    }
}

// Only the exponent of a power may have a type of its own.
static vxk_value add_function(onnx_importer *im, const onnx_settings *s) {
    int function = im->node->kind->variant + s->option;
    vxk_value x = vxk_onnx_input(im, 0),
              operands[] = {x, function < FLOOR ? vxk_onnx_second_operand(im, s) : x};
    vxk_tensor a = vxk_onnx_describe(im, operands[0]), b = vxk_onnx_describe(im, operands[1]);
    ONNX_REQUIRE(im, a.dtype == b.dtype || function == POW, "its inputs %s and %s differ in type",
                 TENSOR_TEXT(&a), TENSOR_TEXT(&b));
    ONNX_SUPPORT(im, a.dtype != VXK_U64, "it does not take u64");
    vxk_tensor y = broadcast(im, operands, 2);
    y.dtype = vxk_is_float(a.dtype) || vxk_is_float(b.dtype) ? VXK_F64 : VXK_S64;
    fold_all(im, function, operands, &y);
    return vxk_onnx_convert(im, vxk_onnx_constant(im, &y), function < MOD ? VXK_BOOL : a.dtype);
}

static void read_mod(onnx_attributes *a, onnx_settings *s) {
    s->option = vxk_onnx_flag(a, "fmod", false) ? FMOD - MOD : 0;
}

static const int64_t *bits_of(onnx_importer *im, vxk_value value, bool is_real) {
    return is_real ? (const void *)vxk_onnx_reals(im, value).values : vxk_onnx_integers(im, value).values;
}

static vxk_value add_where(onnx_importer *im, const onnx_settings *s) {
    (void)s;
    vxk_value *operands = vxk_onnx_inputs(im);
    if (!operands) return ONNX_NONE;
    vxk_tensor a = vxk_onnx_describe(im, operands[1]), b = vxk_onnx_describe(im, operands[2]);
    ONNX_REQUIRE(im, a.dtype == b.dtype, "its inputs %s and %s differ in type", TENSOR_TEXT(&a),
                 TENSOR_TEXT(&b));
    bool is_real = vxk_is_float(a.dtype);
    vxk_tensor y = broadcast(im, operands, 3);
    onnx_integers condition = vxk_onnx_integers(im, operands[0]);
    const int64_t *chosen = bits_of(im, operands[1], is_real), *other = bits_of(im, operands[2], is_real);
    int64_t *values = vxk_onnx_scratch(im, condition.count, sizeof *values);
    for (size_t i = 0; values && i < condition.count; i++)
        memcpy(values + i, (condition.values[i] ? chosen : other) + i, sizeof *values);
    y.dtype = is_real ? VXK_F64 : VXK_S64;
    y.data = values;
    return vxk_onnx_convert(im, vxk_onnx_constant(im, &y), a.dtype);
}

#define FUNCTION(name, inputs, read, function)                                                               \
    { name, inputs, inputs, read, add_function, function, .flags = ONNX_FOLDS_ONLY }

const onnx_operator vxk_onnx_folds[] = {
    FUNCTION("Equal", 2, vxk_onnx_read_broadcast, EQUAL),
    FUNCTION("Less", 2, vxk_onnx_read_broadcast, LESS),
    FUNCTION("Greater", 2, vxk_onnx_read_broadcast, GREATER),
    FUNCTION("LessOrEqual", 2, NULL, LESS_OR_EQUAL),
    FUNCTION("GreaterOrEqual", 2, NULL, GREATER_OR_EQUAL),
    FUNCTION("Mod", 2, read_mod, MOD),
    FUNCTION("Pow", 2, vxk_onnx_read_broadcast, POW),
    FUNCTION("Floor", 1, NULL, FLOOR),
    FUNCTION("Ceil", 1, NULL, CEIL),
    FUNCTION("Sqrt", 1, NULL, SQRT),
    FUNCTION("Sign", 1, NULL, SIGN),
    {"Where", 3, 3, .add = add_where, .flags = ONNX_FOLDS_ONLY},
    {0},
};
