#include "onnx/operator.h"

#include "base/numbers.h"

const onnx_operator *vxk_onnx_operator_named(const char *name) {
    const onnx_operator *const tables[] = {
        vxk_onnx_convolutions, vxk_onnx_arithmetic, vxk_onnx_views,
        vxk_onnx_generators,   vxk_onnx_reductions, vxk_onnx_copies,
        vxk_onnx_resizes,      vxk_onnx_quantizers, vxk_onnx_folds,
    };
    for (size_t i = 0; i < VXK_COUNT(tables); i++)
        for (const onnx_operator *kind = tables[i]; kind->name; kind++)
            if (!strcmp(kind->name, name)) return kind;
    return NULL;
}

const onnx_operator *vxk_onnx_find_operator(const VxkOnnx__Node *proto) {
    const onnx_operator *kind = vxk_onnx_operator_named(proto->op_type);
    if (!kind) return NULL;
    // ONNX Runtime's quantizer puts 16-bit pairs into its own domain.
    bool in_both = !strcmp(kind->name, "QuantizeLinear") || !strcmp(kind->name, "DequantizeLinear");
    if (!strcmp(proto->domain, "com.microsoft")) return in_both || kind->flags & ONNX_MICROSOFT ? kind : NULL;
    return vxk_onnx_is_default_domain(proto->domain) && !(kind->flags & ONNX_MICROSOFT) ? kind : NULL;
}

onnx_attributes vxk_onnx_read_settings(const onnx_network *network, const onnx_node *node,
                                       onnx_settings *settings) {
    onnx_attributes attributes = {.node = node->proto, .opset = network->opset};
    *settings = (onnx_settings){0};
    if (node->kind->read) node->kind->read(&attributes, settings);
    vxk_onnx_refuse_others(&attributes);
    return attributes;
}
