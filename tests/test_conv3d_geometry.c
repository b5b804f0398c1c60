// Shapes that fast paths get wrong: remainders, ignored parameters, guessed layouts and empty tensors.
#include "support/convolution.h"
#include "support/harness.h"

static void assert_output_extents(conv_problem problem, int64_t d, int64_t h, int64_t w) {
    conv_case *c = make_case(problem, 1);
    vxk_tensor y = as_ncdhw(c, expected_result(c));
    const int64_t expected[] = {problem.batch, problem.cout, d, h, w};
    assert_memory_equal(y.shape, expected, sizeof expected);
    free_case(c);
}

static void check_problem(void **state, conv_problem problem) {
    verify_every_row(device_of(state), problem, NULL, verify_like_reference);
}

// Pitfall P3.
static void degenerate_extents(void **state) {
    conv_problem one_wide = CONV_PROBLEM(VXK_F32, .cin = 16, .cout = 16, .in = {5, 5, 3}, .kernel = {3, 3, 3},
                                         .params.stride = {1, 1, 2});
    assert_output_extents(one_wide, 3, 3, 1);
    check_problem(state, one_wide);
    check_problem(state, padded_cube(VXK_F32, 3, 45, 5, 7, 9));
    check_problem(state, padded_cube(VXK_F32, 1, 1, 3, 5, 757));
}

// Pitfall P3.
static void every_remainder_of_channels(void **state) {
    for (int64_t channels = 1; channels <= 17; channels++) {
        check_problem(state, padded_cube(VXK_F32, channels, 5, 3, 4, 7));
        check_problem(state, padded_cube(VXK_F32, 5, channels, 3, 4, 7));
        check_problem(state, padded_cube(VXK_S8, channels, 18 - channels, 3, 4, 7));
        conv_problem depthwise = padded_cube(VXK_F32, channels, channels, 3, 4, 7);
        depthwise.params.groups = channels;
        check_problem(state, depthwise);
    }
}

static void every_remainder_of_extents(void **state) {
    for (int axis = 0; axis < 3; axis++) {
        conv_problem problem = padded_cube(VXK_F32, 5, 6, 2, 3, 5);
        for (problem.in[axis] = 1; problem.in[axis] <= 13; problem.in[axis]++) check_problem(state, problem);
    }
}

// Pitfall P4.
static void no_parameter_is_ignored(void **state) {
    conv_problem dilated = CONV_PROBLEM(VXK_F32, .cin = 4, .cout = 4, .in = {5, 8, 9}, .kernel = {3, 3, 3},
                                        .params = {.groups = 4, .dilation = {1, 2, 3}});
    assert_output_extents(dilated, 3, 4, 3);
    check_problem(state, dilated);
    for (int axis = 0; axis < 3; axis++) {
        conv_problem plain = padded_cube(VXK_F32, 16, 16, 6, 7, 9),
                     changed[] = {plain, plain, plain, plain, plain};
        changed[0].params.stride[axis] = 2;
        changed[1].params.dilation[axis] = 2;
        changed[2].params.pad_before[axis] = 4;
        changed[3].params.pad_after[axis] = 0;
        changed[4].kernel[axis] = 2;
        for (size_t i = 0; i < VXK_COUNT(changed); i++) check_problem(state, changed[i]);
    }
}

// Pitfall P5.
// With one channel, both layouts have the same bytes.
static void all_pairs_of_layouts_agree(void **state) {
    vxk_device *device = device_of(state);
    const conv_problem problems[] = {
        CONV_PROBLEM(VXK_F32, .cin = 1, .cout = 64, .in = {4, 5, 6}, .kernel = {3, 3, 3}),
        CONV_PROBLEM(VXK_F32, .cin = 5, .cout = 7, .in = {3, 4, 6}, .kernel = {3, 3, 3}),
    };
    for (size_t i = 0; i < VXK_COUNT(problems); i++) {
        conv_case *first = make_case(problems[i], 1);
        vxk_tensor expected = as_ncdhw(first, expected_result(first));
        for (int pair = 0; pair < 4; pair++) {
            conv_problem problem = problems[i];
            problem.params.layout = pair / 2;
            problem.params.weights_layout = pair % 2;
            conv_case *c = make_case(problem, 1);
            vxk_tensor y = as_ncdhw(c, expected_result(c));
            assert_same_bits(&y, &expected);
            check_every_row(device, c);
            free_case(c);
        }
        free_case(first);
    }
}

static void last_voxel_is_the_bias(conv_case *c, const vxk_tensor *y) {
    for (int64_t o = 0; o < c->problem.cout; o++)
        verify_element(c, y, index_of(y, o + 1, 0, 0, 0) - 1, get_element(&c->bias.view, o));
    verify_like_reference(c, y);
}

static void ceil_mode_keeps_a_window_outside_the_input(void **state) {
    conv_problem problem = CONV_PROBLEM(VXK_F32, .cin = 3, .cout = 4, .in = {4, 4, 6}, .kernel = {1, 1, 1},
                                        .bias = true, .params.stride = {2, 2, 2});
    assert_output_extents(problem, 2, 2, 3);
    problem.params.ceil_mode = true;
    assert_output_extents(problem, 3, 3, 4);
    verify_every_row(device_of(state), problem, NULL, last_voxel_is_the_bias);
}

static void same_padding_puts_the_odd_voxel_after(void **state) {
    vxk_device *device = device_of(state);
    conv_problem same = CONV_PROBLEM(VXK_F32, .cin = 3, .cout = 4, .in = {4, 5, 8}, .kernel = {2, 3, 3},
                                     .params.stride = {1, 2, 2});
    conv_problem spelled_out = same;
    same.params.padding = VXK_PAD_SAME;
    spelled_out.params.pad_before[1] = 1;
    for (int i = 0; i < 3; i++) spelled_out.params.pad_after[i] = 1;
    conv_case *a = make_case(same, 1), *b = make_case(spelled_out, 1);
    assert_same_bits(expected_result(a), expected_result(b));
    check_every_row(device, a);
    free_case(a);
    free_case(b);
}

static void an_empty_input_with_padding_gives_the_bias(void **state) {
    conv_problem problem = padded_cube(VXK_F32, 4, 6, 0, 3, 5);
    problem.params.pad_after[0] = 3;
    problem.bias = true;
    verify_every_row(device_of(state), problem, NULL, last_voxel_is_the_bias);
}

static void an_empty_batch_writes_nothing(void **state) {
    vxk_device *device = device_of(state);
    conv_problem problem = padded_cube(VXK_F32, 4, 6, 2, 3, 5);
    problem.batch = 0;
    conv_case *c = make_case(problem, 1);
    test_tensor y = run_case(device, c, NULL);
    assert_int_equal(count_elements(&y.view), 0);
    free_tensor(&y);
    free_case(c);
}

static void repeat_first_row(conv_case *c) {
    c->x.view = (vxk_tensor){.dtype = VXK_F32,
                             .rank = 5,
                             .shape = {1, 8, 8, 8, 8},
                             .strides = {0, 0, 0, 0, 1},
                             .data = c->x.view.data,
                             .offset = c->x.view.offset};
}

static void an_input_may_repeat_elements(void **state) {
    verify_every_row(device_of(state), padded_cube(VXK_F32, 8, 8, 8, 8, 8), repeat_first_row,
                     verify_like_reference);
}

// Seven times the first stride is 2^32 + 3, and a tile has eight outputs.
static void a_stride_may_dwarf_the_input(void **state) {
    const int64_t strides[] = {613566757, 1 << 30};
    for (size_t i = 0; i < VXK_COUNT(strides); i++) {
        conv_problem problem = padded_cube(VXK_F32, 16, 16, 4, 5, 6);
        problem.params.groups = 16;
        problem.params.stride[2] = strides[i];
        verify_every_row(device_of(state), problem, NULL, verify_like_reference);
    }
}

static void fill_ones(conv_case *c) {
    fill_constant(&c->volume, 1);
    fill_constant(&c->filter, 1);
}

static void verify_last_plane_is_the_bias(conv_case *c, const vxk_tensor *y) {
    verify_like_reference(c, y);
    for (int64_t i = index_of(y, 0, 5, 0, 0); i < count_elements(y); i++)
        verify_element(c, y, i, get_element(&c->bias.view, 0));
}

static void verify_eights(conv_case *c, const vxk_tensor *y) {
    for (int64_t i = 0; i < count_elements(y); i++) verify_element(c, y, i, 8);
}

// Pitfall P6, as is the next.
static void output_padding_is_computed(void **state) {
    conv_problem beyond =
        CONV_PROBLEM(VXK_F32, .cin = 1, .cout = 1, .in = {2, 3, 4}, .kernel = {3, 3, 3}, .bias = true,
                     .params = {.transposed = true,
                                .stride = {2, 2, 2},
                                .pad_before = {0, 1, 1},
                                .pad_after = {0, 1, 1},
                                .output_padding = {1, 0, 1}});
    assert_output_extents(beyond, 6, 5, 8);
    verify_every_row(device_of(state), beyond, NULL, verify_last_plane_is_the_bias);

    conv_problem within = CONV_PROBLEM(VXK_F32, .cin = 1, .cout = 1, .in = {6, 6, 6}, .kernel = {2, 2, 2},
                                       .params = {.transposed = true,
                                                  .dilation = {2, 2, 2},
                                                  .pad_before = {3, 3, 3},
                                                  .pad_after = {3, 3, 3},
                                                  .output_padding = {1, 1, 1}});
    assert_output_extents(within, 3, 3, 3);
    verify_every_row(device_of(state), within, fill_ones, verify_eights);
}

static void transposed_same_padding_multiplies_the_extents(void **state) {
    conv_problem problem = CONV_PROBLEM(
        VXK_F32, .cin = 6, .cout = 4, .in = {5, 5, 5}, .kernel = {3, 1, 4}, .bias = true,
        .params = {.transposed = true, .groups = 2, .stride = {2, 2, 3}, .padding = VXK_PAD_SAME});
    assert_output_extents(problem, 10, 10, 15);
    check_problem(state, problem);
}

// Under taps of 1, 10 and 100, the inputs 1, 2, 3 tell where each tap went.
static void fill_digits(conv_case *c) {
    for (int64_t i = 0; i < 3; i++) set_element(&c->volume, i, (double)i + 1);
    for (int64_t i = 0; i < 3; i++) set_element(&c->filter, i, i == 0 ? 1 : i == 1 ? 10 : 100);
}

static void verify_digits(conv_case *c, const vxk_tensor *y) {
    static const double transposed[] = {1, 10, 102, 20, 203, 30, 300}, upsampled[] = {211, 221, 322, 332};
    assert_int_equal(count_elements(y), c->params.transposed ? VXK_COUNT(transposed) : VXK_COUNT(upsampled));
    for (int64_t i = 0; i < count_elements(y); i++)
        verify_element(c, y, i, (c->params.transposed ? transposed : upsampled)[i]);
}

static void phases_interleave_in_order(void **state) {
    conv_problem transposed =
                     CONV_PROBLEM(VXK_F32, .cin = 1, .cout = 1, .in = {1, 1, 3}, .kernel = {1, 1, 3}),
                 upsampled = transposed;
    transposed.params = (vxk_conv3d_params){.transposed = true, .stride = {1, 1, 2}};
    upsampled.params.upsampling[2] = 2;
    verify_every_row(device_of(state), transposed, fill_digits, verify_digits);
    verify_every_row(device_of(state), upsampled, fill_digits, verify_digits);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_FAST_DEVICES(a_stride_may_dwarf_the_input),
        ON_FAST_DEVICES(degenerate_extents),
        ON_FAST_DEVICES(output_padding_is_computed),
        ON_FAST_DEVICES(transposed_same_padding_multiplies_the_extents),
        ON_FAST_DEVICES(phases_interleave_in_order),
        ON_FAST_DEVICES(every_remainder_of_channels),
        ON_FAST_DEVICES(every_remainder_of_extents),
        ON_FAST_DEVICES(no_parameter_is_ignored),
        ON_FAST_DEVICES(all_pairs_of_layouts_agree),
        ON_FAST_DEVICES(ceil_mode_keeps_a_window_outside_the_input),
        ON_FAST_DEVICES(same_padding_puts_the_odd_voxel_after),
        ON_FAST_DEVICES(an_empty_input_with_padding_gives_the_bias),
        ON_ALL_DEVICES(an_empty_batch_writes_nothing),
        ON_FAST_DEVICES(an_input_may_repeat_elements),
    };
    return RUN_TESTS(tests);
}
