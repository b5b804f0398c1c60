// Simplifies a product, and hands it to a kernel.
#include "ops/matmul/plan.h"

#include "ops/matmul/product.h"
#include <inttypes.h>

static matrix_view view_of(const vxk_matrices *m) {
    int64_t size = (int64_t)vxk_dtype_size(m->batch.dtype);
    matrix_view view = {m->batch.offset, m->row_step * size, m->column_step * size, {0}};
    for (int i = 0, kept = 0; i < m->batch.rank; i++)
        if (m->batch.shape[i] > 1) view.batch[kept++] = m->batch.strides[i] * size;
    return view;
}

// Matrices that share their `b` and follow each other are one taller matrix.
static bool fold_last_axis(matmul_args *p) {
    int last = p->batch_rank - 1;
    if (last < 0 || p->b.batch[last] != 0) return false;
    matrix_view *views[] = {&p->a, &p->c, &p->y};
    for (int i = 0; i < 3; i++)
        if (p->rows > 1 && views[i]->batch[last] != p->rows * views[i]->row) return false;
    for (int i = 0; i < 3 && p->rows == 1; i++) views[i]->row = views[i]->batch[last];
    p->rows *= p->batch[--p->batch_rank];
    return true;
}

static matrix_view turned(matrix_view view) {
    int64_t row = view.row;
    view.row = view.column;
    view.column = row;
    return view;
}

// The transposed output is the product of the transposed factors in the other order.
static void transpose(vxk_product_plan *plan) {
    const vxk_product_plan given = *plan;
    plan->a = given.b, plan->args.a = turned(given.args.b);
    plan->b = given.a, plan->args.b = turned(given.args.a);
    plan->args.c = turned(given.args.c), plan->args.y = turned(given.args.y);
    plan->args.rows = given.args.columns, plan->args.columns = given.args.rows;
}

// Lanes hold columns, so there should be many, and next to each other in the output.
static bool is_better_transposed(const matmul_args *p) {
    if (p->rows <= VXK_THIN_ROWS || p->columns <= VXK_THIN_ROWS) return p->columns < p->rows;
    return imaxabs(p->y.row) < imaxabs(p->y.column);
}

vxk_status vxk_product_run(vxk_device *device, const vxk_product *p) {
    const vxk_tensor *y = &p->y.batch;
    vxk_product_plan plan = {.args = {view_of(&p->a), view_of(&p->b), view_of(&p->c), view_of(&p->y), p->rows,
                                      p->columns, p->depth, .type = (int)y->dtype, .alpha = p->alpha,
                                      .beta = p->adds ? p->beta : 0},
                             .matrices = 1,
                             .a = p->depth ? p->a.batch.buffer : y->buffer,
                             .b = p->depth ? p->b.batch.buffer : y->buffer,
                             .c = p->c.batch.buffer,
                             .y = y->buffer};
    for (int i = 0; i < y->rank; i++)
        if (y->shape[i] > 1) plan.args.batch[plan.args.batch_rank++] = y->shape[i];
    while (fold_last_axis(&plan.args)) continue;
    for (int i = 0; i < plan.args.batch_rank; i++) plan.matrices *= plan.args.batch[i];
    if (is_better_transposed(&plan.args)) transpose(&plan);
    return device->family == VXK_FAMILY_CPU ? vxk_product_on_cpu(device, &plan)
                                            : vxk_product_on_gpu(device, &plan);
}
