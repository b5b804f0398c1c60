// The problem notation, comparing tensors, and trials.
#include "support/harness.h"
#include "support/tensors.h"
#include <math.h>
#include <string.h>
#include <voxkern/trial.h>

static vxk_trial_info describe(const char *problem, const vxk_trial_params *params) {
    vxk_trial *trial = NULL;
    assert_ok(vxk_trial_create(named_device("reference"), problem, params, &trial));
    vxk_trial_info info = *vxk_trial_get_info(trial);
    vxk_trial_destroy(trial);
    return info;
}

static void problems_have_one_spelling(void **state) {
    (void)state;
    static const char *const spellings[][2] = {
        {"conv3d:f32,in=4,cin=2,cout=3,kernel=3", "conv3d:f32,in=4x4x4,cin=2,cout=3,kernel=3x3x3"},
        {" conv3d: U8S8, kernel=2, cout=4, cin=2, groups=2, in=4x5x6, n=2, pad=same, layout=ncdhw ",
         "conv3d:u8s8,n=2,in=4x5x6,cin=2,cout=4,groups=2,kernel=2x2x2,pad_after=1x1x1,layout=NCDHW"},
        {"conv3d:f16,in=5,cin=1,cout=1,kernel=1x2x2,stride=2,dilation=1x1x2,pad=0x1x0,ceil_mode=1",
         "conv3d:f16,in=5x5x5,cin=1,cout=1,kernel=1x2x2,stride=2x2x2,dilation=1x1x2,pad=0x1x0,pad_after="
         "0x2x0"},
        {"upsample3d:f16,shape=1x2x3x4x5,factors=2,layout=NCDHW",
         "upsample3d:f16,shape=1x2x3x4x5,factors=2x2x2,layout=NCDHW"},
        {"tile:s64,repeats=0x2,shape=0x3", "tile:s64,shape=0x3,repeats=0x2"},
        {"stack:u8,shape=,count=3", "stack:u8,shape=,count=3"},
        {"unstack:f64,shape=2x3,axis=-1", "unstack:f64,shape=2x3,axis=-1"},
        {"conv3d:f32,in=2,cin=2,cout=4,groups=2,kernel=3,stride=2,output_pad=0x1x1,transposed=1",
         "conv3d:f32,in=2x2x2,cin=2,cout=4,groups=2,kernel=3x3x3,stride=2x2x2,transposed=1,output_pad=0x1x1"},
        {"conv3d:f32,upsampling=2,in=2,cin=1,cout=1,kernel=3",
         "conv3d:f32,in=2x2x2,cin=1,cout=1,kernel=3x3x3,upsampling=2x2x2"},
        {"pool3d:f16,shape=1x4x4x4x2,padding=1,pad_after=0,kernel=3,mode=AVERAGE,ceil_mode=0",
         "pool3d:f16,shape=1x4x4x4x2,mode=average,kernel=3x3x3,pad=1x1x1,pad_after=0x0x0"},
        {"resize3d:f32,shape=1x2x2x2x1,scale=0x2x1.50,coordinates=asymmetric,mode=nearest",
         "resize3d:f32,shape=1x2x2x2x1,scale=0x2x1.5,coordinates=asymmetric"},
        {"norm:f32,shape=1x4x3,layout=NCDHW,epsilon=1e-3,groups=2",
         "norm:f32,shape=1x4x3,groups=2,epsilon=0.001,layout=NCDHW"},
        {"mean:f32,keepdims=1,shape=2x3,axes=-1x0", "mean:f32,shape=2x3,axes=-1x0,keepdims=1"},
        {"argmax:f32,shape=2x3,to=U8,axis=1", "argmax:f32,shape=2x3,axis=1,to=u8"},
        {"matmul:f32,addend=4,other=3x4,shape=2x3,beta=2", "matmul:f32,shape=2x3,other=3x4,addend=4,beta=2"},
        {"conv3d:f32,in=0x2x3,cin=1,cout=6,kernel=3,pad=same",
         "conv3d:f32,in=0x2x3,cin=1,cout=6,kernel=3x3x3,pad=same"},
        {"relu:f16,shape=3", "relu:f16,shape=3"},
        {"clip:f32,shape=3,max=6", "clip:f32,shape=3,max=6"},
        {"rsub:s32,constant=0,shape=3,to=f32", "rsub:s32,shape=3,to=f32,constant=0"},
        {"quantize:f32,shape=2x3,other=3,to=s8", "quantize:f32,shape=2x3,other=3,to=s8"},
        {"elementwise:f32,shape=3,steps=ADD+mul:1e+1+elu+clip:0",
         "elementwise:f32,shape=3,steps=add+mul:10+elu:1+clip:0:inf"},
        {"pad:u8,shape=2x3x4,after=0x-1x0,value=7", "pad:u8,shape=2x3x4,after=0x-1,value=7"},
        {"slice:u8,shape=4x4x4,ranges=0:x1:-1:1x2::-1", "slice:u8,shape=4x4x4,ranges=:x1:-1x2::-1"},
        {"reshape:u8,shape=4x3,size=2x-1", "reshape:u8,shape=4x3,size=2x-1"},
    };
    for (size_t i = 0; i < VXK_COUNT(spellings); i++) {
        for (int form = 0; form < 2; form++) {
            vxk_trial_info info = describe(spellings[i][form], NULL);
            assert_string_equal(info.problem, spellings[i][1]);
        }
    }
}

static void params_replace_type_and_layout(void **state) {
    (void)state;
    vxk_trial_params params = {.type = "s8", .layout = "NCDHW"};
    vxk_trial_info conv3d = describe("conv3d:f32,in=1,cin=2,cout=3,kernel=1", &params);
    assert_string_equal(conv3d.problem, "conv3d:s8,in=1x1x1,cin=2,cout=3,kernel=1x1x1,layout=NCDHW");
    vxk_trial_info tile = describe("tile:f32,shape=2,repeats=3", &params);
    assert_string_equal(tile.problem, "tile:s8,shape=2,repeats=3");
}

static void work_is_counted(void **state) {
    (void)state;
    vxk_trial_info info = describe("conv3d:f16,n=2,in=4x5x6,cin=4,cout=6,groups=2,kernel=3", NULL);
    assert_int_equal((int64_t)info.flops, 2 * (2 * 2 * 3 * 4) * 6 * 2 * 27);
    assert_int_equal((int64_t)info.bytes, 2 * (2 * 4 * 5 * 6 * 4 + 2 * 2 * 3 * 4 * 6 + 6 * 2 * 27));
    assert_int_equal((int64_t)describe("stack:f32,shape=2x5,count=3,axis=-1", NULL).bytes, 2 * 4 * 30);
    assert_int_equal((int64_t)describe("concat:u8,shape=2x5,count=3,axis=1", NULL).bytes, 2 * 30);
    assert_int_equal((int64_t)describe("add:f16,shape=2x5,other=5", NULL).bytes, 2 * 25);
    assert_int_equal((int64_t)describe("matmul:f32,shape=2x3x4,other=3x5,transpose_a=1", NULL).flops,
                     2 * 120);
    info = describe("conv3d:f32,in=3,cin=4,cout=5,kernel=2,stride=2,transposed=1", NULL);
    assert_int_equal((int64_t)info.flops, 2 * 27 * 4 * 5 * 8);
}

static void bad_problems_are_named(void **state) {
    (void)state;
    static const char *const refusals[][2] = {
        {"", "unknown operator ''"},
        {"conv2d:f32", "unknown operator 'conv2d'"},
        {"conv3d", "'in' is missing"},
        {"conv3d:f33,in=4", "unknown type 'f33'"},
        {"conv3d:f32,in=4,cin=1,cout=1", "'kernel' is missing"},
        {"conv3d:f32,in=4,4,4", "'4' is not key=value"},
        {"conv3d:f32,in=4x4", "in is '4x4'; it takes one number or three"},
        {"conv3d:f32,in=4x4x", "it takes whole numbers"},
        {"conv3d:f32,stride=0", "stride is '0'; the least is 1"},
        {"conv3d:f32,cin=99999999999999999999", "overflows"},
        {"conv3d:f32,strides=2", "conv3d has no parameter 'strides'"},
        {"conv3d:f32,activation=clamp:1", "two numbers"},
        {"conv3d:f32,activation=gelu", "activation is 'gelu'"},
        {"conv3d:f64,in=4,cin=1,cout=1,kernel=1", "input has type f64"},
        {"conv3d:f32,in=2,cin=1,cout=1,kernel=3", "the kernel spans 3 voxels"},
        {"conv3d:f32,in=2,cin=3,cout=2,groups=2,kernel=1", "2 groups do not divide 3"},
        {"conv3d:u8,in=2,cin=1,cout=1,kernel=1,x_zero=256", "zero point"},
        {"conv3d:u8,in=1,cin=4000000000,cout=4000000000,kernel=4000000000", "too large"},
        {"tile:f32,repeats=2", "'shape' is missing"},
        {"tile:f32,shape=1x1x1x1x1x1x1x1x1", "more than 8 numbers"},
        {"tile:f32,shape=2,axis=0", "tile has no parameter 'axis'"},
        {"stack:f32,shape=2", "'count' is missing"},
        {"stack:f32,shape=2,count=2,axis=2", "axis"},
        {"unstack:u8,shape=2000000x1", "2000000 tensors"},
        {"pool3d:f32,mode=mean", "mode is 'mean'; use max or average"},
        {"resize3d:f32,scale=1x2", "one number or three"},
        {"matmul:f32,shape=2x2", "'other' is missing"},
        {"relu:f32,shape=2,other=2", "no step takes an operand"},
        {"relu:f32,alpha=2", "no parameter 'alpha'"},
        {"quantize:f32,shape=2,constant=2", "no parameter 'constant'"},
        {"relu:f32,steps=add", "only elementwise"},
        {"elementwise:f32,steps=add+sine", "unknown step 'sine'"},
        {"elementwise:f32,steps=relu:1", "too many numbers"},
        {"elementwise:f32,steps=clip:low", "the min of clip is not a number"},
        {"elementwise:f32,shape=1,steps=add+add+add+add+add+add+add+add", "take 9 inputs"},
        {"slice:f32,ranges=3", "START:STOP:STEP"},
        {"slice:f32,ranges=::0", "START:STOP:STEP"},
        {"transpose:f32,axes=8", "the most is 7"},
    };
    vxk_trial *trial = NULL;
    for (size_t i = 0; i < VXK_COUNT(refusals); i++)
        assert_fails(vxk_trial_create(named_device("reference"), refusals[i][0], NULL, &trial),
                     VXK_ERROR_ARGUMENT, refusals[i][1]);
    assert_null(trial);
}

// On the reference device this shows that the shortened reference gives the full one's result.
static void trials_verify(void **state) {
    static const char *const problems[] = {
        "conv3d:f32,n=7,in=17x3x2,cin=2,cout=3,kernel=3,pad=1",
        "conv3d:f32,in=2x60x45,cin=1,cout=2,kernel=1x2x3,stride=1x2x1,dilation=3,pad=same,layout=NCDHW",
        "conv3d:f16,in=52x1x30,cin=2,cout=2,kernel=3x1x2,stride=3x1x1,pad=4x0x0,pad_after=2x0x5,ceil_mode=1",
        "conv3d:u8,in=23x25x2,cin=2,cout=2,kernel=2,pad=1,w_zero=90,weights_layout=OIDHW,activation=relu",
        "conv3d:f32,n=0,in=4,cin=2,cout=2,kernel=1",
        "upsample3d:f32,shape=1x2x3x4x5,factors=1x2x3",
        "tile:f32,shape=3x5,repeats=2x1x3",
        "stack:f32,shape=3x5,count=4,axis=-1",
        "unstack:f32,shape=3x5,axis=1",
        "conv3d:f32,in=2x27x31,cin=2,cout=3,kernel=3x2x4,stride=2x3x1,pad=1,output_pad=1x2x0,transposed=1",
        ("conv3d:f32,in=18x2x30,cin=1,cout=2,kernel=3x1x2,stride=2,dilation=2,pad=same,transposed=1,"
         "layout=NCDHW"),
        "conv3d:f32,in=17x25x2,cin=2,cout=2,kernel=3,pad=1x3x1,pad_after=2x0x1,upsampling=2x3x1",
        "batch_norm:f16,shape=2x3x5,layout=NCDHW",
        "matmul:f32,shape=2x3x5,other=5x7,addend=7",
        "dequantize:u8,shape=3x5,other=5",
        "concat:f32,shape=3x5,count=4,axis=-1",
    };
    for (size_t i = 0; i < VXK_COUNT(problems); i++) {
        vxk_trial *trial = NULL;
        assert_ok(vxk_trial_create(device_of(state), problems[i], NULL, &trial));
        vxk_trial_result result;
        assert_ok(vxk_trial_run(trial, &(vxk_trial_run_params){.verify = true, .seconds = 1e-6}, &result));
        assert_true(result.runs >= 2 && result.best <= result.median);
        if (strcmp(*state, "reference") == 0) assert_true(result.difference.relative_error == 0);
        vxk_trial_destroy(trial);
    }
}

static void trials_take_a_forced_algorithm(void **state) {
    vxk_trial *trial = NULL;
    const char *problem = "conv3d:f32,in=6,cin=16,cout=16,kernel=3,algorithm=winograd,tile=2";
    assert_ok(vxk_trial_create(device_of(state), problem, NULL, &trial));
    const vxk_conv3d_candidate *candidates = NULL;
    size_t count = 0;
    assert_ok(vxk_trial_candidates(trial, &candidates, &count));
    assert_true(count > 0);
    for (size_t i = 0; i < count; i++) assert_contains(candidates[i].algorithm, "winograd,tile=2");
    vxk_trial_result result;
    assert_ok(vxk_trial_run(trial, NULL, &result));
    assert_string_equal(result.algorithm, candidates[0].algorithm);
    assert_ok(vxk_trial_run(trial, &(vxk_trial_run_params){.algorithm = "direct"}, &result));
    assert_contains(result.algorithm, "direct");
    vxk_trial_destroy(trial);
}

static void comparison_keeps_the_bound(void **state) {
    (void)state;
    float expected[] = {3, 4, NAN, INFINITY}, actual[] = {3, 4.00005F, -NAN, INFINITY};
    vxk_tensor e = SHAPE(VXK_F32, 2, 2), a = e;
    e.data = expected;
    a.data = actual;
    vxk_difference difference;
    assert_ok(vxk_compare(&a, &e, vxk_error_bound(VXK_F32), &difference));
    assert_true(fabs(difference.relative_error - 1e-5) < 1e-7);
    assert_fails(vxk_compare(&a, &e, 0, NULL), VXK_ERROR_MISMATCH, "2 of 4 elements differ");
    assert_fails(vxk_compare(&a, &e, 5e-6, NULL), VXK_ERROR_MISMATCH, "element [0, 1] is 4.00005");
    actual[3] = -INFINITY;
    assert_fails(vxk_compare(&a, &e, 1, NULL), VXK_ERROR_MISMATCH, "element [1, 1] is -inf, expected inf");
    actual[3] = INFINITY;
    actual[0] = NAN;
    assert_fails(vxk_compare(&a, &e, 1, NULL), VXK_ERROR_MISMATCH, "element [0, 0] is nan, expected 3");
}

static void integers_are_bounded_one_by_one(void **state) {
    (void)state;
    float x[] = {0.5F, 100};
    uint8_t y[] = {1, 100};
    vxk_operator op;
    assert_ok(vxk_operator_lookup("round", &op));
    assert_ok(vxk_operator_set(&op, "to", "u8"));
    vxk_tensor input = {VXK_F32, 1, {2}, .data = x}, output = {VXK_U8, 1, {2}, .data = y};
    assert_ok(vxk_verify(&op, &input, 1, &output, 1, NULL));
    y[1] = 102;
    assert_fails(vxk_verify(&op, &input, 1, &output, 1, NULL), VXK_ERROR_MISMATCH,
                 "[1] is 102, expected 100");
}

static void a_mean_near_zero_is_judged_by_its_terms(void **state) {
    (void)state;
    float x[] = {3, -1, -2}, y = 1e-7F;
    vxk_operator op = {.kind = VXK_OPERATOR_MEAN};
    vxk_tensor input = {VXK_F32, 1, {3}, .data = x}, output = {VXK_F32, .data = &y};
    x[0] += 3e-6F;
    assert_ok(vxk_verify(&op, &input, 1, &output, 1, NULL));
    y = 1e-5F;
    assert_fails(vxk_verify(&op, &input, 1, &output, 1, NULL), VXK_ERROR_MISMATCH, "over the bound");
}

static void comparison_follows_strides(void **state) {
    (void)state;
    int16_t rows[] = {1, 2, 3, 4, 5, 6}, columns[] = {1, 4, 2, 5, 3, 6};
    vxk_tensor e = {VXK_S16, 2, {2, 3}, .data = rows}, a = {VXK_S16, 2, {2, 3}, {1, 2}, .data = columns};
    assert_ok(vxk_compare(&a, &e, 0, NULL));
    columns[3] = 0;
    assert_fails(vxk_compare(&a, &e, 0, NULL), VXK_ERROR_MISMATCH, "element [1, 1]");
    a.shape[1] = 2;
    assert_fails(vxk_compare(&a, &e, 0, NULL), VXK_ERROR_ARGUMENT, "shape [2, 2], expected [2, 3]");
}

// Large inputs under weights that sum to zero: no f32 sum is within 2e-5.
static void verification_allows_for_conditioning(void **state) {
    test_random random = {1};
    test_tensor x = dense_tensor(SHAPE(VXK_F32, 1, 4, 4, 4, 8)),
                w = dense_tensor(SHAPE(VXK_F32, 1, 1, 2, 8, 8));
    test_tensor y = dense_tensor(SHAPE(VXK_F32, 1, 4, 4, 3, 8));
    for (int64_t i = 0; i < count_elements(&x.view); i++) set_element(&x.view, i, 1e4 + random_real(&random));
    fill_random(&w.view, &random);
    for (int64_t i = 0; i < 64; i++) set_element(&w.view, 64 + i, -get_element(&w.view, i));
    vxk_operator op = {.conv3d.weights = &w.view};
    assert_ok(vxk_operator_run(device_of(state), &op, &x.view, 1, &y.view, 1));
    vxk_difference difference;
    assert_ok(vxk_verify(&op, &x.view, 1, &y.view, 1, &difference));
    assert_true(difference.relative_error > vxk_error_bound(VXK_F32));
    set_element(&y.view, 5, 100);
    assert_fails(vxk_verify(&op, &x.view, 1, &y.view, 1, NULL), VXK_ERROR_MISMATCH, "[0, 0, 0, 0, 5] is 100");
    free_tensor(&x);
    free_tensor(&w);
    free_tensor(&y);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(problems_have_one_spelling),
        cmocka_unit_test(params_replace_type_and_layout),
        cmocka_unit_test(work_is_counted),
        cmocka_unit_test(bad_problems_are_named),
        ON_ALL_DEVICES(trials_verify),
        ON_DEVICE(trials_take_a_forced_algorithm, "host"),
        cmocka_unit_test(comparison_keeps_the_bound),
        cmocka_unit_test(integers_are_bounded_one_by_one),
        cmocka_unit_test(a_mean_near_zero_is_judged_by_its_terms),
        cmocka_unit_test(comparison_follows_strides),
        ON_DEVICE(verification_allows_for_conditioning, "host"),
    };
    return RUN_TESTS(tests);
}
