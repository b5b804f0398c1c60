// Models that are wrong, beyond us or past a limit.
#include "onnx/running.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define X "input x f32[1,2,4,4,4];"
#define W "const w f32[3,2,3,3,3];"

typedef struct refusal {
    const char *model, *message; // the model's output is y
} refusal;

static void check_refusals(const refusal *refusals, size_t count, vxk_status expected) {
    int failures = 0;
    for (const refusal *r = refusals; r < refusals + count; r++) {
        char text[1024];
        snprintf(text, sizeof text, "%s output y;", r->model);
        vxk_model *model = NULL;
        vxk_status status = parse_text(named_device("reference"), text, NULL, &model);
        if (status != expected || model || !strstr(vxk_last_error(), r->message)) {
            print_message("%s gives %d: %s\n", r->model, status, status == VXK_OK ? "" : vxk_last_error());
            failures++;
        }
        vxk_model_destroy(model);
    }
    assert_int_equal(failures, 0);
}

static void what_is_beyond_us_is_named(void **state) {
    (void)state;
    static const refusal refusals[] = {
        {X "y = Einsum x equation=ii;", "Einsum 'y': the operator is not supported"},
        {X "y = my.ops:Relu x;", "of the domain my.ops"},
        {X "y = Relu x slope=0.5;", "Relu 'y': attribute slope is not supported"},
        {X "y = Elu x alpha=1. alpha=2.;", "attribute alpha is given twice"},
        {X "y = Elu x alpha=1;", "attribute alpha has the wrong type"},
        {X "y = Add x x broadcast=1;", "attribute broadcast"},
        {X "y = Clip x min=0.;", "attribute min"},
        {X "y = Concat x x;", "attribute axis is missing"},
        {X "y = Cast x to=16;", "attribute to: type bfloat16"},
        {X "y = Add x 16[1];", "input 1: type bfloat16"},
        {"input y 8[1];", "input 'y': type string"},
        {X "y = Resize x - f32[5]{1} mode=cubic antialias=1;",
         "mode=cubic is not supported, attribute antialias=1"},
        {X "y = Resize x - f32[5]{1} coordinate_transformation_mode=tf_crop_and_resize;",
         "tf_crop_and_resize"},
        {X "y = Resize x - f32[5]{1,2,1,1,1};", "it resizes axis 1"},
        {X "m,y = MaxPool x kernel_shape=[2,2,2];", "output 1 is not supported"},
        {X "y = MaxPool x kernel_shape=[2,2,2] strides=[1,0,1];", "attribute strides holds 0"},
        {X W "y = Conv x w group=0;", "attribute group=0"},
        {X W "y = Conv x w auto_pad=VALID pads=[1,1,1,1,1,1];", "contradict"},
        {X "y = Conv x;", "it cannot have 1 inputs"},
        {X "y = Add x -;", "input 1 is missing"},
        {X "const c f32[2]; y = BatchNormalization x c c c c training_mode=1;", "evaluation mode"},
        {X "y = Dropout x f32[]{0.5} bool[]{1};", "evaluation mode"},
        {X "y = QuantizeLinear x f32[]{1} block_size=2;", "block_size=2"},
        {X "y = Conv x x;", "input 1 must be a constant, not data from 'x'"},
        {X W "r = Floor x; y = Conv r w;", "Floor 'r': it is supported only on shapes and weights"},
        {X W "c = Conv x w; y = Greater c c;", "not on data from 'x'"},
        {"opset 99;" X "y = Relu x;", "opset 99"},
    };
    check_refusals(refusals, VXK_COUNT(refusals), VXK_ERROR_UNSUPPORTED);
}

static void inconsistent_models_fail_at_load(void **state) {
    (void)state;
    static const refusal refusals[] = {
        {X W "y = Conv x w f32[4];", "Conv 'y': conv3d: "},
        {X "y = Conv x f32[3,5,3,3,3];", "channels"},
        {X W "y = Conv x w kernel_shape=[3,3,1];", "kernel_shape does not match"},
        {X W "y = Conv x w strides=[1,1];", "strides has 2 entries for 3"},
        {X "y = Conv x f32[3,2,3,3];", "differ in rank"},
        {X "y = InstanceNormalization x f32[3] f32[2];", "InstanceNormalization 'y'"},
        {X "r = Reshape x {1,2,-1}; y = InstanceNormalization r f32[1] f32[2];", "must have 2 values"},
        {X "y = Add x f32[3];", "broadcast"},
        {X "y = Add x s32[1];", "differ in type"},
        {X "y = PRelu x f32[3,1,1,1,1];", "does not broadcast"},
        {X "y = Reshape x {5,-1};", "128 elements"},
        {X "y = Reshape x f32[1]{128};", "must be of integers"},
        {X "y = Squeeze x {1};", "is not 1"},
        {X "y = Unsqueeze x {0,0};", "named twice"},
        {X "y = Slice x {0} {1} {0} {0};", "step along axis 0 is 0"},
        {X "y,z = Split x {1,2} axis=2;", "do not add up"},
        {X "y,z,t = Split x axis=2;", "3 equal parts"},
        {X "y = Gather x {2} axis=1;", "index 2 is outside"},
        {X "y = Tile x {2};", "1 repeats"},
        {X "y = Pad x {1,1};", "2 pads for 5 axes"},
        {X "y = Softmax x axis=5;", "no axis 5"},
        {X "y = Resize x - f32[5]{1,1,0,1,1};", "scale 0"},
        {X "y = Resize x - f32[5]{1} {1,2,4,4,4};", "5 scales and 5 sizes"},
        {X "y = QuantizeLinear x f32[3]{1};", "does not fit axis 1"},
        {"y = Range s64[]{0} s64[]{1} s64[]{0};", "step is 0"},
        {X "y = Relu z;", "reads 'z', which is not defined"},
        {X, "output 'y' is not defined"},
        {X "y = Relu x; y = Neg x;", "two tensors have the name 'y'"},
        {X "y = Add x z; z = Relu y;", "cycle"},
        {"const y f32[4] bytes=12;", "holds 12 bytes, and f32 [4] needs 16"},
        {"const y f32[4] bytes=20;", "holds 20 bytes"},
        {"const y f32[1000,1000,100] bytes=4;", "holds 4 bytes"},
        {"const y f32[-1];", "negative extent"},
    };
    check_refusals(refusals, VXK_COUNT(refusals), VXK_ERROR_FILE);
}

static void limits_are_kept(void **state) {
    (void)state;
    static const refusal refusals[] = {
        {"input y f32[1,1,1,1,1,1,1,1,1];", "rank 9 is over the limit of 8"},
        {"const y f32[1,1,1,1,1,1,1,1,1];", "rank 9"},
        {X "y = Unsqueeze x {0,1,2,3};", "rank 9"},
        {X "y = Reshape x {1,1,1,1,1,1,1,1,-1};", "rank 9"},
        {"input y f32[2000000,2000000];", "limit of 2^40 elements"},
        {"const y f32[0,4611686018427387904,4];", "limit of 2^40 elements"},
        {"c = ConstantOfShape {20000,20000}; y = Relu c;", "MiB of constants"},
        {"c = ConstantOfShape {20000,20000}; y = Floor c;", "the limit of"},
        {"y = Range s64[]{-9223372036854775808} s64[]{9223372036854775807} s64[]{1};", "the limit of"},
        {"c = ConstantOfShape {5000,5000}; y = MatMul c c;", "constants"},
        {X "c = ConstantOfShape {5000} value=s64[1]{0}; y = Gather x c;", "4096 runs"},
#if PTRDIFF_MAX > INT32_MAX // a 32-bit process cannot even describe these
        {"y = ConstantOfShape {2000000,2000000};", "limit of 2^40 elements"},
        {"c = ConstantOfShape {100000,1000000}; y = ReduceMean c;", "constants"},
#endif
    };
    check_refusals(refusals, VXK_COUNT(refusals), VXK_ERROR_UNSUPPORTED);
}

// In reverse order, which is the deepest walk. Each node's operator is `prefix`, and a number if `kinds` is
// over 1.
static char *chain_of(int count, const char *prefix, int kinds) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    for (int i = count; i > 0; i--) fprintf(out, "t%d = %s%.0d t%d;", i, prefix, i % kinds, i - 1);
    fprintf(out, "input t0 f32[1]{3}; output t%d;", count);
    fclose(out);
    return text;
}

static vxk_status parse_chain(int count, const char *prefix, int kinds, const vxk_model_params *params,
                              vxk_model **model) {
    char *text = chain_of(count, prefix, kinds);
    vxk_status status = parse_text(named_device("reference"), text, params, model);
    free(text);
    return status;
}

static void the_node_count_is_limited(void **state) {
    (void)state;
    enum { LIMIT = 131072 };
    vxk_model *model = NULL;
    assert_fails(parse_chain(LIMIT + 1, "Identity", 1, NULL, &model), VXK_ERROR_UNSUPPORTED,
                 "131073 nodes, over the limit");
    assert_ok(parse_chain(LIMIT, "Identity", 1, NULL, &model));
    vxk_model_destroy(model);
}

static void all_unsupported_nodes_are_listed(void **state) {
    (void)state;
    const char *text = X "a = Exp x; b = Pad a {0} mode=spiral; c = Exp b; y = Relu c; output y;";
    vxk_model *model = NULL;
    assert_fails(
        parse_text(named_device("host"), text, NULL, &model), VXK_ERROR_UNSUPPORTED,
        "Exp 'a', 'c': the operator is not supported; Pad 'b': attribute mode=spiral is not supported");
    assert_ok(parse_text(named_device("host"), text, &(vxk_model_params){.keeps_unsupported = true}, &model));
    const vxk_model_info *info = vxk_model_get_info(model);
    assert_int_equal(info->unsupported_count, 3);
    assert_string_equal(info->unsupported[2], "Exp 'c': the operator is not supported");
    assert_fails(vxk_model_prepare(model, &SHAPE(VXK_F32, 1, 2, 4, 4, 4), NULL), VXK_ERROR_UNSUPPORTED,
                 "Exp 'a', 'c'");
    vxk_model_destroy(model);
}

static void a_long_list_ends_with_a_count(void **state) {
    (void)state;
    vxk_model *model = NULL;
    assert_fails(parse_chain(3000, "Odd", 3, NULL, &model), VXK_ERROR_UNSUPPORTED,
                 " of the 3000 are not named here");
    assert_contains(vxk_last_error(), "; Odd2 't2', 't5', ");
    assert_fails(parse_chain(3000, "Odd", 1000, NULL, &model), VXK_ERROR_UNSUPPORTED,
                 " of the 3000 are not named here");
    assert_ok(parse_chain(3000, "Odd", 1000, &(vxk_model_params){.keeps_unsupported = true}, &model));
    assert_int_equal(vxk_model_get_info(model)->unsupported_count, 3000);
    vxk_model_destroy(model);
}

static void names_are_printed_as_text(void **state) {
    (void)state;
    const char *text = "producer a\ab; input \033x\xff f32[\xc2\x9bn=1]; \xc3\xa9\xe2\x80\x8a\x7f = O\bp "
                       "\033x\xff; output \xc3\xa9\xe2\x80\x8a\x7f;";
    vxk_model *model = NULL;
    assert_ok(parse_text(named_device("host"), text, &(vxk_model_params){.keeps_unsupported = true}, &model));
    const vxk_model_info *info = vxk_model_get_info(model);
    assert_string_equal(info->producer, "a?b");
    assert_string_equal(info->inputs[0].name, "?x?");
    assert_string_equal(info->inputs[0].axis_names[0], "??n");
    assert_string_equal(info->operators[0].name, "O?p");
    assert_string_equal(info->unsupported[0], "O?p '\xc3\xa9\xe2\x80\x8a?': the operator is not supported");
    vxk_model_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_beyond_us_is_named),
        cmocka_unit_test(inconsistent_models_fail_at_load),
        cmocka_unit_test(limits_are_kept),
        cmocka_unit_test(the_node_count_is_limited),
        cmocka_unit_test(all_unsupported_nodes_are_listed),
        cmocka_unit_test(a_long_list_ends_with_a_count),
        cmocka_unit_test(names_are_printed_as_text),
    };
    return RUN_TESTS(tests);
}
