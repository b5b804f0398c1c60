// The file formats. A reader starts after the file's first bytes, which told its format. A writer takes a
// dense tensor.
#ifndef VXK_IO_FORMATS_H
#define VXK_IO_FORMATS_H

#include "io/stream.h"
#include <limits.h>

enum { VXK_MAGIC_SIZE = 6 };

bool vxk_npy_matches(const char magic[VXK_MAGIC_SIZE]);
vxk_status vxk_npy_read(vxk_input *input, vxk_array *array);
vxk_status vxk_npy_write(const char *path, const vxk_tensor *tensor, vxk_bytes elements);

bool vxk_nifti_matches(const char magic[VXK_MAGIC_SIZE]);
vxk_status vxk_nifti_read(vxk_input *input, const char magic[VXK_MAGIC_SIZE], vxk_array *array);
vxk_status vxk_nifti_write(const char *path, bool compresses, const vxk_tensor *tensor, vxk_bytes elements,
                           const vxk_geometry *geometry);

// If `path` is one half of a .hdr and .img pair, finds the half with the ending `wanted`, compressed or not.
bool vxk_nifti_find_half(const char *path, const char *wanted, char found[PATH_MAX]);

#endif
