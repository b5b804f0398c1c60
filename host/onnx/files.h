// Reading a model's file, and the files beside it that hold its weights.
#ifndef VXK_ONNX_FILES_H
#define VXK_ONNX_FILES_H

#include "onnx.pb-c.h"
#include "onnx/pool.h"

// The most that Protocol Buffers allow.
#define ONNX_MAX_FILE_BYTES ((size_t)INT32_MAX)

// The caller frees `bytes`, after a failure too.
vxk_status vxk_onnx_read_file(const char *path, void **bytes, size_t *size);

typedef struct onnx_folder {
    const char *model_path; // NULL for a model that came from memory
    void *seen;             // the tsearch() tree of the files that were read
} onnx_folder;

// Reads the `size` bytes to which a tensor's external data refer. Each new file raises the pool's limit.
vxk_status vxk_onnx_read_external(onnx_folder *folder, onnx_pool *pool, const VxkOnnx__Tensor *tensor,
                                  size_t size, uint8_t **bytes);

void vxk_onnx_close_folder(onnx_folder *folder);

#endif
