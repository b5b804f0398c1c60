// The bytes of a file, compressed or not. Messages leave the file's name to the caller.
#ifndef VXK_IO_STREAM_H
#define VXK_IO_STREAM_H

#include <voxkern/io.h>
#include <zlib.h>

typedef struct vxk_input {
    const char *path;
    gzFile file;
    uint64_t most; // bytes that it can hold
} vxk_input;

vxk_status vxk_input_open(const char *path, vxk_input *input);
void vxk_input_close(vxk_input *input);

// `what` is what messages call the bytes: "header".
vxk_status vxk_input_read(vxk_input *input, void *data, size_t size, const char *what);
vxk_status vxk_input_skip_to(vxk_input *input, int64_t position);

// Creates `array` with the type and shape of `like`, fills it, and checks a compressed file's checksum.
vxk_status vxk_input_read_array(vxk_input *input, const vxk_tensor *like, bool swaps_bytes, vxk_array *array);

typedef struct vxk_bytes {
    const void *data;
    size_t size;
} vxk_bytes;

// Finds early what would keep vxk_output_write() from writing there. Creates nothing.
vxk_status vxk_output_check(const char *path);

// Writes a temporary file and renames it.
vxk_status vxk_output_write(const char *path, bool compresses, vxk_bytes header, vxk_bytes body);

#endif
