// A chain of steps on 64-bit integers, a tile at a time. It also makes the conversions that f32 cannot carry.
#include "portable/elementwise_tiles.h"

INLINE int unsigned_type(int size) {
    return size == 1 ? TYPE_U8 : size == 2 ? TYPE_U16 : size == 4 ? TYPE_U32 : TYPE_U64;
}

OUTLINED void widen(GLOBAL i64 *to, GLOBAL const char *from, int type, int count) {
    UNROLLED_FOR (int fixed = TYPE_U8; fixed <= TYPE_BOOL; fixed++)
        if (type == fixed && size_of_type(fixed) < 8)
            VECTOR_FOR (i64 i = 0; i < count; i++)
                to[i] = read_element(from + i * size_of_type(fixed), fixed);
}

OUTLINED void narrow(GLOBAL char *to, int type, GLOBAL const i64 *from, int count) {
    UNROLLED_FOR (int shift = 0; shift < 4; shift++) {
        int size = 1 << shift;
        if (type == TYPE_BOOL || size != size_of_type(type)) continue;
        VECTOR_FOR (i64 i = 0; i < count; i++) write_element(to + i * size, unsigned_type(size), from[i]);
    }
    if (type == TYPE_BOOL)
        VECTOR_FOR (i64 i = 0; i < count; i++) write_element(to + i, TYPE_BOOL, from[i]);
}

INLINE GLOBAL const char *input_list(worker_state *w, int operand) {
    const box *b = &w->boxes[operand];
    GLOBAL char *staged = slot_of(w, operand);
    bool widens = b->size < w->args->lane_size;
    if (!widens && is_flat(b)) return b->first;
    if (was_staged(w, operand, b)) return staged;
    GLOBAL const char *flat = flatten(b, widens ? spare_slot(w, 0) : staged);
    if (widens) widen((GLOBAL i64 *)staged, flat, w->args->chain.types[operand], b->width * b->rows);
    return staged;
}

// Flat lists. `to` may be one of the others.
typedef struct step_lists {
    GLOBAL char *to;
    GLOBAL const char *v, *b;
    int count;
} step_lists;

INLINE void take_step_in(step_lists l, int type, int kind, i64 beta) {
    VECTOR_FOR (i64 i = 0; i < l.count; i++) {
        i64 at = i * size_of_type(type);
        i64 v = read_element(l.v + at, type), b = read_element(l.b + at, type);
        // Clang keeps narrow lanes only if an unsigned type is compared as one.
        write_element(l.to + at, type,
                      exact_step(kind, v, b, beta, type == unsigned_type(size_of_type(type))));
    }
}

OUTLINED void take_step(const tiled_chain_args *args, const chain_step *step, step_lists l) {
    bool is_unsigned = args->chain.is_unsigned;
    i64 beta = exact_constant(step->kind, step->beta, is_unsigned);
    UNROLLED_FOR (int kind = STEP_ADD; kind <= STEP_MUL; kind++) {
        UNROLLED_FOR (int shift = 0; shift < 4; shift++)
            if (step->kind == kind && args->lane_size == 1 << shift)
                take_step_in(l, unsigned_type(1 << shift), kind, 0);
    }
    UNROLLED_FOR (int kind = STEP_MIN; kind <= STEP_MAX; kind++) {
        UNROLLED_FOR (int type = TYPE_U8; type <= TYPE_U32; type++)
            if (step->kind == kind && args->lane_size < 8 && args->chain.types[0] == type)
                take_step_in(l, type, kind, 0);
    }
    if (step->kind <= STEP_MUL || args->lane_size < 8) return;
    UNROLLED_FOR (int kind = STEP_MIN; kind <= STEP_CLIP; kind++) {
        if (step->kind != kind || is_unsigned || (kind > STEP_MAX && kind != STEP_CLIP)) continue;
        take_step_in(l, TYPE_S64, kind, beta);
        return;
    }
    ROLLED_FOR (int i = 0; i < l.count; i++)
        ((GLOBAL i64 *)l.to)[i] = exact_step(step->kind, ((GLOBAL const i64 *)l.v)[i],
                                             ((GLOBAL const i64 *)l.b)[i], beta, is_unsigned);
}

INLINE GLOBAL const char *second_operand(worker_state *w, const chain_step *step, int count) {
    if (step->operand) return input_list(w, step->operand);
    GLOBAL i64 *constants = (GLOBAL i64 *)spare_slot(w, 0);
    int size = w->args->lane_size;
    u64 alpha = (u64)exact_constant(step->kind, step->alpha, w->args->chain.is_unsigned),
        lane = ~(u64)0 >> (64 - 8 * size);
    i64 repeated = (i64)((alpha & lane) * (~(u64)0 / lane));
    VECTOR_FOR (int i = 0; i < CEIL_DIV(count * size, 8); i++) constants[i] = repeated;
    return (GLOBAL const char *)constants;
}

// One of the types is f64.
OUTLINED void convert(GLOBAL i64 *to, int to_type, GLOBAL const i64 *from, int from_type, int count) {
#if HAS_DOUBLES
    if (to_type == TYPE_F64 && from_type != TYPE_F64 && from_type != TYPE_U64) {
        VECTOR_FOR (int i = 0; i < count; i++) ((GLOBAL double *)to)[i] = (double)from[i];
        return;
    }
    if (!is_float_type(to_type) && to_type != TYPE_U64 && to_type != TYPE_BOOL) {
        i64 low = lowest_of(to_type), high = highest_of(to_type);
        VECTOR_FOR (int i = 0; i < count; i++)
            to[i] = SATURATE(double, i64, ((GLOBAL const double *)from)[i], low, high);
        return;
    }
#endif
    ROLLED_FOR (int i = 0; i < count; i++) to[i] = convert_element(from[i], from_type, to_type);
}

INLINE void run_tile(worker_state *w) {
    const chain_args *chain = &w->args->chain;
    int count = w->boxes->width * w->boxes->rows, from = chain->types[1], to = chain->types[0];
    bool converts = is_float_type(from) || is_float_type(to);
    bool narrows = w->boxes->size < w->args->lane_size || (chain->step_count == 0 && !converts);
    GLOBAL char *between = spare_slot(w, 1), *last = narrows ? between : output_list(w);
    GLOBAL const char *v = input_list(w, 1);
    ROLLED_FOR (int i = 0; i < chain->step_count; i++) {
        const chain_step *step = &chain->steps[i];
        GLOBAL const char *b = second_operand(w, step, count);
        GLOBAL char *results = i + 1 < chain->step_count ? between : last;
        take_step(w->args, step,
                  (step_lists){results, step->reversed ? b : v, step->reversed ? v : b, count});
        v = results;
    }
    if (converts) convert((GLOBAL i64 *)last, to, (GLOBAL const i64 *)v, from, count), v = last;
    if (narrows) narrow(output_list(w), to, (GLOBAL const i64 *)v, count);
    deliver(w);
}

KERNEL void elementwise_exact(TILE_PARAMS, tiled_chain_args args WORKER_PARAM) {
    GLOBAL char *buffers[] = OPERANDS;
    walk_tiles(&args, tickets, scratch, buffers, WORKER);
}
HOST_ENTRY(elementwise_exact, tiled_chain_args, TILE_BUFFERS)
