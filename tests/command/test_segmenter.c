// Turning, fitting and normalizing, and the kinds of model.
#include "models.h"
#include <math.h>
#include <string.h>

static const vxk_geometry ras = {1, .sform_code = 1, .sform = {{1, 0, 0, 10}, {0, 2, 0, 20}, {0, 0, 3, 30}}};

static vxk_model *on_host(const char *text) { return model_of(named_device("host"), text); }

static vxk_tensor view(vxk_tensor x, vxk_transpose_params order, vxk_slice_params slice) {
    assert_ok(vxk_transpose_view(&order, &x, &x));
    assert_ok(vxk_slice_view(&slice, &x, &x));
    return x;
}

#define BACKWARDS(axis)                                                                                      \
    { axis, INT64_MAX, INT64_MIN, -1 }

static void the_model_sees_the_turned_and_centred_scan(void **state) {
    vxk_model *model = model_of(device_of(state), FIXED);
    vxk_array scan = random_array(SHAPE(VXK_F32, 6, 5, 7)), x = random_array(SHAPE(VXK_F32, 1, 1, 8, 9, 10));
    scan.geometry = ras;
    // LIA has depth, height and width towards A, I and L, and RAS with nibabel's order towards R, A and S.
    static const struct {
        const char *orientation;
        vxk_slice_params inside;
        vxk_transpose_params order;
        vxk_slice_params flips;
    } cases[] = {{"lia",
                  {3, {{2, 1, 6, 1}, {3, 1, 7, 1}, {4, 1, 8, 1}}},
                  {5, {0, 1, 3, 2, 4}},
                  {2, {BACKWARDS(2), BACKWARDS(4)}}},
                 {NULL, {3, {{2, 0, 7, 1}, {3, 2, 7, 1}, {4, 2, 8, 1}}}, {5, {0, 1, 4, 3, 2}}, {0}}};
    for (int i = 0; i < 2; i++) {
        vxk_tensor inside, stored;
        fill_constant(&x.tensor, 0);
        assert_ok(vxk_slice_view(&cases[i].inside, &x.tensor, &inside));
        stored = view(inside, cases[i].order, cases[i].flips);
        for (int64_t n = 0; n < count_elements(&stored); n++)
            set_element(&stored, n, get_element(&scan.tensor, n));
        vxk_array y = run_model(model, &x.tensor);
        assert_ok(vxk_slice_view(&cases[i].inside, &y.tensor, &inside));
        stored = view(inside, cases[i].order, cases[i].flips);
        assert_ok(vxk_volume_view_nifti(&stored, VXK_NCDHW, &stored));
        vxk_array result =
            SEGMENT(model, &scan, .orientation = cases[i].orientation, .nibabel_order = i, .fits = true);
        assert_contains(latest.axes, i ? "i, j, k, towards right, anterior, superior"
                                       : "k, j, i, towards anterior, inferior, left");
        assert_memory_equal(result.geometry.sform, ras.sform, sizeof ras.sform);
        assert_result(result, &stored);
        vxk_array_free(&y);
    }
    vxk_array_free(&scan);
    vxk_array_free(&x);
    vxk_model_destroy(model);
}

// The same volume in one of the 48 ways to store it, tilted by about 30 degrees.
static vxk_array store_as(const vxk_array *volume, int way) {
    static const int orders[6][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    static const double tilt[3][3] = {{0.87, -0.8, 0.6}, {0.48, 1.7, -0.9}, {-0.1, 0.66, 2.8}};
    const int *order = orders[way / 8];
    vxk_array stored = {
        .geometry = {1, .qform_code = 1, .sform_code = way % 3 ? 2 : 0, .qform = {{1}, {0, 1}, {0, 0, 1}}}};
    vxk_slice_params flips = {0};
    for (int axis = 0; axis < 3; axis++) {
        bool is_flipped = way >> axis & 1;
        if (is_flipped) flips.ranges[flips.count++] = (vxk_range)BACKWARDS(axis);
        for (int row = 0; row < 3; row++)
            (way % 3 ? stored.geometry.sform : stored.geometry.qform)[row][2 - axis] =
                tilt[row][2 - order[axis]] * (is_flipped ? -1 : 1);
    }
    stored.tensor = view(volume->tensor, (vxk_transpose_params){3, {order[0], order[1], order[2]}}, flips);
    return stored;
}

static void every_orientation_gives_the_same_labels(void **state) {
    (void)state;
    vxk_model *model = on_host(FIXED);
    vxk_array scan = random_array(SHAPE(VXK_S16, 6, 5, 7));
    scan.geometry = ras;
    vxk_segment_params params = {"ASL", .normalization = VXK_NORMALIZE_MINMAX, .fits = true, .argmax = true};
    vxk_array labels = segment(model, &scan, params);
    for (int way = 0; way < 48; way++) {
        vxk_array stored = store_as(&scan, way), expected = store_as(&labels, way);
        assert_result(segment(model, &stored, params), &expected.tensor);
    }
    vxk_array_free(&scan);
    vxk_array_free(&labels);
    vxk_model_destroy(model);
}

static void each_channel_is_normalized_before_it_is_padded(void **state) {
    (void)state;
    vxk_model *model =
        on_host("input x f32[1,2,1,1,7]; y = AveragePool x kernel_shape=[1,1,1]; s = ReduceMean x {4};"
                "z = Add y s; output z f32[1,2,1,1,7];");
    float values[] = {1002, NAN, 1004, 1009, -INFINITY}, constant[] = {7, 7, 7, 7, 7};
    vxk_array parts[] = {{.tensor = {VXK_F32, 3, {1, 1, 5}, .data = values}},
                         {.tensor = {VXK_F32, 3, {1, 1, 5}, .data = constant}}},
              result;
    // The mean over the padded row shows that the padding is zero.
    float mean = 9.0F / 7 / 7, deviation = sqrtf(26.0F / 3);
    float expected[2][10] = {{mean, mean, 2.0F / 7 + mean, 1 + mean, mean},
                             {-3 / deviation, 0, -1 / deviation, 4 / deviation, 0}};
    for (int i = 0; i < 2; i++) {
        vxk_segment_params params = {.normalization = i ? VXK_NORMALIZE_ZSCORE : VXK_NORMALIZE_MINMAX,
                                     .fits = true};
        assert_ok(try_segment(model, params, parts, 2, &result));
        assert_result(result, &(vxk_tensor){VXK_F32, 4, {2, 1, 1, 5}, .data = expected[i]});
        assert_int_equal(latest.nonfinite_count, 2);
    }
    vxk_model_destroy(model);
}

static void a_dynamic_model_gets_the_least_padding(void **state) {
    (void)state;
    // The second runs at any size, but rounds its output down.
    static const char *const texts[] = {UNET, ANY_SIZE "p = MaxPool x kernel_shape=[2,4,4] strides=[2,4,4];"
                                                       "y = Resize p - f32[5]{1,1,2,4,4};" ANY_OUTPUT};
    vxk_array scan = random_array(SHAPE(VXK_F32, 9, 10, 12)), result;
    scan.geometry = ras;
    for (int i = 0; i < 2; i++) {
        vxk_model *model = on_host(texts[i]);
        assert_fails(try_segment(model, (vxk_segment_params){0}, &scan, 1, &result), VXK_ERROR_ARGUMENT,
                     i ? "--fit may pad" : "--fit pads it to 10x12x12");
        result = SEGMENT(model, &scan, .fits = true);
        assert_memory_equal(latest.size, ((int64_t[]){10, 12, 12}), sizeof latest.size);
        assert_memory_equal(result.tensor.shape + result.tensor.rank - 3, scan.tensor.shape,
                            sizeof latest.size);
        vxk_array_free(&result);
        vxk_model_destroy(model);
    }
    vxk_array_free(&scan);
}

// Each voxel holds its own x, so a result's affine must lead to its values.
static void another_resolution_lies_where_it_came_from(void **state) {
    (void)state;
    static const char *const texts[] = {ANY_SIZE
                                        "y = AveragePool x kernel_shape=[2,2,2] strides=[2,2,2];" ANY_OUTPUT,
                                        ANY_SIZE "y = AveragePool x kernel_shape=[3,3,3];" ANY_OUTPUT,
                                        ("input x f32[1,1,12,12,12]; output y f32[1,1,4,4,4];"
                                         "y = AveragePool x kernel_shape=[3,3,3] strides=[3,3,3];")};
    vxk_array scan = random_array(SHAPE(VXK_F32, 12, 12, 12));
    scan.geometry = ras;
    for (int i = 0; i < 3; i++) {
        int64_t width = scan.tensor.shape[2] = i < 2 ? 12 : 7;
        for (int64_t n = 0; n < count_elements(&scan.tensor); n++)
            set_element(&scan.tensor, n, (double)(n % width) + 10);
        vxk_model *model = on_host(texts[i]);
        vxk_array result = SEGMENT(model, &scan, .orientation = "SLP", .fits = i == 2);
        assert_int_equal(result.tensor.shape[2], ((int64_t[]){6, 10, 2})[i]);
        for (int64_t n = 0; n < result.tensor.shape[2]; n++)
            assert_float_equal(get_element(&result.tensor, n),
                               result.geometry.sform[0][0] * (double)n + result.geometry.sform[0][3], 1e-4);
        vxk_array_free(&result);
        vxk_model_destroy(model);
    }
    vxk_array_free(&scan);
}

static void a_squeezed_output_is_turned_back(void **state) {
    (void)state;
    static const char *const texts[][2] = {
        {IDENTITY, ANY_SIZE "y = Squeeze x {0,1}; output y f32[a=4,b=4,e=4];"},
        {LOCAL, ANY_SIZE CONVOLVE "t = Tanh c; y = Squeeze t {0}; output y f32[3,a=4,b=4,e=4];"}};
    vxk_array scan = random_array(SHAPE(VXK_F32, 6, 5, 7)), plain = scan;
    scan.geometry = ras;
    plain.tensor = (vxk_tensor){VXK_F32, 5, {1, 1, 6, 5, 7}, .data = scan.tensor.data};
    for (size_t i = 0; i < VXK_COUNT(texts); i++) {
        vxk_model *whole = on_host(texts[i][0]), *squeezed = on_host(texts[i][1]);
        vxk_array expected = SEGMENT(whole, &scan, .orientation = "LIA"),
                  result = SEGMENT(squeezed, &scan, .orientation = "LIA");
        assert_memory_equal(result.geometry.sform, ras.sform, sizeof ras.sform);
        assert_result(result, &expected.tensor);
        vxk_array_free(&expected);
        expected = run_model(squeezed, &plain.tensor);
        assert_result(segment(squeezed, &plain, (vxk_segment_params){0}), &expected.tensor);
        vxk_array_free(&expected);
        vxk_model_destroy(whole);
        vxk_model_destroy(squeezed);
    }
    vxk_array_free(&scan);
}

enum { MOST_VALUES = 7 };
typedef double values_list[MOST_VALUES];

// `expected` holds the result's type and shape, and `values` its elements.
static void check_model(const char *text, vxk_segment_params params, vxk_tensor x, vxk_tensor expected,
                        const values_list values) {
    vxk_model *model = on_host(text);
    vxk_array scan = random_array(x), y = random_array(expected);
    for (int64_t i = 0; i < count_elements(&x); i++) set_element(&scan.tensor, i, (double)i);
    for (int64_t i = 0; i < vxk_min(count_elements(&expected), MOST_VALUES); i++)
        set_element(&y.tensor, i, values[i]);
    assert_result(segment(model, &scan, params), &y.tensor);
    vxk_array_free(&scan);
    vxk_array_free(&y);
    vxk_model_destroy(model);
}

static void other_kinds_of_model_run(void **state) {
    (void)state;
    const vxk_segment_params plain = {0}, best = {.argmax = true};
    const vxk_tensor row = SHAPE(VXK_S16, 1, 1, 3), pair = SHAPE(VXK_U8, 2, 1, 1, 2);
    check_model("input x f16[1,1,1,1,3]; y = Add x x; output y f16[1,1,1,1,3];", plain, row,
                SHAPE(VXK_F16, 1, 1, 3), (values_list){0, 2, 4});
    check_model("input x u8[1,1,1,1,3]; y = Cast x to=6; output y s32[1,1,1,1,3];", plain, row,
                SHAPE(VXK_S32, 1, 1, 3), (values_list){0, 1, 2});
    check_model("input a f32[1,1,1,1,2]; input b f32[1,1,1,1,2]; s = Sub a b; y = Add a b; output s "
                "f32[1,1,1,1,2]; output y f32[1,1,1,1,2];",
                (vxk_segment_params){.output_name = "y"}, pair, SHAPE(VXK_F32, 1, 1, 1, 2),
                (values_list){2, 4});
    check_model("input x f32[1,2,1,1,2]; y = ArgMax x axis=1 keepdims=0; output y s64[1,1,1,2];", plain, pair,
                SHAPE(VXK_S64, 1, 1, 2), (values_list){1, 1});
    check_model("input x f32[1,d=1,h=1,w=2,2]; y = Mul x f32[2]{2,1}; output y f32[1,d=1,h=1,w=2,2];", best,
                SHAPE(VXK_F32, 1, 1, 2, 2), SHAPE(VXK_U8, 1, 1, 2), (values_list){1, 0});
    check_model(ANY_SIZE "y = Mul x f32[300,1,1,1]{0..};" ANY_OUTPUT, best, row, SHAPE(VXK_U16, 1, 1, 3),
                (values_list){0, 299, 299});
    check_model(CLASSIFIER, plain, row, SHAPE(VXK_F32, 1, 7), (values_list){0, 3, 1, 5, 2, 4, -1});
    check_model(CLASSIFIER, best, row, SHAPE(VXK_U8, 1), (values_list){3});
    check_model("input x f32[1,3]; y = Add x x; output y f32[1,3];", plain, SHAPE(VXK_F64, 3),
                SHAPE(VXK_F32, 1, 3), (values_list){0, 2, 4});
    check_model("input x f32[1,3]; y = Add x x; output y f32[1,3];", best, SHAPE(VXK_F32, 3),
                SHAPE(VXK_U8, 1), (values_list){2});
}

static void what_does_not_suit_is_refused(void **state) {
    (void)state;
    const vxk_tensor cube = SHAPE(VXK_F32, 4, 4, 4);
    const struct {
        const char *model;
        vxk_tensor x;
        vxk_segment_params params;
        const char *cause;
    } refusals[] = {
        {FIXED, SHAPE(VXK_F32, 4, 5, 6), {0}, "8x9x10, but the scan has 4x5x6 (6x5x4 in the file); --fit"},
        {FIXED, SHAPE(VXK_F32, 4, 5, 11), {.fits = true}, "never crops, but --window 8x9x10"},
        {FIXED, SHAPE(VXK_F32, 10, 9, 8), {0}, "--axis-order"},
        {FIXED, SHAPE(VXK_F32, 2, 8, 9, 10), {0}, "takes 1 channel, but the scan of 8x9x10 has 2"},
        {UNET, cube, {.window = {5, 5, 5}}, "--window 6x8x8"},
        {"input x f32[1,1,4,4,4]; y = Softmax x; output y f32[1,1,4,4,4];",
         cube,
         {.window = {2, 2, 2}},
         "--window 4x4x4"},
        {CLASSIFIER, cube, {.window = {2, 2, 2}}, "--window blends volumes"},
        {ANY_SIZE "y = Cast x to=6; output y s32[1,1,a=4,b=4,e=4];",
         cube,
         {.window = {2, 2, 2}},
         "--window blends scores"},
        {ANY_SIZE "y = AveragePool x kernel_shape=[2,2,2];" ANY_OUTPUT,
         cube,
         {.window = {3, 3, 3}},
         "cover their window"},
        {"input x u8[1,1,4,4,4]; y = Identity x; output y u8[1,1,4,4,4];",
         cube,
         {0},
         "other than whole numbers"},
        {"input x u8[1,1,4,4,4]; y = Identity x; output y u8[1,1,4,4,4];",
         SHAPE(VXK_S16, 4, 4, 4),
         {0},
         "values from -"},
        {"input x f32[4]; y = Identity x; output y f32[4];", cube, {.fits = true}, "a model of volumes"},
        {IDENTITY, cube, {.argmax = true}, "only one"},
        {IDENTITY, SHAPE(VXK_F32, 4, 0, 4), {0}, "empty"},
        {IDENTITY, cube, {.orientation = "RAS"}, "sform or a qform"},
        {IDENTITY, cube, {.orientation = "RLS"}, "'RLS'"},
        {IDENTITY, cube, {.output_name = "z"}, "no output 'z', only 'y'"},
        {IDENTITY, cube, {.window = {4}}, "three extents"},
        {IDENTITY, cube, {.overlap = 1}, "the overlap is 1"},
    };
    for (size_t i = 0; i < VXK_COUNT(refusals); i++) {
        vxk_model *model = on_host(refusals[i].model);
        vxk_array scan = random_array(refusals[i].x), result;
        scan.geometry = (vxk_geometry){1, .sform_code = 1};
        assert_fails(try_segment(model, refusals[i].params, &scan, 1, &result), VXK_ERROR_ARGUMENT,
                     refusals[i].cause);
        vxk_array_free(&scan);
        vxk_model_destroy(model);
    }
}

static void channels_need_one_grid(void **state) {
    (void)state;
    vxk_model *model = on_host("input x f32[1,2,4,4,4]; y = Identity x; output y f32[1,2,4,4,4];");
    vxk_array first = random_array(SHAPE(VXK_F32, 4, 4, 4)), result;
    first.geometry = ras;
    vxk_array parts[] = {first, first};
    parts[1].geometry.sform[1][3] += 1;
    assert_fails(try_segment(model, (vxk_segment_params){0}, parts, 2, &result), VXK_ERROR_ARGUMENT,
                 "different affines");
    parts[1].tensor.shape[0] = 3;
    assert_fails(try_segment(model, (vxk_segment_params){0}, parts, 2, &result), VXK_ERROR_ARGUMENT,
                 "input 2 is 3x4x4");
    vxk_array_free(&first);
    vxk_model_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {ON_ALL_DEVICES(the_model_sees_the_turned_and_centred_scan),
                                       cmocka_unit_test(every_orientation_gives_the_same_labels),
                                       cmocka_unit_test(each_channel_is_normalized_before_it_is_padded),
                                       cmocka_unit_test(a_dynamic_model_gets_the_least_padding),
                                       cmocka_unit_test(another_resolution_lies_where_it_came_from),
                                       cmocka_unit_test(a_squeezed_output_is_turned_back),
                                       cmocka_unit_test(other_kinds_of_model_run),
                                       cmocka_unit_test(what_does_not_suit_is_refused),
                                       cmocka_unit_test(channels_need_one_grid)};
    return RUN_TESTS(tests);
}
