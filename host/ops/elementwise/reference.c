// The steps in plain loops, over a block of elements at a time. Graphs fold their constants with these.
#include "base/numbers.h"
#include "device/call.h"
#include "ops/elementwise/chain.h"
#include "tensor/element.h"
#include "tensor/tensor.h"

enum { BLOCK = 256 };

// Where the elements of a view lie from the `first` on, last axis fastest.
static void locate(const vxk_tensor *view, int64_t first, int count, int64_t *positions) {
    int64_t index[VXK_MAX_RANK], position = 0;
    for (int i = view->rank - 1; i >= 0; first /= view->shape[i--]) {
        index[i] = first % view->shape[i];
        position += index[i] * view->strides[i];
    }
    for (int done = 0; done < count; done++) {
        positions[done] = position;
        for (int i = view->rank - 1; i >= 0; i--) {
            position += view->strides[i];
            if (++index[i] < view->shape[i]) break;
            position -= index[i] * view->strides[i];
            index[i] = 0;
        }
    }
}

static double sigmoid(double v) { return 1 / (1 + exp(-v)); }

static double clip(double v, double low, double high) {
    if (v < low) v = low;
    return v > high ? high : v;
}

static double real_step(const vxk_step *step, double v, double b) {
    switch (step->kind) {
    case VXK_STEP_ADD: return v + b;
    case VXK_STEP_SUB: return v - b;
    case VXK_STEP_MUL: return v * b;
    case VXK_STEP_DIV: return v / b;
    case VXK_STEP_MIN: return isnan(b) || b < v ? b : v;
    case VXK_STEP_MAX: return isnan(b) || b > v ? b : v;
    case VXK_STEP_PRELU: return v < 0 ? v * b : v;
    case VXK_STEP_RELU: return v < 0 ? 0 : v;
    case VXK_STEP_LEAKY_RELU: return v < 0 ? v * step->alpha : v;
    case VXK_STEP_ELU: return v < 0 ? expm1(v) * step->alpha : v;
    case VXK_STEP_SIGMOID: return sigmoid(v);
    case VXK_STEP_TANH: return tanh(v);
    case VXK_STEP_ERF: return erf(v);
    case VXK_STEP_GELU: return v * erfc(-v * M_SQRT1_2) / 2;
    case VXK_STEP_GELU_TANH: return v * sigmoid(2 * sqrt(M_2_PI) * (v + 0.044715 * v * v * v));
    case VXK_STEP_SWISH: return v * sigmoid(v);
    case VXK_STEP_HARD_SWISH: return v * clip(v + 3, 0, 6) / 6;
    case VXK_STEP_HARD_SIGMOID: return clip(v * step->alpha + step->beta, 0, 1);
    case VXK_STEP_CLIP: return clip(v, step->alpha, step->beta);
    default: return nearbyint(v);
    }
}

// To go through a double would round a 64-bit integer twice.
static float read_float(const void *elements, vxk_dtype dtype, int64_t index) {
    if (dtype == VXK_S64) return (float)((const int64_t *)elements)[index];
    if (dtype == VXK_U64) return (float)((const uint64_t *)elements)[index];
    return (float)vxk_read_element(elements, dtype, index);
}

// Every value has the one member that the chain's arithmetic uses.
typedef union value {
    double real;
    int64_t whole;
} value;

static bool is_less(int64_t a, int64_t b, vxk_dtype type) {
    return type == VXK_U64 ? (uint64_t)a < (uint64_t)b : a < b;
}

static int64_t divide(int64_t v, int64_t b, vxk_dtype type) {
    if (b == 0) return 0;
    if (type == VXK_U64) return (int64_t)((uint64_t)v / (uint64_t)b);
    return b == -1 ? (int64_t)(0 - (uint64_t)v) : v / b;
}

static int64_t whole_step(const vxk_step *step, int64_t v, int64_t b, vxk_dtype type) {
    switch (step->kind) {
    case VXK_STEP_ADD: return (int64_t)((uint64_t)v + (uint64_t)b);
    case VXK_STEP_SUB: return (int64_t)((uint64_t)v - (uint64_t)b);
    case VXK_STEP_MUL: return (int64_t)((uint64_t)v * (uint64_t)b);
    case VXK_STEP_DIV: return divide(v, b, type);
    case VXK_STEP_MIN: return is_less(b, v, type) ? b : v;
    case VXK_STEP_MAX: return is_less(v, b, type) ? b : v;
    case VXK_STEP_PRELU: return is_less(v, 0, type) ? (int64_t)((uint64_t)v * (uint64_t)b) : v;
    case VXK_STEP_RELU: return is_less(v, 0, type) ? 0 : v;
    case VXK_STEP_CLIP: {
        int64_t low = vxk_saturate(step->alpha, type), high = vxk_saturate(step->beta, type);
        if (is_less(v, low, type)) v = low;
        return is_less(high, v, type) ? high : v;
    }
    default: return v;
    }
}

static value take_step(const vxk_chain *chain, const vxk_step *step, value v, value b) {
    if (vxk_chain_is_exact(chain))
        return (value){
            .whole = whole_step(step, v.whole, b.whole, chain->arithmetic == VXK_IN_U64 ? VXK_U64 : VXK_S64)};
    double result = real_step(step, v.real, b.real);
    return (value){chain->arithmetic == VXK_IN_F32 ? (float)result : result};
}

static void read_block(const vxk_chain *chain, const vxk_tensor *x, int64_t first, int count, value *values) {
    int64_t at[BLOCK];
    locate(x, first, count, at);
    const char *memory = vxk_view_memory(x);
    vxk_dtype dtype = x->dtype;
    if (chain->arithmetic == VXK_IN_F32)
        for (int i = 0; i < count; i++) values[i].real = read_float(memory, dtype, at[i]);
    else if (chain->arithmetic == VXK_IN_F64)
        for (int i = 0; i < count; i++) values[i].real = vxk_read_element(memory, dtype, at[i]);
    else
        for (int i = 0; i < count; i++) values[i].whole = vxk_read_integer(memory, dtype, at[i]);
}

static void write_block(const vxk_chain *chain, const vxk_tensor *y, int64_t first, int count,
                        const value *values) {
    int64_t at[BLOCK];
    locate(y, first, count, at);
    char *memory = vxk_view_memory(y);
    vxk_dtype dtype = y->dtype;
    if (vxk_chain_is_exact(chain))
        for (int i = 0; i < count; i++) vxk_write_integer(memory, dtype, at[i], values[i].whole);
    else
        for (int i = 0; i < count; i++) vxk_write_element(memory, dtype, at[i], values[i].real);
}

static void step_block(const vxk_chain *chain, const vxk_step *step, int count, value *values,
                       const value *operands) {
    value constant = {step->alpha};
    if (vxk_chain_is_exact(chain)) constant.whole = vxk_saturate(step->alpha, VXK_S64);
    bool reversed = step->reversed && vxk_step_is_binary(step);
    for (int i = 0; i < count; i++) {
        value b = vxk_step_takes_input(step) ? operands[i] : constant;
        values[i] = take_step(chain, step, reversed ? b : values[i], reversed ? values[i] : b);
    }
}

void vxk_chain_reference(const vxk_chain *chain, const vxk_tensor *xs, const vxk_tensor *y) {
    const vxk_step *steps = chain->params->steps;
    for (int64_t first = 0, total = vxk_element_count(y); first < total; first += BLOCK) {
        int count = (int)vxk_min(total - first, BLOCK);
        value values[BLOCK], operands[BLOCK];
        const vxk_tensor *x = xs;
        read_block(chain, x++, first, count, values);
        for (const vxk_step *step = steps; step < steps + chain->params->step_count; step++) {
            if (vxk_step_takes_input(step)) read_block(chain, x++, first, count, operands);
            step_block(chain, step, count, values, operands);
        }
        write_block(chain, y, first, count, values);
    }
}
