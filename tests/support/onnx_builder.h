// Writes ONNX files from a short notation. Statements end with a semicolon, and spaces part their words:
//
//     opset 13; producer pytorch;          the defaults are 20 and none
//     input x f32[1,2,n=3];                an axis "n" that is dynamic, and 3 in the sample
//     const w f32[2]{1,-1} typed;          not as raw bytes. Or: location=w.bin offset=0 length=8, or:
//     bytes=4 y,z = Split x {1,1} axis=1;          outputs, operator, inputs, attributes t = com.microsoft:Op
//     x - f32[]{2};   a domain, an input left out, an initializer in place output y f32[1,1,3]{0..}; the
//     tensor is optional, and is what a test expects
//
// Values repeat until the tensor is full, {5..} counts up, and without values they follow from the tensor's
// name. {1,1} alone is a list of s64. An attribute is 1, 0.5, [1,2], [1.,2.], a tensor, or else a string. A
// type may be ONNX's number: 16[2].
#ifndef TESTS_SUPPORT_ONNX_BUILDER_H
#define TESTS_SUPPORT_ONNX_BUILDER_H

#include <voxkern/voxkern.h>

enum { MAX_PORTS = 8 };

typedef struct onnx_bytes {
    uint8_t *data;
    size_t size;
} onnx_bytes;

// Inputs and outputs have no `data` if they are large, or have no type of ours.
typedef struct built_onnx {
    onnx_bytes file;
    size_t input_count, output_count;
    vxk_tensor inputs[MAX_PORTS], outputs[MAX_PORTS];
} built_onnx;

built_onnx build_onnx(const char *text);
void free_onnx(built_onnx *built);

// Builds and writes the file.
void write_onnx(const char *path, const char *text);

#endif
