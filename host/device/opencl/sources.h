// The files of kernels/, as text. cmake/EmbedKernels.cmake writes the table.
#ifndef VXK_DEVICE_OPENCL_SOURCES_H
#define VXK_DEVICE_OPENCL_SOURCES_H

#include <stddef.h>
#include <voxkern/status.h>

typedef struct vxk_source {
    const char *path; // below kernels/
    const char *text;
} vxk_source;

extern const vxk_source vxk_sources[];
extern const size_t vxk_source_count;

// The file with every #include "path" replaced by that file. The caller frees `text`.
vxk_status vxk_source_expand(const char *path, char **text);

#endif
