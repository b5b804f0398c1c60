// Packed weights come from a buffer, or with IMAGE through the texture cache.
#ifndef VXK_KERNELS_GPU_WEIGHTS_H
#define VXK_KERNELS_GPU_WEIGHTS_H

#ifdef IMAGE
#define WEIGHTS read_only image1d_buffer_t
#define READ_WEIGHTS(weights, at, ahead) read_imageui(weights, (int)(at) + (ahead))
#else
#define WEIGHTS global const uint4 *restrict
#define READ_WEIGHTS(weights, at, ahead) ((weights) + (at))[ahead]
#endif

// Adreno's waves are 64 or 128 wide. Its kernels run slower with a required work-group size.
#if !defined(WAVE)
#define WAVE_ATTRIBUTE
#else
#pragma OPENCL EXTENSION cl_qcom_reqd_sub_group_size : enable
#if WAVE == 64
#define WAVE_ATTRIBUTE __attribute__((qcom_reqd_sub_group_size("half")))
#else
#define WAVE_ATTRIBUTE __attribute__((qcom_reqd_sub_group_size("full")))
#endif
#endif

#endif
