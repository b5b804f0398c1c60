// Reading and writing .npy and NIfTI files. This is the library voxkern_io; link it beside voxkern.
#ifndef VOXKERN_IO_H
#define VOXKERN_IO_H

#include <voxkern/operator.h>

// Where a NIfTI volume lies. Its first three axes (i, j, k) are a tensor's last three, in reverse: width,
// height, depth.
typedef struct vxk_geometry {
    int nifti_version; // 1 or 2; 0 for an array that has no geometry
    // Both take (i, j, k, 1) to (x, y, z). With a code of 0, qform holds only the size of a voxel.
    int qform_code, sform_code;
    double qform[3][4], sform[3][4];
    int space_unit, time_unit; // NIfTI's codes
    double time_step, time_offset;
} vxk_geometry;

// A dense tensor that owns its host memory.
typedef struct vxk_array {
    vxk_tensor tensor;
    vxk_geometry geometry;
} vxk_array;

// Takes the type and shape of `like`. The contents start undefined.
VXK_API vxk_status vxk_array_create(const vxk_tensor *like, vxk_array *array);

// Safe after any failed call, and for an array of zeros.
VXK_API void vxk_array_free(vxk_array *array);

// Reads .npy, NIfTI-1 or NIfTI-2, compressed or not, by the file's contents, or either half of a .hdr and
// .img pair. NIfTI's axes come in reverse, and its slope and intercept are applied, which gives f32 (f64
// stays f64).
VXK_API vxk_status vxk_array_read(const char *path, vxk_array *array);

// Replaces the elements by the nearest f32 or f16 values.
VXK_API vxk_status vxk_array_convert(vxk_array *array, vxk_dtype dtype);

// A rank-5 view of a NIfTI volume, whose fourth axis is the channels. If it has more than one entry along
// both its fourth and its fifth, the fifth is the batch.
VXK_API vxk_status vxk_array_view_volume(const vxk_array *array, vxk_layout layout, vxk_tensor *volume);

// The reverse: a view of a rank-5 tensor in NIfTI's order, without a batch or channel axis of 1.
VXK_API vxk_status vxk_volume_view_nifti(const vxk_tensor *volume, vxk_layout layout, vxk_tensor *view);

// Moves `geometry` from the input `x` of an operator to its output, so that each output voxel lies at the
// centre of what it was made from. An operator that adds, removes, reduces or reorders spatial axes leaves
// no geometry.
VXK_API vxk_status vxk_geometry_follow(const vxk_operator *op, const vxk_tensor *x, vxk_geometry *geometry);

typedef enum vxk_file_format { VXK_FILE_NPY = 0, VXK_FILE_NIFTI, VXK_FILE_NIFTI_GZ } vxk_file_format;

// From the ending, in any case: .npy, .nii or .nii.gz.
VXK_API vxk_status vxk_file_format_of(const char *path, vxk_file_format *format);

// The type in which the format stores `dtype`.
VXK_API vxk_dtype vxk_file_dtype(vxk_file_format format, vxk_dtype dtype);

// Writes a tensor in host memory, of any strides, in the format of the path's ending. The file appears whole
// or not at all. `geometry` may be NULL. NIfTI stores f16 as f32 and bool as u8.
VXK_API vxk_status vxk_file_write(const char *path, const vxk_tensor *tensor, const vxk_geometry *geometry);

#endif
