#include "ops/conv3d/prepare.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "ops/conv3d/phases.h"
#include "tensor/tensor.h"
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(misc-no-recursion): a piece has no pieces
typedef struct vxk_conv3d_piece {
    struct vxk_conv3d_piece *next;
    vxk_conv3d_phase phase;
    vxk_conv3d_op op;
} piece;

void vxk_conv3d_release(vxk_conv3d_op *op) {
    while (op->pieces) {
        piece *first = op->pieces;
        op->pieces = first->next;
        vxk_conv3d_release(&first->op);
        free(first);
    }
    while (op->buffer_count > 0) vxk_buffer_destroy(op->buffers[--op->buffer_count]);
    free(op->state);
    op->state = NULL;
    op->info.weights = op->info.workspace = 0;
    op->moment_parts = 0;
}

static vxk_status prepare_choice(vxk_conv3d_op *op, const vxk_conv3d_choice *choice);

// A piece takes the whole's choice if it can, which keeps the number of programs down.
static vxk_status choose_for_piece(const vxk_conv3d_op *whole, vxk_conv3d_op *op) {
    vxk_conv3d_ranking ranking = {0};
    vxk_status status = vxk_conv3d_rank(op, whole->info.algorithm, false, &ranking);
    if (status == VXK_ERROR_UNSUPPORTED) status = vxk_conv3d_rank(op, NULL, false, &ranking);
    if (status == VXK_OK) status = vxk_conv3d_prepare(op, ranking);
    free(ranking.choices);
    return status;
}

typedef enum piece_kind { ONE_PHASE, ALL_PHASES, BIAS_ALONE } piece_kind;

static void gather_weights(const vxk_conv3d_op *whole, const vxk_conv3d_phase *phase, piece_kind kind,
                           float *weights) {
    if (kind == ONE_PHASE) vxk_conv3d_add_phase_weights(&whole->problem, &whole->filter, phase, weights);
    for (int64_t i = 0; kind == ALL_PHASES && i < vxk_conv3d_phase_count(&whole->problem); i++) {
        vxk_conv3d_phase joined = vxk_conv3d_joined_phase(&whole->problem, i);
        vxk_conv3d_add_phase_weights(&whole->problem, &whole->filter, &joined, weights);
        weights += vxk_conv3d_weight_count(&joined.problem);
    }
}

// It will run before those that were added earlier.
static vxk_status add_piece(vxk_conv3d_op *whole, const vxk_conv3d_phase *phase, piece_kind kind) {
    piece *added = vxk_calloc(1, sizeof *added);
    if (!added) return VXK_ERROR_MEMORY;
    *added = (piece){.next = whole->pieces, .phase = *phase};
    whole->pieces = added;
    vxk_conv3d_op *op = &added->op;
    *op = (vxk_conv3d_op){.device = whole->device,
                          .problem = phase->problem,
                          .joined = kind == ALL_PHASES ? &whole->problem : NULL,
                          .filter = {.bias = whole->filter.bias, .finite = whole->filter.finite},
                          .fusion = whole->fusion,
                          .in_network = whole->in_network,
                          .estimates = whole->estimates};
    memcpy(op->info.problem, whole->info.problem, sizeof op->info.problem);
    float *weights = NULL;
    if (!op->estimates) {
        int64_t count = vxk_conv3d_weight_count(&op->problem);
        op->filter.weights = weights = vxk_calloc(count, sizeof *weights);
        if (!weights) return VXK_ERROR_MEMORY;
        gather_weights(whole, phase, kind, weights);
        vxk_conv3d_filter_measure(weights, count, &op->filter);
    }
    vxk_status status = op->joined ? prepare_choice(op, &whole->choice) : choose_for_piece(whole, op);
    free(weights);
    op->filter = (vxk_conv3d_filter){0};
    whole->info.weights += op->info.weights;
    if (op->info.workspace > whole->info.workspace) whole->info.workspace = op->info.workspace;
    whole->moment_parts += op->moment_parts;
    return status;
}

static vxk_status prepare_pieces(vxk_conv3d_op *op) {
    vxk_conv3d_phase phase;
    if (op->choice.algorithm->phases == VXK_PHASES_JOINED && vxk_conv3d_join_phases(&op->problem, &phase))
        return add_piece(op, &phase, ALL_PHASES);
    for (int64_t i = 0; i < vxk_conv3d_phase_count(&op->problem); i++)
        if (vxk_conv3d_find_phase(&op->problem, i, &phase)) VXK_TRY(add_piece(op, &phase, ONE_PHASE));
    if (!vxk_conv3d_has_gaps(&op->problem)) return VXK_OK;
    phase = vxk_conv3d_bias_phase(&op->problem);
    return add_piece(op, &phase, BIAS_ALONE);
}

static vxk_status prepare_choice(vxk_conv3d_op *op, const vxk_conv3d_choice *choice) {
    op->choice = *choice;
    vxk_conv3d_format_choice(choice, op->info.algorithm, sizeof op->info.algorithm);
    if (vxk_conv3d_is_split(op, choice->algorithm)) return prepare_pieces(op);
    op->state = vxk_calloc((int64_t)choice->algorithm->state_size, 1);
    if (!op->state) return VXK_ERROR_MEMORY;
    VXK_TRY(choice->algorithm->prepare(op));
    return op->estimates ? VXK_OK : vxk_device_reserve(op->device, op->info.workspace);
}

// An algorithm that fails to prepare gives way to the next one; its other settings would likely fail too.
vxk_status vxk_conv3d_prepare(vxk_conv3d_op *op, vxk_conv3d_ranking ranking) {
    for (;;) {
        vxk_status status = prepare_choice(op, &ranking.choices[0]);
        if (status != VXK_ERROR_BUILD && status != VXK_ERROR_UNSUPPORTED) return status;
        vxk_conv3d_release(op);
        size_t kept = 0;
        for (size_t i = 1; i < ranking.count; i++)
            if (status == VXK_ERROR_UNSUPPORTED || ranking.choices[i].algorithm != op->choice.algorithm)
                ranking.choices[kept++] = ranking.choices[i];
        ranking.count = kept;
        if (kept == 0) return status;
        vxk_log(&op->device->logger, VXK_LOG_WARNING, "%s gives way to %s: %s", op->info.algorithm,
                ranking.choices[0].algorithm->name, vxk_last_error());
    }
}

// Keeps every `step`th voxel from `first` on. Rows read no shapes.
static void narrow(vxk_tensor *view, int axis, int64_t first, int64_t step) {
    view->offset += first * view->strides[axis] * (int64_t)vxk_dtype_size(view->dtype);
    view->strides[axis] *= step;
}

static vxk_conv3d_operands operands_of(const piece *p, vxk_conv3d_operands o) {
    const vxk_conv3d_phase *phase = &p->phase;
    for (int i = 0; i < 3; i++) {
        const vxk_conv3d_axis *a = &phase->problem.axes[i];
        int axis = vxk_depth_axis(phase->problem.layout) + i;
        int64_t step = a->out > 1 && !p->op.joined ? phase->out_step[i] : 1;
        if (a->in > 0) narrow(&o.x, axis, vxk_max(phase->origin[i], 0), 1);
        narrow(&o.y, axis, phase->first_out[i], step);
        narrow(&o.extras.residual, axis, phase->first_out[i], step);
    }
    return o;
}

vxk_status vxk_conv3d_launch(const vxk_conv3d_op *op, vxk_conv3d_operands operands) {
    if (!op->pieces) return op->choice.algorithm->run(op, &operands);
    for (const piece *p = op->pieces; p; p = p->next) {
        VXK_TRY(vxk_conv3d_launch(&p->op, operands_of(p, operands)));
        narrow(&operands.extras.moments, 1, p->op.moment_parts, 1);
    }
    return VXK_OK;
}
// NOLINTEND(misc-no-recursion)
