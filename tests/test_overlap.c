// The overlap checks against marking every byte.
#include "support/harness.h"
#include "support/tensors.h"
#include "tensor/overlap.h"
#include "tensor/tensor.h"
#include <string.h>

enum { ARENA = 8192, ROUNDS = 20000 };
static _Alignas(8) unsigned char arena[ARENA];

static vxk_tensor random_view(test_random *random) {
    static const vxk_dtype dtypes[] = {VXK_U8, VXK_F16, VXK_F32, VXK_F64};
    vxk_tensor tensor = {.dtype = RANDOM_PICK(random, dtypes), .literal_strides = true, .data = arena}, view;
    tensor.rank = (int)random_int(random, 0, 4);
    for (int i = 0; i < tensor.rank; i++) {
        tensor.shape[i] = random_int(random, 1, 4);
        tensor.strides[i] = random_int(random, -20, 20);
    }
    tensor.offset = ARENA / 2 + random_int(random, -12, 12) * (int64_t)vxk_dtype_size(tensor.dtype);
    assert_ok(vxk_make_view(&tensor, "view", &view));
    return view;
}

// Sets `mark` on the view's bytes, and returns the marks that were there.
static int mark_bytes(const vxk_tensor *view, int mark) {
    int found = 0;
    for (int64_t i = 0; i < count_elements(view); i++) {
        unsigned char *element = element_at(view, i);
        for (size_t byte = 0; byte < vxk_dtype_size(view->dtype); byte++) {
            found |= element[byte];
            element[byte] |= mark;
        }
    }
    return found;
}

static void both_checks_agree_with_brute_force(void **state) {
    (void)state;
    test_random random = {1};
    int overlapping = 0, interleaved = 0;
    for (int round = 0; round < ROUNDS; round++) {
        vxk_tensor a = random_view(&random), b = random_view(&random);
        memset(arena, 0, sizeof arena);
        assert_int_equal(vxk_view_overlaps_itself(&a), mark_bytes(&a, 1));
        bool shared = mark_bytes(&b, 2) & 1;
        vxk_extent first = vxk_view_extent(&a), second = vxk_view_extent(&b);
        assert_int_equal(vxk_views_overlap(&a, &b, second.begin - first.begin), shared);
        overlapping += shared;
        interleaved += !shared && first.begin < second.end && second.begin < first.end;
    }
    assert_true(overlapping > ROUNDS / 10 && interleaved > ROUNDS / 10);
}

static void channel_ranges_of_a_large_volume_are_apart(void **state) {
    (void)state;
    vxk_tensor half = {
        .dtype = VXK_U8, .rank = 4, .shape = {256, 256, 256, 16}, .strides = {1 << 21, 1 << 13, 32, 1}};
    assert_false(vxk_view_overlaps_itself(&half));
    assert_false(vxk_views_overlap(&half, &half, 16));
    assert_true(vxk_views_overlap(&half, &half, 15));
    assert_true(vxk_views_overlap(&half, &half, 17));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(both_checks_agree_with_brute_force),
                                       cmocka_unit_test(channel_ranges_of_a_large_volume_are_apart)};
    return RUN_TESTS(tests);
}
