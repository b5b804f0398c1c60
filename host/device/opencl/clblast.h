// CLBlast's f32 matrix product. The library is opened at run time, and VOXKERN_CLBLAST_LIBRARY names another.
#ifndef VXK_DEVICE_OPENCL_CLBLAST_H
#define VXK_DEVICE_OPENCL_CLBLAST_H

#include "device/device.h"

// Row-major unless `transposed`. All in elements.
typedef struct vxk_matrix {
    const vxk_buffer *buffer;
    int64_t offset, pitch;
    int64_t stride; // to the next matrix of a batch
    bool transposed;
} vxk_matrix;

// c = a * b, with `a` of `rows` by `depth`.
typedef struct vxk_matrix_product {
    int64_t batch, rows, columns, depth;
    vxk_matrix a, b, c;
} vxk_matrix_product;

// NULL, or why CLBlast cannot be had.
const char *vxk_clblast_missing(void);

// The most scratch memory that one product of these sizes takes, whatever its offsets and pitches.
int64_t vxk_clblast_scratch_floats(int64_t rows, int64_t columns, int64_t depth);

// Estimates. CLBlast keeps no programs on disk, so each process compiles them.
double vxk_clblast_seconds(const vxk_device *device, int64_t batch, int64_t rows, int64_t columns,
                           int64_t depth);
#define VXK_CLBLAST_BUILD_SECONDS 2.0

// Has CLBlast compile its single or its batched product, and checks a small one. Fails with VXK_ERROR_BUILD.
vxk_status vxk_clblast_build(vxk_device *device, bool batched);

// A single product has its scratch memory at the start of the device's workspace. For a batch CLBlast
// allocates its own.
vxk_status vxk_clblast_multiply(vxk_device *device, const vxk_matrix_product *product);

// CLBlast's cached programs keep their contexts alive, and it can only drop all of them at once.
void vxk_clblast_release_programs(void);

#endif
