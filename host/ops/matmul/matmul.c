// vxk_matmul(): checks, and the reference.
#include "ops/copy/checks.h"
#include "ops/copy/reference.h"
#include "ops/matmul/product.h"
#include "tensor/broadcast.h"
#include "tensor/element.h"
#include <voxkern/matmul.h>

// The two matrix axes of a factor, which keeps its other axes as the batch.
typedef struct factor {
    vxk_tensor batch;
    int64_t outer, depth, outer_step, depth_step;
} factor;

static factor split_factor(const vxk_tensor *x, bool depth_is_last) {
    factor f = {.batch = *x, .outer = 1, .depth = x->shape[0], .depth_step = x->strides[0]};
    f.batch.rank = (int)vxk_max(x->rank - 2, 0);
    if (x->rank == 1) return f;
    int depth = f.batch.rank + depth_is_last, outer = f.batch.rank + !depth_is_last;
    return (factor){f.batch, x->shape[outer], x->shape[depth], x->strides[outer], x->strides[depth]};
}

static vxk_status check_operand(const vxk_tensor *x, const vxk_tensor *a, const char *role) {
    VXK_TRY(vxk_check_shape(x, role));
    VXK_REQUIRE(x->dtype == VXK_F32 || x->dtype == VXK_F16, "%s has type %s, expected f32 or f16", role,
                vxk_dtype_name(x->dtype));
    VXK_REQUIRE(x->dtype == a->dtype, "%s has type %s, but a has type %s", role, vxk_dtype_name(x->dtype),
                vxk_dtype_name(a->dtype));
    return VXK_OK;
}

static vxk_status check_addend(const vxk_tensor *c, const vxk_tensor *output) {
    VXK_TRY(check_operand(c, output, "c"));
    vxk_tensor both = *output;
    VXK_REQUIRE(vxk_broadcast_shape(&both, c) && vxk_check_matches(&both, output, "c") == VXK_OK,
                "c has shape %s, which does not broadcast to the output's %s", vxk_format_shape(c).text,
                vxk_format_shape(output).text);
    return VXK_OK;
}

static vxk_status resolve(const vxk_matmul_params *params, const vxk_tensor *a, const vxk_tensor *b,
                          const vxk_tensor *c, vxk_tensor *output) {
    VXK_REQUIRE(params, "the parameters are NULL");
    VXK_TRY(check_operand(a, a, "a"));
    VXK_TRY(check_operand(b, a, "b"));
    VXK_REQUIRE(a->rank > 0 && b->rank > 0, "%s is a scalar, not a vector or a matrix", a->rank ? "b" : "a");
    factor left = split_factor(a, !params->transposes_a), right = split_factor(b, params->transposes_b);
    VXK_REQUIRE(left.depth == right.depth,
                "a of shape %s gives %" PRId64 " columns, but b of shape %s gives %" PRId64 " rows",
                vxk_format_shape(a).text, left.depth, vxk_format_shape(b).text, right.depth);
    *output = (vxk_tensor){.dtype = a->dtype};
    VXK_REQUIRE(vxk_broadcast_shape(output, &left.batch) && vxk_broadcast_shape(output, &right.batch),
                "the leading axes of a, of shape %s, and of b, of shape %s, do not broadcast",
                vxk_format_shape(a).text, vxk_format_shape(b).text);
    if (a->rank > 1) output->shape[output->rank++] = left.outer;
    if (b->rank > 1) output->shape[output->rank++] = right.outer;
    VXK_TRY(vxk_check_shape(output, "output"));
    return c ? check_addend(c, output) : VXK_OK;
}

// For a view of the output's shape.
static vxk_matrices split_result(const vxk_tensor *view, bool has_rows, bool has_columns) {
    vxk_matrices m = {.batch = *view};
    if (has_columns) m.column_step = view->strides[--m.batch.rank];
    if (has_rows) m.row_step = view->strides[--m.batch.rank];
    return m;
}

static double read_entry(const vxk_matrices *m, const char *matrix, int64_t row, int64_t column) {
    return vxk_read_element(matrix, m->batch.dtype, row * m->row_step + column * m->column_step);
}

static void reference_matrix(const vxk_product *p, const vxk_index *index) {
    const char *a = p->depth ? vxk_element_at(&p->a.batch, index) : NULL;
    const char *b = p->depth ? vxk_element_at(&p->b.batch, index) : NULL;
    for (int64_t row = 0; row < p->rows; row++) {
        for (int64_t column = 0; column < p->columns; column++) {
            double sum = 0;
            for (int64_t k = 0; k < p->depth; k++)
                sum += read_entry(&p->a, a, row, k) * read_entry(&p->b, b, k, column);
            sum *= p->alpha;
            if (p->adds) sum += p->beta * read_entry(&p->c, vxk_element_at(&p->c.batch, index), row, column);
            vxk_write_element(vxk_element_at(&p->y.batch, index), p->y.batch.dtype,
                              row * p->y.row_step + column * p->y.column_step, sum);
        }
    }
}

typedef struct problem {
    const vxk_matmul_params *params;
    bool adds;
} problem;

static vxk_product describe(const problem *given, const vxk_tensor *inputs, const vxk_tensor *y) {
    const vxk_matmul_params *params = given->params;
    const vxk_tensor *a = &inputs[0], *b = &inputs[1];
    factor left = split_factor(a, !params->transposes_a), right = split_factor(b, params->transposes_b);
    vxk_product p = {.rows = left.outer,
                     .columns = right.outer,
                     .depth = left.depth,
                     .y = split_result(y, a->rank > 1, b->rank > 1),
                     .alpha = params->scales ? params->alpha : 1,
                     .beta = params->scales ? params->beta : 1};
    p.a = (vxk_matrices){vxk_broadcast_view(&left.batch, &p.y.batch), left.outer_step, left.depth_step};
    p.b = (vxk_matrices){vxk_broadcast_view(&right.batch, &p.y.batch), right.depth_step, right.outer_step};
    // As in BLAS, a NaN in `c` does not count when beta is 0.
    p.adds = given->adds && p.beta != 0;
    vxk_tensor c = p.adds ? vxk_broadcast_view(&inputs[2], y) : *y;
    p.c = split_result(&c, a->rank > 1, b->rank > 1);
    return p;
}

static vxk_status run(vxk_device *device, const void *context, const vxk_tensor *inputs,
                      const vxk_tensor *y) {
    vxk_product p = describe(context, inputs, y);
    if (device->info.kind != VXK_DEVICE_REFERENCE) return vxk_product_run(device, &p);
    vxk_index index = {0};
    do reference_matrix(&p, &index);
    while (vxk_next_index(&p.y.batch, &index));
    return VXK_OK;
}

vxk_status vxk_matmul_output(const vxk_matmul_params *params, const vxk_tensor *a, const vxk_tensor *b,
                             const vxk_tensor *c, vxk_tensor *y) {
    vxk_tensor output;
    vxk_status status = resolve(params, a, b, c, &output);
    if (status == VXK_OK) status = vxk_describe_output(&output, y);
    return vxk_blame("matmul", status);
}

static vxk_status multiply(vxk_device *device, const vxk_matmul_params *params, const vxk_tensor *a,
                           const vxk_tensor *b, const vxk_tensor *c, const vxk_tensor *y) {
    vxk_tensor output;
    VXK_TRY(resolve(params, a, b, c, &output));
    VXK_TRY(vxk_check_matches(y, &output, "output"));
    vxk_tensor inputs[] = {*a, *b, c ? *c : *a};
    return vxk_call(device, run, &(problem){params, c != NULL}, inputs, c ? 3 : 2, y, 1);
}

vxk_status vxk_matmul(vxk_device *device, const vxk_matmul_params *params, const vxk_tensor *a,
                      const vxk_tensor *b, const vxk_tensor *c, const vxk_tensor *y) {
    return vxk_blame("matmul", multiply(device, params, a, b, c, y));
}
