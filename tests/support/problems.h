// A small problem for each operator, and for each kind of convolution.
#ifndef TESTS_SUPPORT_PROBLEMS_H
#define TESTS_SUPPORT_PROBLEMS_H

static const char *const small_problems[] = {
    "conv3d:f32,in=3x4x7,cin=8,cout=16,kernel=3,pad=1,activation=leaky_relu:0.5",
    "conv3d:u8,in=2x3x4,cin=4,cout=4,groups=4,kernel=2x1x3,stride=1x2x1,layout=NCDHW",
    "conv3d:f16,in=2x2x3,cin=3,cout=2,kernel=3,stride=2,transposed=1,output_pad=1",
    "conv3d:f32,in=2x2x3,cin=2,cout=3,kernel=3,pad=same,upsampling=2",
    "upsample3d:u8,shape=1x2x3x4x5,factors=2x1x3",
    "tile:f16,shape=3x5,repeats=2x1x4",
    "stack:f32,shape=2x3,count=12,axis=-1",
    "unstack:s8,shape=4x3x5,axis=1",
    "concat:f32,shape=2x3x4,count=3,axis=1",
    "pad:f32,shape=3x4x5,before=1x0x2,after=0x-1x1,mode=reflect",
    "transpose:f32,shape=2x3x4,axes=2x0x1",
    "slice:f32,shape=6x7,ranges=1:5:2x::-1",
    "expand:f32,shape=3x1,size=2x3x4",
    "pool3d:f32,shape=1x4x5x6x3,mode=average,kernel=3,stride=2,pad=1,ceil_mode=1",
    "resize3d:f32,shape=1x2x3x4x5,mode=trilinear,size=3x5x6,coordinates=align_corners",
    "norm:f32,shape=2x3x4x5x6,groups=2",
    "batch_norm:f16,shape=2x3x4x5,layout=NCDHW",
    "mean:f32,shape=3x4x5,axes=0x2,keepdims=1",
    "argmax:f32,shape=3x9,axis=1,to=u8",
    "softmax:f32,shape=3x9x2,axis=1",
    "matmul:f32,shape=2x3x5,other=4x5,addend=4,transpose_b=1",
    "elementwise:f32,shape=4x9,other=9,steps=mul+clip:-0.5:0.5+tanh",
    "quantize:f32,shape=5x7,other=5x1,to=s8",
};

#endif
