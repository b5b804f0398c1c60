#ifndef VXK_ONNX_IMPORT_H
#define VXK_ONNX_IMPORT_H

#include "onnx/network.h"

// Adds a network without refusals to a graph. `blamed` gets the node at which it failed, else NULL.
vxk_status vxk_onnx_import(const onnx_network *network, vxk_graph *graph, const vxk_value *inputs,
                           vxk_value *outputs, const onnx_node **blamed);

#endif
