// Quantized tensors, and the convolutions that run on them without going through floats.
#ifndef VXK_ONNX_OPERATORS_QUANTIZED_H
#define VXK_ONNX_OPERATORS_QUANTIZED_H

#include "onnx/importer.h"

// real = scale * (stored - zero), with one scale or one for each index along `axis`.
typedef struct onnx_quantized {
    vxk_value stored, scale, zero; // `zero` may be ONNX_NONE
    int axis;
    vxk_dtype dtype; // of what is stored
} onnx_quantized;

// Three inputs in a row. A result has only the last two, and `dtype` counts if it has no zero point.
onnx_quantized vxk_onnx_quantized_input(onnx_importer *im, const onnx_node *node, size_t first, int axis);
onnx_quantized vxk_onnx_quantized_result(onnx_importer *im, const onnx_node *node, size_t first, int axis,
                                         vxk_dtype dtype);

vxk_value vxk_onnx_dequantize(onnx_importer *im, onnx_quantized x);
vxk_value vxk_onnx_quantize(onnx_importer *im, vxk_value x, onnx_quantized y);

// From integers in units of the product of both scales.
vxk_value vxk_onnx_dequantize_bias(onnx_importer *im, vxk_value bias, onnx_quantized x,
                                   onnx_quantized weights);

// Defers the Conv before a QuantizeLinear, the activation between them and the dequantizing of its weights,
// if nothing else needs their floats.
void vxk_onnx_defer_quantized_convs(onnx_network *network);

enum { ONNX_MAX_DEFERRED = 3 };

// The nodes that were deferred to this one, in their order. Returns their count.
int vxk_onnx_deferred_to(const onnx_node *node, const onnx_node *deferred[ONNX_MAX_DEFERRED]);

// Adds the deferred nodes and their QuantizeLinear as one. Gives ONNX_NONE, without failing, if the 8-bit
// convolution cannot do what they say.
vxk_value vxk_onnx_add_quantized_conv(onnx_importer *im, const onnx_node *quantize);

vxk_value vxk_onnx_add_qlinear_conv(onnx_importer *im, const onnx_settings *s);

#endif
