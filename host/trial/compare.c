#include "base/text.h"
#include "tensor/element.h"
#include "tensor/tensor.h"
#include <inttypes.h>
#include <string.h>
#include <voxkern/trial.h>

typedef struct tally {
    double squared_error, squared_expected;
    int64_t unequal;
    double worst_error;
    int64_t worst_index[VXK_MAX_RANK];
    const char *worst_actual, *worst_expected;
} tally;

// Where values are not finite, there is only right and wrong.
static double error_of(double actual, double expected) {
    if (isfinite(actual) && isfinite(expected)) return fabs(actual - expected);
    return actual == expected || (isnan(actual) && isnan(expected)) ? 0 : INFINITY;
}

static void count_pair(tally *t, vxk_dtype dtype, size_t size, const char *actual, const char *expected,
                       const int64_t *index) {
    double value = vxk_read_element(expected, dtype, 0);
    if (isfinite(value)) t->squared_expected += value * value;
    if (memcmp(actual, expected, size) == 0) return;
    double error = error_of(vxk_read_element(actual, dtype, 0), value);
    t->squared_error += error * error;
    if (t->unequal++ > 0 && error <= t->worst_error) return;
    t->worst_error = error;
    t->worst_actual = actual;
    t->worst_expected = expected;
    memcpy(t->worst_index, index, sizeof t->worst_index);
}

static tally count_all(const vxk_tensor *a, const vxk_tensor *e) {
    tally t = {0};
    int64_t index[VXK_MAX_RANK] = {0}, a_at = a->offset, e_at = e->offset;
    int64_t size = (int64_t)vxk_dtype_size(a->dtype);
    for (int64_t left = vxk_element_count(a); left > 0; left--) {
        count_pair(&t, a->dtype, (size_t)size, (const char *)a->data + a_at, (const char *)e->data + e_at,
                   index);
        for (int i = a->rank - 1; i >= 0; i--) {
            int64_t step = index[i] + 1 < a->shape[i] ? 1 : -index[i];
            index[i] += step;
            a_at += step * a->strides[i] * size;
            e_at += step * e->strides[i] * size;
            if (step == 1) break;
        }
    }
    return t;
}

static vxk_status describe_mismatch(const vxk_tensor *tensor, const tally *t, vxk_difference found) {
    char text[512] = "";
    if (found.bound > 0 && vxk_is_float(tensor->dtype))
        vxk_append(text, sizeof text, "the relative error is %.3g, over the bound of %.3g",
                   found.relative_error, found.bound);
    else
        vxk_append(text, sizeof text, "%" PRId64 " of %" PRId64 " elements differ", t->unequal,
                   vxk_element_count(tensor));
    vxk_append(text, sizeof text, "; element %s is ", vxk_format_list(t->worst_index, tensor->rank).text);
    return VXK_FAIL(VXK_ERROR_MISMATCH, "%s%.9g, expected %.9g", text,
                    vxk_read_element(t->worst_actual, tensor->dtype, 0),
                    vxk_read_element(t->worst_expected, tensor->dtype, 0));
}

static vxk_status view_in_host_memory(const vxk_tensor *tensor, const char *role, vxk_tensor *view) {
    VXK_TRY(vxk_make_view(tensor, role, view));
    VXK_REQUIRE(!view->buffer, "%s must be in host memory", role);
    return VXK_OK;
}

vxk_status vxk_compare(const vxk_tensor *actual, const vxk_tensor *expected, double bound,
                       vxk_difference *difference) {
    vxk_tensor a, e;
    VXK_TRY(view_in_host_memory(expected, "the expected tensor", &e));
    VXK_TRY(view_in_host_memory(actual, "the result", &a));
    VXK_TRY(vxk_check_matches(&a, &e, "the result"));
    VXK_REQUIRE(bound >= 0, "the bound is %g; the least is 0", bound);
    tally t = count_all(&a, &e);
    vxk_difference found = {sqrt(t.squared_error / (t.squared_expected > 0 ? t.squared_expected : 1)), bound};
    if (difference) *difference = found;
    double error = vxk_is_float(a.dtype) ? found.relative_error : t.worst_error;
    bool agrees = t.unequal == 0 || (bound > 0 && error <= bound);
    return agrees ? VXK_OK : describe_mismatch(&a, &t, found);
}
