// Why a model cannot run: all reasons that show without knowing its input shapes.
#ifndef VXK_ONNX_REFUSALS_H
#define VXK_ONNX_REFUSALS_H

#include "onnx/network.h"

typedef struct onnx_refusal {
    const char *subject; // an operator, "input" or "output"
    const char *name, *reason;
} onnx_refusal;

typedef struct onnx_refusals {
    size_t count;
    onnx_refusal *list;
    const char **sentences; // one for each entry
} onnx_refusals;

vxk_status vxk_onnx_find_refusals(onnx_network *network, onnx_refusals *refusals);

// Adds one that showed later. There is room for one.
vxk_status vxk_onnx_refuse_node(onnx_network *network, onnx_refusals *refusals, const onnx_node *node,
                                const char *reason);

// VXK_OK if there are none, else VXK_ERROR_UNSUPPORTED with a message that groups like nodes.
vxk_status vxk_onnx_report_refusals(const onnx_refusals *refusals);

#endif
