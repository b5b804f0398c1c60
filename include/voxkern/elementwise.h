// Arithmetic, activations and conversions, element by element.
#ifndef VOXKERN_ELEMENTWISE_H
#define VOXKERN_ELEMENTWISE_H

#include <voxkern/device.h>

// What one step makes of the running value v. The first seven have a second operand b.
typedef enum vxk_step_kind {
    VXK_STEP_ADD = 0,
    VXK_STEP_SUB,
    VXK_STEP_MUL,
    VXK_STEP_DIV,
    VXK_STEP_MIN, // a NaN on either side gives NaN, as for the maximum
    VXK_STEP_MAX,
    VXK_STEP_PRELU, // v < 0 ? v * b : v
    VXK_STEP_RELU,
    VXK_STEP_LEAKY_RELU, // v < 0 ? v * alpha : v
    VXK_STEP_ELU,        // v < 0 ? (exp(v) - 1) * alpha : v
    VXK_STEP_SIGMOID,
    VXK_STEP_TANH,
    VXK_STEP_ERF,
    VXK_STEP_GELU,
    VXK_STEP_GELU_TANH, // GELU's approximation by tanh
    VXK_STEP_SWISH,     // v * sigmoid(v)
    VXK_STEP_HARD_SWISH,
    VXK_STEP_HARD_SIGMOID, // v * alpha + beta, kept within 0 to 1
    VXK_STEP_CLIP,         // min(max(v, alpha), beta)
    VXK_STEP_ROUND,        // to the nearest whole number, ties to even
} vxk_step_kind;

typedef struct vxk_step {
    vxk_step_kind kind;
    float alpha, beta;
    bool constant; // b is `alpha`, not the next input
    bool reversed; // v and b change places
} vxk_step;

#define VXK_MAX_STEPS 12
#define VXK_MAX_ELEMENTWISE_INPUTS 8

// The value starts as the first input and goes through the steps, in one pass over memory.
typedef struct vxk_elementwise_params {
    int step_count; // 0 only converts
    vxk_step steps[VXK_MAX_STEPS];
    bool converts; // the output's type is `dtype`, not the first input's
    vxk_dtype dtype;
} vxk_elementwise_params;

// One, and one more for each step whose operand is not a constant.
VXK_API size_t vxk_elementwise_input_count(const vxk_elementwise_params *params);

// The inputs may differ in type, and broadcast as in NumPy. `y` may be the very same view as an input.
//
// If the tensors are all integers or bool, and the steps keep whole numbers whole, they are exact in 64 bits
// and the output wraps as in C. Division cuts towards zero, and by 0 gives 0. Otherwise each step rounds to
// f32, and an integer output is cut towards zero and saturates, with 0 for NaN. Anything but 0 is true.
// Only the reference device has steps in f64: others take f64 inputs as f32, and refuse steps into an f64
// output. Without steps, every conversion is exact or rounds once, on every device.
VXK_API vxk_status vxk_elementwise_output(const vxk_elementwise_params *params, const vxk_tensor *xs,
                                          size_t count, vxk_tensor *y);
VXK_API vxk_status vxk_elementwise(vxk_device *device, const vxk_elementwise_params *params,
                                   const vxk_tensor *xs, size_t count, const vxk_tensor *y);

// The steps that quantize and dequantize. Their inputs are in the order of the formula:
//
//   quantize:    round(x / scale) + zero, saturated to `dtype`
//   dequantize:  (x - zero) * scale, as `dtype`
VXK_API vxk_elementwise_params vxk_quantize_steps(vxk_dtype dtype);
VXK_API vxk_elementwise_params vxk_dequantize_steps(vxk_dtype dtype);

#endif
