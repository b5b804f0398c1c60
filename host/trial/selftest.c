#include "base/numbers.h"
#include "device/device.h"
#include "trial/trial.h"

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
};

// Large enough for a CPU to write them past its caches.
static const char *const large_copies[] = {
    "tile:f64,shape=131x4099,repeats=2x3",
    "stack:f64,shape=1001x1021,count=3,axis=-1",
};

typedef struct selftest {
    vxk_device *device;
    vxk_selftest_params params;
    int cases, failures;
} selftest;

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
    }
    // What the device falls back to, and the copying operators, which have no candidates.
    if (!best_ran) run_case(s, trial, NULL);
    return VXK_OK;
}

static vxk_status run_problems(selftest *s, const char *type, const char *const *problems, size_t count) {
    for (size_t i = 0; i < count; i++) {
        vxk_trial *trial = NULL;
        VXK_TRY(vxk_trial_create(s->device, problems[i], &(vxk_trial_params){.type = type}, &trial));
        vxk_status status = run_candidates(s, trial);
        vxk_trial_destroy(trial);
        VXK_TRY(status);
    }
    return VXK_OK;
}

vxk_status vxk_selftest(vxk_device *device, const vxk_selftest_params *params) {
    selftest s = {.device = device};
    if (params) s.params = *params;
    for (size_t i = 0; i < VXK_COUNT(conv3d_types); i++)
        VXK_TRY(run_problems(&s, conv3d_types[i], convolutions, VXK_COUNT(convolutions)));
    for (size_t i = 0; i < VXK_COUNT(copy_types); i++)
        VXK_TRY(run_problems(&s, copy_types[i], copies, VXK_COUNT(copies)));
    VXK_TRY(run_problems(&s, NULL, large_copies, VXK_COUNT(large_copies)));
    if (s.failures == 0) return VXK_OK;
    return VXK_FAIL(VXK_ERROR_MISMATCH, "%d of %d cases failed on %s", s.failures, s.cases,
                    device->info.name);
}
