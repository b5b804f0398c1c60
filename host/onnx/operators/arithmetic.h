#ifndef VXK_ONNX_OPERATORS_ARITHMETIC_H
#define VXK_ONNX_OPERATORS_ARITHMETIC_H

#include "onnx/importer.h"

// Before opset 7, attributes say at which axis of the first input the second begins.
void vxk_onnx_read_broadcast(onnx_attributes *a, onnx_settings *s);
vxk_value vxk_onnx_second_operand(onnx_importer *im, const onnx_settings *s);

// Replaces the bounds that the node has as inputs. Returns false if one is not a constant float.
bool vxk_onnx_clip_bounds(onnx_importer *im, const onnx_node *clip, float *low, float *high);

#endif
