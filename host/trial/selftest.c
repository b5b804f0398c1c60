#include "base/numbers.h"
#include "device/device.h"
#include "tensor/element.h"
#include "trial/fusions.h"
#include <stdio.h>

static const char *const conv3d_types[] = {"f32", "f16", "u8", "s8", "u8s8"};

// One of each kind that has kernels of its own. Extents and channel counts leave remainders in any tile.
static const char *const convolutions[] = {
    "conv3d:f32,in=9x10x13,cin=35,cout=37,kernel=3,pad=1,activation=relu",
    "conv3d:f32,in=8x9x11,cin=16,cout=32,kernel=3,pad=2,dilation=2,layout=NCDHW",
    "conv3d:f32,n=2,in=6x9x21,cin=3,cout=5,kernel=3,pad=same,activation=leaky_relu:0.1",
    "conv3d:f32,in=5x9x19,cin=1,cout=18,kernel=3x5x5,stride=1x2x2,pad=same,layout=NCDHW",
    "conv3d:f32,in=7x8x9,cin=12,cout=22,groups=2,kernel=2x3x1,stride=2x1x2,pad=1x0x1,rounding=nearest_even",
    "conv3d:f32,in=5x7x10,cin=19,cout=19,groups=19,kernel=3,pad=1,activation=clamp:-0.25:0.5",
    "conv3d:f32,in=5x6x7,cin=24,cout=41,kernel=1",
    "conv3d:f32,in=2x3x3,cin=136,cout=72,kernel=3,pad=1",
};

static const char *const float_types[] = {"f32", "f16"};

static const char *const float_problems[] = {
    "conv3d:f32,in=3x5x7,cin=35,cout=19,kernel=2,stride=2,transposed=1",
    "conv3d:f32,in=3x4x9,cin=18,cout=3,kernel=3,stride=2,pad=1,transposed=1,output_pad=0x1x1,layout=NCDHW",
    "conv3d:f32,in=3x5x6,cin=17,cout=20,kernel=3,pad=1,upsampling=2,activation=relu",
    "pool3d:f32,shape=2x5x6x9x35,mode=average,kernel=3,stride=2,pad=1",
    "pool3d:f32,shape=1x3x5x6x67,mode=average,kernel=2x1x3,ceil_mode=1,layout=NCDHW",
    "pool3d:f32,shape=2x5x6x9x35,mode=average,global=1",
    "pool3d:f32,shape=2x3x5x6x37,global=1,layout=NCDHW",
    "resize3d:f32,shape=2x3x5x7x35,mode=trilinear,scale=2",
    "resize3d:f32,shape=1x3x4x5x23,mode=trilinear,size=3x8x37,coordinates=align_corners,layout=NCDHW",
    "norm:f32,shape=2x5x7x33x35",
    "norm:f32,shape=2x6x9x21x37,groups=2,layout=NCDHW",
    "norm:f32,shape=1x9x21x37x3",
    "batch_norm:f32,shape=2x3x5x7x35",
    "batch_norm:f32,shape=2x3x5x7x35,layout=NCDHW",
    "mean:f32,shape=3x131x35,axes=1",
    "mean:f32,shape=3x5x1031,axes=-1",
    "mean:f32,shape=131x1031",
    "argmax:f32,shape=3x19x131,axis=1",
    "argmax:f32,shape=37x1031,axis=1,last=1",
    "argmax:f32,shape=1031x3,axis=1,to=u8",
    "softmax:f32,shape=3x19x131,axis=1",
    "softmax:f32,shape=37x1031,axis=1",
    "softmax:f32,shape=1031x3,axis=1",
    "matmul:f32,shape=2x37x67,other=67x131",
    "matmul:f32,shape=1x515,other=101x515,addend=101,transpose_b=1",
    "matmul:f32,shape=67x35,other=37x67,addend=35x1,transpose_a=1,transpose_b=1,alpha=0.5,beta=2",
    "elementwise:f32,shape=3x1031,steps=add+mul+sub+div+rsub:3+max+min:2+prelu",
    "elementwise:f32,shape=3x35x67,other=35x1,steps=mul+leaky_relu:0.1+elu+clip:-0.25:5",
    "elementwise:f32,shape=1031x3,other=3,steps=sub+gelu+sub:1+tanh+erf",
    "elementwise:f32,shape=1031,steps=swish+sub:1+gelu_tanh+hard_swish",
    "elementwise:f32,shape=1031,steps=hard_sigmoid+mul:8+sub:4+sigmoid",
    "quantize:f32,shape=5x1031",
    "quantize:f32,shape=5x1031,other=5x1,to=s8",
    "cast:f32,shape=1031,to=s32",
    "relu:f32,shape=1031,to=f16",
};

static const char *const ordered_types[] = {"f32", "f16", "u8", "s8"};

static const char *const ordered_problems[] = {
    "pool3d:f32,shape=2x5x6x9x35,kernel=3,stride=2,pad=1",
    "pool3d:f32,shape=1x3x4x6x67,kernel=2,layout=NCDHW",
    "resize3d:f32,shape=1x3x5x7x35,size=4x3x16",
    "resize3d:f32,shape=1x3x4x5x23,scale=1x2x1.5,layout=NCDHW",
};

static const char *const integer_types[] = {"u8", "s8", "s32", "s64"};

static const char *const integer_problems[] = {
    "elementwise:u8,shape=3x1031,other=1031,steps=max+mul+div+sub",
    "dequantize:u8,shape=5x1031",
    "cast:u8,shape=1031,to=f16",
};

static const char *const copy_types[] = {"u8", "f16", "f32", "f64"};

static const char *const copies[] = {
    "upsample3d:f32,shape=2x3x5x37x1,factors=2",
    "upsample3d:f32,shape=1x3x5x7x35,factors=1x3x2",
    "upsample3d:f32,shape=1x2x3x5x67,factors=2x1x3,layout=NCDHW",
    "tile:f32,shape=5x7x67,repeats=2x1x3",
    "tile:f32,shape=35x3,repeats=2x3x23",
    "stack:f32,shape=7x131,count=3,axis=-1",
    "stack:f32,shape=5x67,count=37,axis=-1",
    "stack:f32,shape=7x131,count=5,axis=1",
    "unstack:f32,shape=7x131x3,axis=2",
    "unstack:f32,shape=5x67x37,axis=2",
    "unstack:f32,shape=4x7x131,axis=0",
    "concat:f32,shape=7x5x35,count=3,axis=2",
    "pad:f32,shape=5x7x67,before=1x0x3,after=0x-2x4,value=7",
    "pad:f32,shape=5x7x67,before=1x2x3,after=2x1x4,mode=reflect",
    "pad:f32,shape=5x7x35,before=2x1,after=1x3,mode=edge",
    "transpose:f32,shape=3x37x67,axes=0x2x1",
    "slice:f32,shape=5x7x131,ranges=1:x::2x::-1",
    "expand:f32,shape=7x1,size=3x7x67",
};

// Large enough for a CPU to write them past its caches.
static const char *const large_copies[] = {
    "tile:f64,shape=131x4099,repeats=2x3",
    "stack:f64,shape=1001x1021,count=3,axis=-1",
};

#define LIST(array)                                                                                          \
    { array, VXK_COUNT(array) }

typedef struct list {
    const char *const *items;
    size_t count;
} list;

static const char *const own_type[] = {NULL};

// Each problem runs in each type.
static const struct {
    list types, problems;
} groups[] = {
    {LIST(conv3d_types), LIST(convolutions)},
    {LIST(float_types), LIST(float_problems)},
    {LIST(ordered_types), LIST(ordered_problems)},
    {LIST(integer_types), LIST(integer_problems)},
    {LIST(copy_types), LIST(copies)},
    {LIST(own_type), LIST(large_copies)},
};

typedef struct selftest {
    vxk_device *device;
    vxk_selftest_params params;
    int cases, failures;
    vxk_tensors fused; // the reference's result for the present trial
} selftest;

static void run_fused_case(selftest *s, vxk_trial *trial, const char *algorithm) {
    char problem[sizeof trial->info.problem + sizeof VXK_FUSIONS_TEXT + 4];
    snprintf(problem, sizeof problem, "%s in %s", trial->info.problem, VXK_FUSIONS_TEXT);
    vxk_case outcome = {.problem = problem};
    snprintf(outcome.result.algorithm, sizeof outcome.result.algorithm, "%s", algorithm);
    outcome.status = vxk_check_fusions(trial, algorithm, &s->fused, &outcome.result.difference);
    // A plan does not take an algorithm that declines its fusions.
    if (outcome.status == VXK_ERROR_UNSUPPORTED) return;
    vxk_report_case(outcome, s->params.report, s->params.user);
    s->cases++;
    s->failures += outcome.status != VXK_OK;
}

// Returns whether the device ran the case.
static bool run_case(selftest *s, vxk_trial *trial, const char *algorithm) {
    vxk_trial_run_params params = {.algorithm = algorithm, .verify = true};
    vxk_status status = vxk_trial_run_case(trial, &params, s->params.report, s->params.user).status;
    if (algorithm && status == VXK_ERROR_UNSUPPORTED) return false;
    s->cases++;
    s->failures += status != VXK_OK;
    return true;
}

static vxk_status run_candidates(selftest *s, vxk_trial *trial) {
    const vxk_conv3d_candidate *candidates = NULL;
    size_t count = 0;
    VXK_TRY(vxk_trial_candidates(trial, &candidates, &count));
    bool best_ran = false;
    for (size_t i = 0; i < count; i++) {
        if (!s->params.all_settings && !vxk_leads_its_algorithm(candidates, i)) continue;
        bool ran = run_case(s, trial, candidates[i].algorithm);
        if (i == 0) best_ran = ran;
        if (ran && vxk_is_float(trial->problem.y.dtype) && vxk_leads_its_algorithm(candidates, i))
            run_fused_case(s, trial, candidates[i].algorithm);
    }
    // What the device falls back to, and the other operators, which have no candidates.
    if (!best_ran) run_case(s, trial, NULL);
    return VXK_OK;
}

static vxk_status run_problems(selftest *s, const char *type, list problems) {
    for (size_t i = 0; i < problems.count; i++) {
        vxk_trial *trial = NULL;
        VXK_TRY(vxk_trial_create(s->device, problems.items[i], &(vxk_trial_params){.type = type}, &trial));
        vxk_status status = run_candidates(s, trial);
        vxk_tensors_free(&s->fused);
        vxk_trial_destroy(trial);
        VXK_TRY(status);
    }
    return VXK_OK;
}

vxk_status vxk_selftest(vxk_device *device, const vxk_selftest_params *params) {
    selftest s = {.device = device};
    if (params) s.params = *params;
    for (size_t i = 0; i < VXK_COUNT(groups); i++)
        for (size_t type = 0; type < groups[i].types.count; type++)
            VXK_TRY(run_problems(&s, groups[i].types.items[type], groups[i].problems));
    if (s.failures == 0) return VXK_OK;
    return VXK_FAIL(VXK_ERROR_MISMATCH, "%d of %d cases failed on %s", s.failures, s.cases,
                    device->info.name);
}
