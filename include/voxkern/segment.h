// From a scan to a network's result on the scan's own grid. This is part of the library voxkern_io.
//
// The steps are: normalize, turn, fit, run the model (whole, in windows or in tiles), take the argmax, and
// undo the fitting and the turning. Triples are in the order of the model's depth, height and width.
// Messages spell the options as the command does.
#ifndef VOXKERN_SEGMENT_H
#define VOXKERN_SEGMENT_H

#include <voxkern/io.h>
#include <voxkern/model.h>

// Of each channel, over the scan's own finite voxels. Other voxels, and a constant channel, become 0.
typedef enum vxk_normalization {
    VXK_NORMALIZE_NONE = 0,
    VXK_NORMALIZE_MINMAX, // (x - min) / (max - min)
    VXK_NORMALIZE_ZSCORE, // (x - mean) / standard deviation
} vxk_normalization;

#define VXK_NO_OVERLAP (-1.0)

typedef struct vxk_segment_params {
    // Where NIfTI's i, j and k shall point, as nibabel's axis codes: "LIA", "RAS". Default as they are.
    const char *orientation;
    // The model's depth, height and width are i, j, k, as in nibabel and MONAI. Default k, j, i, as in the
    // file's memory and in SimpleITK. It has no effect on an array without geometry.
    bool nibabel_order;
    vxk_normalization normalization;
    bool fits;   // centres the scan among zeros, in a size that the model takes
    bool argmax; // gives each voxel's best class, as u8, or as u16 for over 256 classes
    // Sliding windows, blended as by MONAI's sliding_window_inference(mode="gaussian"). Default none.
    int64_t window[3];
    double overlap;          // of windows, as a share below 1, or VXK_NO_OVERLAP. Default 0.25
    const char *output_name; // which of the model's outputs to take. Default the first
    // Bytes for the scan, the result, the model and all that lies between. To stay within them a network of
    // local operators runs in tiles. Default the limit that the model was loaded with.
    uint64_t memory_limit;
    uint64_t memory_in_use; // by the rest of the process, if that shall count against the limit too
    bool profiles;          // times each layer, for the report
    vxk_progress_callback progress;
    void *user;
} vxk_segment_params;

// How a segmenter takes the model's volumes: with the channels last only where the declared shape of the
// first input leaves little doubt.
VXK_API vxk_layout vxk_layout_of_model(const vxk_model_info *info);

// Keeps its plan from one scan to the next. One thread at a time may use it, and the model must outlive it.
typedef struct vxk_segmenter vxk_segmenter;

VXK_API vxk_status vxk_segmenter_create(vxk_model *model, const vxk_segment_params *params,
                                        vxk_segmenter **segmenter);
VXK_API void vxk_segmenter_destroy(vxk_segmenter *segmenter);

// Runs one scan, whose channels are those of all `parts` in turn. A part is in host memory, of any type and
// any strides, and need not own that memory. With a geometry it has NIfTI's axes in reverse, as
// vxk_array_read() gives them. Without one it is [[batch,] channels,] depth, height, width.
//
// `result` comes in the same form, with its geometry, and is the caller's to free. A classifier gives its
// scores. A model whose inputs are not volumes takes one part for each, as it is.
VXK_API vxk_status vxk_segmenter_run(vxk_segmenter *segmenter, const vxk_array *parts, size_t count,
                                     vxk_array *result);

typedef struct vxk_segment_files {
    const char *const *inputs; // the parts of one scan
    size_t input_count;
    const char *output;  // .npy, .nii or .nii.gz; may be NULL
    const char *preview; // .png; may be NULL
} vxk_segment_files;

// Reads, runs and writes. It checks first that the outputs can be written, and that none is an input.
// `result` may be NULL.
VXK_API vxk_status vxk_segmenter_run_files(vxk_segmenter *segmenter, const vxk_segment_files *files,
                                           vxk_array *result);

typedef struct vxk_segment_report {
    char axes[128];              // in words: how the scan lay, and where the model's axes pointed
    bool is_volume;              // the result is one, unlike a classifier's
    int64_t size[3];             // of the volume that the model saw, after fitting
    int64_t piece[3];            // of a window or a tile; else the same
    size_t pass_count;           // how often the model ran
    uint64_t memory;             // the planned peak, in bytes
    uint64_t nonfinite_count;    // voxels of the scan that are NaN or infinite
    const vxk_plan_info *plan;   // of one pass
    const double *layer_seconds; // for each of its layers, over all passes; NULL unless `profiles` is set
} vxk_segment_report;

// On the latest run that succeeded, and valid until the next starts.
VXK_API const vxk_segment_report *vxk_segmenter_get_report(const vxk_segmenter *segmenter);

// Writes a PNG of three orthogonal slices of a scan's first channel, with `labels` in colour over them. Both
// are as vxk_segmenter_run() takes and gives them. Of scores for several classes it draws the best.
VXK_API vxk_status vxk_preview_write(const char *path, const vxk_array *scan, const vxk_array *labels);

#endif
