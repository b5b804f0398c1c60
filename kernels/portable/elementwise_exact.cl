// A chain of steps on 64-bit integers, a tile at a time. It also makes the conversions that f32 cannot carry.
#include "portable/elementwise_tiles.h"

OUTLINED void widen(GLOBAL i64 *restrict to, GLOBAL const char *restrict from, int type, int count) {
    if (is_float_type(type)) type = type == TYPE_F64 ? TYPE_S64 : type == TYPE_F32 ? TYPE_U32 : TYPE_U16;
    UNROLLED_FOR (int fixed = TYPE_U8; fixed <= TYPE_BOOL; fixed++)
        if (type == fixed && fixed != TYPE_F64)
            VECTOR_FOR (i64 i = 0; i < count; i++)
                to[i] = read_element(from + i * size_of_type(fixed), fixed);
}

INLINE void narrow_to(GLOBAL char *restrict to, int type, GLOBAL const i64 *restrict from, int count) {
    VECTOR_FOR (i64 i = 0; i < count; i++) write_element(to + i * size_of_type(type), type, from[i]);
}

OUTLINED void narrow(GLOBAL char *restrict to, int type, GLOBAL const i64 *restrict from, int count) {
    switch (type == TYPE_BOOL ? 0 : size_of_type(type)) {
    case 0: narrow_to(to, TYPE_BOOL, from, count); break;
    case 1: narrow_to(to, TYPE_U8, from, count); break;
    case 2: narrow_to(to, TYPE_U16, from, count); break;
    case 4: narrow_to(to, TYPE_U32, from, count); break;
    default: narrow_to(to, TYPE_U64, from, count);
    }
}

INLINE GLOBAL const i64 *input_list(worker_state *w, int operand) {
    const box *b = &w->boxes[operand];
    GLOBAL i64 *staged = (GLOBAL i64 *)slot_of(w, operand);
    // In place, the output would overlap a list that is not staged.
    if (b->size == sizeof(i64) && is_flat(b) && b->first != w->boxes->first)
        return (GLOBAL const i64 *)b->first;
    if (!was_staged(w, operand, b))
        widen(staged, flatten(b, spare_slot(w, 0)), w->args->chain.types[operand], b->width * b->rows);
    return staged;
}

OUTLINED void take_step(const chain_step *step, bool is_unsigned, GLOBAL i64 *restrict to,
                        GLOBAL const i64 *restrict v, GLOBAL const i64 *restrict b, int count) {
    i64 beta = exact_constant(step->kind, step->beta, is_unsigned);
    UNROLLED_FOR (int kind = STEP_ADD; kind <= STEP_RELU; kind++) {
        if (step->kind != kind || is_unsigned || kind == STEP_DIV) continue;
        VECTOR_FOR (int i = 0; i < count; i++) to[i] = exact_step(kind, v[i], b[i], beta, false);
        return;
    }
    ROLLED_FOR (int i = 0; i < count; i++) to[i] = exact_step(step->kind, v[i], b[i], beta, is_unsigned);
}

INLINE GLOBAL const i64 *second_operand(worker_state *w, const chain_step *step, int count) {
    if (step->operand) return input_list(w, step->operand);
    GLOBAL i64 *constants = (GLOBAL i64 *)spare_slot(w, 0);
    i64 alpha = exact_constant(step->kind, step->alpha, w->args->chain.is_unsigned);
    VECTOR_FOR (int i = 0; i < count; i++) constants[i] = alpha;
    return constants;
}

INLINE void run_tile(worker_state *w) {
    const chain_args *chain = &w->args->chain;
    int count = w->boxes->width * w->boxes->rows, from = chain->types[1], to = chain->types[0];
    GLOBAL const i64 *v = input_list(w, 1);
    ROLLED_FOR (int i = 0; i < chain->step_count; i++) {
        const chain_step *step = &chain->steps[i];
        GLOBAL const i64 *b = second_operand(w, step, count);
        GLOBAL i64 *results = (GLOBAL i64 *)spare_slot(w, 1 + i % 2);
        take_step(step, chain->is_unsigned, results, step->reversed ? b : v, step->reversed ? v : b, count);
        v = results;
    }
    if (is_float_type(from) || is_float_type(to)) {
        GLOBAL i64 *converted = (GLOBAL i64 *)spare_slot(w, 1);
        ROLLED_FOR (int i = 0; i < count; i++) converted[i] = convert_element(v[i], from, to);
        v = converted;
    }
    narrow(output_list(w), to, v, count);
    deliver(w);
}

KERNEL void elementwise_exact(TILE_PARAMS, tiled_chain_args args WORKER_PARAM) {
    GLOBAL char *buffers[] = OPERANDS;
    walk_tiles(&args, tickets, scratch, buffers, WORKER);
}
HOST_ENTRY(elementwise_exact, tiled_chain_args, TILE_BUFFERS)
