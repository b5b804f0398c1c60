// A chain of steps in f32. A group of vectors stays in registers from the first step to the last, and reads
// and writes flat lists of f32, f16, u8 or s8. Other types pass through a list of f32.
#include "portable/elementwise_tiles.h"
#include "portable/interleave.h"

enum { GROUP_VECTORS = REGISTERS / 4, GROUP = GROUP_VECTORS * LANES };

typedef struct list {
    GLOBAL char *first;
    int type;
    int size;  // of an element; 0 if every group is the same
    i64 ahead; // bytes to what is worth prefetching
} list;

#if !HAS_DOUBLES
#define READ_DOUBLE(from)                                                                                    \
    ((float_bits){.bits = convert_element(read_element(from, TYPE_F64), TYPE_F64, TYPE_F32)}.value)
#define WRITE_DOUBLE(to, value) write_element(to, TYPE_F64, round_number(number_of_float(value), TYPE_F64))
#else
#define READ_DOUBLE(from) ((float)*(GLOBAL const double *)(from))
#define WRITE_DOUBLE(to, value) (*(GLOBAL double *)(to) = (value))
#endif

INLINE float read_float(GLOBAL const char *from, int type) {
    if (type == TYPE_F64) return READ_DOUBLE(from);
    i64 element = read_element(from, type);
    return type == TYPE_U64                        ? (float)(u64)element
           : type >= TYPE_U32 && type != TYPE_BOOL ? (float)element
                                                   : (float)(int)element;
}

INLINE void write_float(GLOBAL char *to, int type, float value) {
    if (type == TYPE_F64)
        WRITE_DOUBLE(to, value);
    else if (type == TYPE_BOOL)
        write_element(to, type, value != 0);
    else if (type == TYPE_U32 || type == TYPE_S64)
        write_element(to, type, SATURATE(float, i64, value, lowest_of(type), highest_of(type)));
    else
        write_element(to, type, SATURATE(float, int, value, lowest_of(type), highest_of(type)));
}

OUTLINED void widen(GLOBAL float *to, GLOBAL const char *from, int type, int count) {
    if (type <= TYPE_S8) {
        int size = element_size(type), i = 0;
        ROLLED_FOR (; i + LANES <= count; i += LANES) store_vec(to + i, load_elements(from + i * size, type));
        store_vec(to + i, gather_elements(from + i * size, type, 1, count - i));
    }
    UNROLLED_FOR (int fixed = TYPE_S32; fixed <= TYPE_BOOL; fixed++)
        if (type == fixed)
            VECTOR_FOR (i64 i = 0; i < count; i++) to[i] = read_float(from + i * size_of_type(fixed), fixed);
}

OUTLINED void narrow(GLOBAL char *to, int type, GLOBAL const float *from, int count) {
    UNROLLED_FOR (int fixed = TYPE_S32; fixed <= TYPE_BOOL; fixed++)
        if (type == fixed && fixed != TYPE_U64)
            VECTOR_FOR (i64 i = 0; i < count; i++) write_float(to + i * size_of_type(fixed), fixed, from[i]);
    ROLLED_FOR (int i = 0; type == TYPE_U64 && i < count; i++)
        ((GLOBAL i64 *)to)[i] = saturate_number(number_of_float(from[i]), type);
}

// Reads the box along its rows' axis, where it is dense, and turns it in registers.
INLINE void stage_transposed(const worker_state *w, const box *b, int type, GLOBAL float *to) {
    box turned = {b->first, b->pitch, b->stride, b->rows, b->width, b->size, b->ahead};
    box flat = flat_box(spare_slot(w, type != TYPE_F32), &turned);
    GLOBAL float *floats = (GLOBAL float *)spare_slot(w, 0);
    move_box(&flat, &turned);
    if (type != TYPE_F32) widen(floats, flat.first, type, b->width * b->rows);
    if (b->width >= LANES)
        voxels_to_planes((GLOBAL const char *)floats, b->rows * (i64)sizeof(float), b->width, b->rows, 0, to,
                         b->width);
    else
        planes_to_voxels(floats, b->rows, b->rows, b->width, to, b->width);
}

INLINE list input_list(worker_state *w, int operand) {
    box b = w->boxes[operand];
    int type = w->args->chain.types[operand];
    if (type <= TYPE_S8 && is_flat(&b)) return (list){b.first, type, b.size, w->args->ahead};
    bool uniform = b.stride == 0 && (b.pitch == 0 || b.rows == 1);
    bool transposed = b.pitch == b.size && b.stride != 0 && b.stride != b.size;
    if (uniform) b.width = GROUP, b.rows = 1;
    bool widens = transposed || type > TYPE_S8;
    list staged = {slot_of(w, operand), widens ? TYPE_F32 : type, uniform ? 0 : widens ? 4 : b.size, 0};
    if (was_staged(w, operand, &b)) return staged;
    if (transposed)
        stage_transposed(w, &b, type, (GLOBAL float *)staged.first);
    else if (widens)
        widen((GLOBAL float *)staged.first, flatten(&b, spare_slot(w, 0)), type, b.width * b.rows);
    else
        flatten(&b, staged.first);
    return staged;
}

INLINE void prefetch_group(const list *l, GLOBAL const char *first, int type) {
    if (l->ahead)
        UNROLLED_FOR (int i = 0; i < CEIL_DIV(GROUP * element_size(type), CACHE_LINE); i++)
            PREFETCH(first + l->ahead + i * CACHE_LINE);
}

INLINE void load_group(const list *from, i64 index, vec *v) {
    GLOBAL const char *first = from->first + index * from->size;
    UNROLLED_FOR (int type = TYPE_F32; type <= TYPE_S8; type++) {
        if (type != TYPE_S8 && from->type != type) continue;
        prefetch_group(from, first, type);
        UNROLLED_FOR (int i = 0; i < GROUP_VECTORS; i++)
            v[i] = load_elements(first + i * LANES * element_size(type), type);
        break;
    }
}

INLINE void store_group(const list *to, i64 index, const vec *v, bool streams) {
    GLOBAL char *first = to->first + index * to->size;
    if (streams) {
        UNROLLED_FOR (int i = 0; i < GROUP_VECTORS; i++) stream_vec((GLOBAL float *)first + i * LANES, v[i]);
        return;
    }
    UNROLLED_FOR (int type = TYPE_F32; type <= TYPE_U8; type++) {
        if (type != TYPE_U8 && to->type != type) continue;
        prefetch_group(to, first, type);
        UNROLLED_FOR (int i = 0; i < GROUP_VECTORS; i++)
            store_elements(first + i * LANES * element_size(type), type,
                           type == TYPE_U8 ? saturate_to_bytes(v[i], to->type) : v[i]);
        break;
    }
}

// The steps with polynomials, which would be too long to unroll.
OUTLINED void take_long_step(const chain_step *step, vec *v) {
    UNROLLED_FOR (int kind = STEP_ELU; kind <= STEP_SWISH; kind++)
        if (step->kind == kind)
            ROLLED_FOR (int i = 0; i < GROUP_VECTORS; i++)
                v[i] = float_step(kind, v[i], SPLAT(step->alpha), 0);
}

#define SHORT_STEP(kind)                                                                                     \
    case kind:                                                                                               \
        UNROLLED_FOR (int i = 0; i < GROUP_VECTORS; i++) v[i] = float_step(kind, v[i], b[i], step->beta);    \
        break

INLINE void take_step(const chain_step *step, const list *lists, i64 index, vec *v) {
    vec b[GROUP_VECTORS], spilled[GROUP_VECTORS];
    if (step->operand)
        load_group(&lists[step->operand], index, b);
    else
        UNROLLED_FOR (int i = 0; i < GROUP_VECTORS; i++) b[i] = SPLAT(step->alpha);
    if (__builtin_expect(step->reversed, 0)) {
        UNROLLED_FOR (int i = 0; i < GROUP_VECTORS; i++) {
            vec first = b[i];
            b[i] = v[i], v[i] = first;
        }
    }
    switch (step->kind) {
        SHORT_STEP(STEP_ADD);
        SHORT_STEP(STEP_SUB);
        SHORT_STEP(STEP_MUL);
        SHORT_STEP(STEP_DIV);
        SHORT_STEP(STEP_MIN);
        SHORT_STEP(STEP_MAX);
    case STEP_LEAKY_RELU:
        SHORT_STEP(STEP_PRELU);
        SHORT_STEP(STEP_RELU);
        SHORT_STEP(STEP_HARD_SWISH);
        SHORT_STEP(STEP_HARD_SIGMOID);
        SHORT_STEP(STEP_CLIP);
        SHORT_STEP(STEP_ROUND);
    default:
        UNROLLED_FOR (int i = 0; i < GROUP_VECTORS; i++) spilled[i] = v[i];
        take_long_step(step, spilled);
        UNROLLED_FOR (int i = 0; i < GROUP_VECTORS; i++) v[i] = spilled[i];
    }
}

OUTLINED void run_groups(const chain_args *chain, const list *lists, int count, bool streams) {
    const chain_step *end = chain->steps + chain->step_count;
    ROLLED_FOR (i64 index = 0; index < count; index += GROUP) {
        vec v[GROUP_VECTORS];
        load_group(&lists[1], index, v);
        ROLLED_FOR (const chain_step *step = chain->steps; step < end; step++)
            take_step(step, lists, index, v);
        store_group(lists, index, v, streams);
    }
}

// Less than a group is left. It goes through a slot, so as to stay within the tensors.
OUTLINED void run_rest(const worker_state *w, list *lists, int done, int count, bool streams) {
    box parts[CHAIN_OPERANDS];
    ROLLED_FOR (int i = 0; i < w->args->chain.operand_count; i++) {
        int size = lists[i].size;
        parts[i] = (box){lists[i].first + done * size, size, 0, count, 1, size, lists[i].ahead};
        if (!size) continue;
        box copy = flat_box(lists[i].first = spare_slot(w, 0) + i * GROUP * sizeof(float), &parts[i]);
        if (i) move_box(&copy, &parts[i]);
    }
    run_groups(&w->args->chain, lists, count, false);
    box results = flat_box(lists->first, parts);
    if (streams && count * sizeof(float) % CACHE_LINE == 0)
        stream_rows(*parts, results.first);
    else
        move_box(parts, &results);
}

// Between f32 and a type that groups do not take, one loop does it all.
INLINE bool convert_directly(const worker_state *w) {
    const box *x = &w->boxes[1], *y = w->boxes;
    int from = w->args->chain.types[1], to = w->args->chain.types[0];
    if (w->args->chain.step_count > 0 || MIN(from, to) != TYPE_F32 || MAX(from, to) <= TYPE_S8 || !is_flat(x))
        return false;
    if (to == TYPE_F32)
        widen((GLOBAL float *)output_list(w), x->first, from, y->width * y->rows);
    else
        narrow(output_list(w), to, (GLOBAL const float *)x->first, y->width * y->rows);
    return true;
}

INLINE void run_steps(worker_state *w) {
    const chain_args *chain = &w->args->chain;
    int type = chain->types[0], count = w->boxes->width * w->boxes->rows, whole = count - count % GROUP;
    GLOBAL char *outputs = output_list(w), *floats = spare_slot(w, 2);
    bool streams = type == TYPE_F32 && is_flat(w->boxes) && can_stream(w);
    list lists[CHAIN_OPERANDS];
    lists[0] = type <= TYPE_S8
                   ? (list){outputs, type, w->boxes->size, is_flat(w->boxes) ? w->args->output_ahead : 0}
                   : (list){floats, TYPE_F32, sizeof(float), 0};
    ROLLED_FOR (int i = 1; i < chain->operand_count; i++) lists[i] = input_list(w, i);
    run_groups(chain, lists, whole, streams);
    if (whole < count) run_rest(w, lists, whole, count - whole, streams);
    if (type > TYPE_S8) narrow(outputs, type, (GLOBAL float *)floats, count);
}

INLINE void run_tile(worker_state *w) {
    if (!convert_directly(w)) run_steps(w);
    deliver(w);
}

KERNEL void elementwise(TILE_PARAMS, tiled_chain_args args WORKER_PARAM) {
    GLOBAL char *buffers[] = OPERANDS;
    walk_tiles(&args, tickets, scratch, buffers, WORKER);
}
HOST_ENTRY(elementwise, tiled_chain_args, TILE_BUFFERS)
