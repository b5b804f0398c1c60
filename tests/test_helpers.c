// The test helpers themselves: a comparison that cannot fail would hide every other fault.
#include "support/harness.h"
#include "support/tensors.h"
#include <math.h>

static void strided_tensors_keep_their_elements_apart(void **state) {
    (void)state;
    test_random random = {1};
    for (int round = 0; round < 200; round++) {
        test_tensor t = strided_tensor(SHAPE(VXK_S32, 3, 1, 4, 2), &random);
        for (int i = 0; i < 24; i++) set_element(&t.view, i, i);
        for (int i = 0; i < 24; i++) assert_int_equal(get_element(&t.view, i), i);
        assert_true(guards_are_intact(&t));
        ((char *)t.view.data)[t.size - 1] = 0;
        assert_false(guards_are_intact(&t));
        free_tensor(&t);
    }
}

static void comparisons_notice_differences(void **state) {
    (void)state;
    test_tensor actual = dense_tensor(SHAPE(VXK_F32, 4)), expected = dense_tensor(actual.view);
    fill_constant(&expected.view, 1);
    assert_non_null(compare_results(&actual.view, &expected.view));
    fill_constant(&actual.view, 1 + 1e-5);
    assert_close(&actual.view, &expected.view);
    assert_non_null(compare_bits(&actual.view, &expected.view));
    set_element(&actual.view, 2, 1.001);
    assert_contains(compare_results(&actual.view, &expected.view), "element 2");
    set_element(&expected.view, 2, INFINITY);
    assert_non_null(compare_results(&actual.view, &expected.view));
    free_tensor(&actual);
    free_tensor(&expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(strided_tensors_keep_their_elements_apart),
                                       cmocka_unit_test(comparisons_notice_differences)};
    return RUN_TESTS(tests);
}
