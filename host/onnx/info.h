#ifndef VXK_ONNX_INFO_H
#define VXK_ONNX_INFO_H

#include "onnx/network.h"
#include <voxkern/model.h>

// All but the unsupported nodes. What it points to is in the network's pool.
vxk_status vxk_onnx_summarize(onnx_network *network, vxk_model_info *info);

#endif
