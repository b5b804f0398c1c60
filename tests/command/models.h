// Small models in the notation of support/onnx_builder.h, and runs of them.
#ifndef TESTS_COMMAND_MODELS_H
#define TESTS_COMMAND_MODELS_H

#include "files.h"
#include "support/onnx_builder.h"
#include <voxkern/segment.h>

#define ANY_SIZE "input x f32[n=1,1,d=4,h=4,w=4];"
#define ANY_OUTPUT "output y f32[n=1,c=1,a=4,b=4,e=4];"
#define CONVOLVE "const k f32[3,1,3,3,3]; c = Conv x k pads=[1,1,1,1,1,1];"

#define IDENTITY ANY_SIZE "y = Identity x;" ANY_OUTPUT
#define LOCAL ANY_SIZE CONVOLVE "y = Tanh c;" ANY_OUTPUT
#define FIXED "input x f32[1,1,8,9,10];" CONVOLVE "y = Tanh c; output y f32[1,3,8,9,10];"
// Its outputs depend on the whole window.
#define NORMALIZED ANY_SIZE CONVOLVE "y = InstanceNormalization c f32[3]{1,2,1} f32[3]{0,0,0};" ANY_OUTPUT
// Local, and for multiples of 2x4x4.
#define UNET                                                                                                 \
    ANY_SIZE CONVOLVE                                                                                        \
        "p = MaxPool c kernel_shape=[2,4,4] strides=[2,4,4]; const m f32[3,3,3,3,3];"                        \
        "q = Conv p m pads=[1,1,1,1,1,1]; const u f32[3,3,2,4,4]; r = ConvTranspose q u strides=[2,4,4];"    \
        "y = Add r c;" ANY_OUTPUT
#define CLASSIFIER                                                                                           \
    ANY_SIZE "g = GlobalAveragePool x; f = Flatten g; y = Gemm f f32[1,7]{0} f32[7]{0,3,1,5,2,4,-1};"        \
             "output y f32[n=1,7];"

vxk_model *model_of(vxk_device *device, const char *text);

// Values from -1 to 1, or any bits. Arrays are the caller's to free.
vxk_array random_array(vxk_tensor like);

// The model's first output for a tensor of rank 5.
vxk_array run_model(vxk_model *model, const vxk_tensor *x);

// Sets `latest`, whose pointers are not valid.
vxk_status try_segment(vxk_model *model, vxk_segment_params params, const vxk_array *parts, size_t count,
                       vxk_array *result);
extern vxk_segment_report latest;

#define SEGMENT(model, scan, ...) segment(model, scan, (vxk_segment_params){__VA_ARGS__})
vxk_array segment(vxk_model *model, const vxk_array *scan, vxk_segment_params params);

// Frees `actual`.
void assert_result(vxk_array actual, const vxk_tensor *expected);

// Of each voxel of rank-5 scores, without the channel axis.
vxk_array best_classes(const vxk_tensor *scores);

#endif
