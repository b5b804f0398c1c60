#include "support/tensors.h"

#include "support/harness.h"
#include "tensor/element.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GUARD_BYTES = 256 };

static int64_t element_size(const vxk_tensor *view) { return (int64_t)vxk_dtype_size(view->dtype); }

static vxk_tensor description_of(vxk_tensor like) {
    vxk_tensor view = {.dtype = like.dtype, .rank = like.rank, .offset = GUARD_BYTES};
    memcpy(view.shape, like.shape, sizeof view.shape);
    return view;
}

static test_tensor allocate(vxk_tensor view, int64_t elements) {
    test_tensor tensor = {view, (size_t)(elements * element_size(&view)) + 2 * (size_t)GUARD_BYTES};
    assert_int_equal(posix_memalign(&tensor.view.data, 64, tensor.size), 0);
    poison_tensor(&tensor);
    return tensor;
}

test_tensor dense_tensor(vxk_tensor like) { return allocate(description_of(like), count_elements(&like)); }

test_tensor strided_tensor(vxk_tensor like, test_random *random) {
    vxk_tensor view = description_of(like);
    int order[VXK_MAX_RANK] = {0};
    bool shuffled = random_chance(random, 25);
    for (int i = 0; i < view.rank; i++) {
        int other = shuffled ? (int)random_int(random, 0, i) : i;
        order[i] = order[other];
        order[other] = i;
    }
    int64_t pitch = 1, first = random_int(random, 0, 3), span = first + 1;
    for (int i = view.rank - 1; i >= 0; i--) {
        int64_t extent = vxk_max(view.shape[order[i]], 1);
        if (random_chance(random, 10)) pitch *= 2;
        bool reversed = random_chance(random, 15);
        view.strides[order[i]] = reversed ? -pitch : pitch;
        if (reversed) first += pitch * (extent - 1);
        span += pitch * (extent - 1);
        pitch *= extent + (random_chance(random, 30) ? random_int(random, 1, 3) : 0);
    }
    view.offset += first * element_size(&view);
    return allocate(view, span);
}

void free_tensor(test_tensor *tensor) {
    free(tensor->view.data);
    *tensor = (test_tensor){0};
}

void poison_tensor(test_tensor *tensor) { memset(tensor->view.data, POISON, tensor->size); }

bool guards_are_intact(const test_tensor *tensor) {
    vxk_tensor copy = tensor->view;
    unsigned char *bytes = copy.data = malloc(tensor->size);
    if (!bytes) fail_test("out of memory");
    memcpy(bytes, tensor->view.data, tensor->size);
    for (int64_t i = count_elements(&copy) - 1; i >= 0; i--)
        memset(element_at(&copy, i), POISON, (size_t)element_size(&copy));
    size_t intact = 0;
    while (intact < tensor->size && bytes[intact] == POISON) intact++;
    free(bytes);
    return intact == tensor->size;
}

vxk_tensor upload_tensor(vxk_device *device, const test_tensor *tensor) {
    vxk_tensor uploaded = tensor->view;
    uploaded.data = NULL;
    assert_ok(vxk_buffer_create(device, tensor->size, &uploaded.buffer));
    assert_ok(vxk_buffer_write(uploaded.buffer, 0, tensor->size, tensor->view.data));
    return uploaded;
}

void download_tensor(vxk_tensor uploaded, test_tensor *tensor) {
    assert_ok(vxk_buffer_read(uploaded.buffer, 0, tensor->size, tensor->view.data));
    vxk_buffer_destroy(uploaded.buffer);
}

int64_t count_elements(const vxk_tensor *view) {
    int64_t count = 1;
    for (int i = 0; i < view->rank; i++) count *= view->shape[i];
    return count;
}

void *element_at(const vxk_tensor *view, int64_t index) {
    bool dense = !view->literal_strides;
    for (int i = 0; i < view->rank; i++) dense = dense && view->strides[i] == 0;
    int64_t position = dense ? index : 0;
    for (int i = view->rank - 1; !dense && i >= 0; i--) {
        position += index % view->shape[i] * view->strides[i];
        index /= view->shape[i];
    }
    return (char *)view->data + view->offset + position * element_size(view);
}

double get_element(const vxk_tensor *view, int64_t index) {
    return vxk_read_element(element_at(view, index), view->dtype, 0);
}

void set_element(const vxk_tensor *view, int64_t index, double value) {
    vxk_write_element(element_at(view, index), view->dtype, 0, value);
}

static bool is_real(const vxk_tensor *view) { return view->dtype == VXK_F32 || view->dtype == VXK_F16; }

void fill_random(const vxk_tensor *view, test_random *random) {
    for (int64_t i = 0, count = count_elements(view); i < count; i++) {
        if (is_real(view))
            set_element(view, i, random_real(random));
        else
            memcpy(element_at(view, i), &(uint64_t){random_bits(random)}, (size_t)element_size(view));
    }
}

void fill_constant(const vxk_tensor *view, double value) {
    for (int64_t i = 0, count = count_elements(view); i < count; i++) set_element(view, i, value);
}

static char difference_text[256];

static const char *describe_element(const vxk_tensor *actual, const vxk_tensor *expected, int64_t index) {
    if (actual->dtype <= VXK_S32)
        snprintf(difference_text, sizeof difference_text, "element %" PRId64 " is %.9g, expected %.9g", index,
                 get_element(actual, index), get_element(expected, index));
    else
        snprintf(difference_text, sizeof difference_text, "element %" PRId64 " differs", index);
    return difference_text;
}

static bool have_same_shape(const vxk_tensor *a, const vxk_tensor *b) {
    return a->dtype == b->dtype && a->rank == b->rank &&
           memcmp(a->shape, b->shape, (size_t)a->rank * sizeof *a->shape) == 0;
}

const char *compare_bits(const vxk_tensor *actual, const vxk_tensor *expected) {
    if (!have_same_shape(actual, expected)) return "the types or shapes differ";
    for (int64_t i = 0, count = count_elements(actual); i < count; i++)
        if (memcmp(element_at(actual, i), element_at(expected, i), (size_t)element_size(actual)) != 0)
            return describe_element(actual, expected, i);
    return NULL;
}

typedef struct deviation {
    double relative;
    int64_t worst;     // the element that is furthest off
    int64_t misplaced; // the first at which a NaN or Inf is not matched, or -1
} deviation;

static deviation measure(const vxk_tensor *actual, const vxk_tensor *expected) {
    deviation d = {.misplaced = -1};
    double error = 0, norm = 0, largest = 0;
    for (int64_t i = count_elements(actual) - 1; i >= 0; i--) {
        double a = get_element(actual, i), e = get_element(expected, i);
        if (isfinite(a) != isfinite(e) || (isinf(e) && a != e) || (isnan(e) && !isnan(a))) d.misplaced = i;
        if (!isfinite(e)) continue;
        error += (a - e) * (a - e);
        norm += e * e;
        if (fabs(a - e) > largest) largest = fabs(a - e), d.worst = i;
    }
    d.relative = error == 0 ? 0 : sqrt(error / norm);
    return d;
}

double relative_error(const vxk_tensor *actual, const vxk_tensor *expected) {
    return measure(actual, expected).relative;
}

const char *compare_results(const vxk_tensor *actual, const vxk_tensor *expected) {
    if (!is_real(actual) || !have_same_shape(actual, expected)) return compare_bits(actual, expected);
    deviation d = measure(actual, expected);
    if (d.misplaced >= 0) return describe_element(actual, expected, d.misplaced);
    if (d.relative <= (actual->dtype == VXK_F16 ? 2e-3 : 2e-5)) return NULL;
    size_t used = strlen(describe_element(actual, expected, d.worst));
    snprintf(difference_text + used, sizeof difference_text - used, "; the relative L2 error is %.3g",
             d.relative);
    return difference_text;
}

void check_match(const char *difference, const char *file, int line) {
    if (difference) fail_at(file, line, "%s", difference);
}
