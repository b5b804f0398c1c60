#ifndef VXK_ONNX_OPERATORS_CONVOLUTIONS_H
#define VXK_ONNX_OPERATORS_CONVOLUTIONS_H

#include "onnx/importer.h"

void vxk_onnx_read_conv(onnx_attributes *a, onnx_settings *s);

// Takes the window from the settings, and the rest from their operator. `bias` may be ONNX_NONE.
vxk_value vxk_onnx_convolve(onnx_importer *im, const onnx_settings *s, vxk_value x, vxk_value weights,
                            vxk_value bias);

#endif
