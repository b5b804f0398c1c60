// Chains of steps for GPUs. A work-item takes four elements that follow each other in a plane, also across
// the end of a row, so that short rows leave no lane idle. All work-items take the same branches through the
// steps, and one program serves every chain.
#define LANES 4
#include "gpu/elementwise_args.h"
#include "lib/elementwise_steps.h"

typedef struct quad {
    uint first, count; // within the plane
    uint column, row;  // of the first
} quad;

// Returns false past the end.
INLINE bool find_quad(const gpu_chain_args *args, quad *q) {
    q->row = q->first = LANES * get_global_id(0);
    q->column = take_remainder(&q->row, args->extents[0]);
    q->count = min(args->plane_size - q->first, (uint)LANES);
    return q->first < args->plane_size && get_global_id(1) < args->planes;
}

// Chooses by comparisons, because an indexed array would leave the registers.
INLINE global char *plane_of(global char *const *buffers, const gpu_chain_args *args, int operand) {
    global char *first = buffers[0];
    UNROLLED_FOR (int i = 1; i < CHAIN_OPERANDS; i++)
        if (operand == i) first = buffers[i];
    first += args->chain.operands[operand].offset;
    uint plane = get_global_id(1);
    for (uint axis = args->plane_rank; axis < args->chain.rank; axis++)
        first += take_remainder(&plane, args->extents[axis]) * args->chain.operands[operand].strides[axis];
    return first;
}

// The bytes from the start of the plane to each element. Those past the end repeat the last one.
INLINE void list_offsets(const gpu_chain_args *args, int operand, quad q, i64 *offsets) {
    i64 stride = args->chain.operands[operand].strides[0], pitch = args->chain.operands[operand].strides[1];
    i64 to_next_row = pitch - (args->extents[0].value - 1) * stride;
    offsets[0] = q.column * stride + q.row * pitch;
    UNROLLED_FOR (uint i = 1; i < LANES; i++) {
        bool wraps = ++q.column == args->extents[0].value;
        if (wraps) q.column = 0;
        offsets[i] = offsets[i - 1] + (i >= q.count ? 0 : wraps ? to_next_row : stride);
    }
}

// Whether one aligned access takes all four elements.
INLINE bool is_one_piece(const gpu_chain_args *args, int operand, quad q, global const char *first) {
    int type = args->chain.types[operand], size = size_of_type(type);
    bool in_one_row =
        args->chain.operands[operand].strides[0] == size && q.column + LANES <= args->extents[0].value;
    return type <= TYPE_S8 && q.count == LANES && (args->flat >> operand & 1 || in_one_row) &&
           ((size_t)first & (LANES * size - 1)) == 0;
}

INLINE float read_float(global const char *from, int type) {
    if (type == TYPE_F32) return *(global const float *)from;
    if (type == TYPE_F16) return vload_half(0, (global const half *)from);
    i64 element = read_element(from, type);
    return type == TYPE_F64 || type == TYPE_U64 ? as_float((uint)convert_element(element, type, TYPE_F32))
                                                : (float)element;
}

INLINE void write_float(global char *to, int type, float value) {
    if (type == TYPE_F32)
        *(global float *)to = value;
    else if (type == TYPE_F16)
        vstore_half_rte(value, 0, (global half *)to);
    else
        write_element(to, type, convert_element(as_uint(value), TYPE_F32, type));
}

INLINE vec load_quad(global char *const *buffers, const gpu_chain_args *args, int operand, quad q) {
    global const char *plane = plane_of(buffers, args, operand);
    int type = args->chain.types[operand];
    i64 offsets[LANES];
    list_offsets(args, operand, q, offsets);
    global const char *first = plane + offsets[0];
    if (is_one_piece(args, operand, q, first)) {
        if (type == TYPE_F32) return *(global const float4 *)first;
        if (type == TYPE_F16) return vloada_half4(0, (global const half *)first);
        return type == TYPE_U8 ? convert_float4(*(global const uchar4 *)first)
                               : convert_float4(*(global const char4 *)first);
    }
    float values[LANES];
    UNROLLED_FOR (int i = 0; i < LANES; i++) values[i] = read_float(plane + offsets[i], type);
    return vload4(0, values);
}

INLINE void store_quad(global char *const *buffers, const gpu_chain_args *args, quad q, vec v) {
    global char *plane = plane_of(buffers, args, 0);
    int type = args->chain.types[0];
    i64 offsets[LANES];
    list_offsets(args, 0, q, offsets);
    global char *first = plane + offsets[0];
    if (!is_one_piece(args, 0, q, first)) {
        const float values[LANES] = {v.x, v.y, v.z, v.w};
        UNROLLED_FOR (uint i = 0; i < LANES; i++)
            if (i < q.count) write_float(plane + offsets[i], type, values[i]);
    } else if (type == TYPE_F32) {
        *(global float4 *)first = v;
    } else if (type == TYPE_F16) {
        vstorea_half4_rte(v, 0, (global half *)first);
    } else {
        *(global uchar4 *)first = convert_uchar4(to_int(saturate_to_bytes(v, type)) & 0xff);
    }
}

// OpenCL's quotient may be 2.5 units in the last place off, and quantizing needs the nearest one. After one
// step of Newton's method it is that or its neighbour, and the exact remainders tell which.
INLINE vec divide_to_nearest(vec a, vec b) {
    vec rough = a / b, near = rough + fma(-rough, b, a) / b, rest = fma(-near, b, a);
    vint is_too_large = (AS_VINT(rest) ^ AS_VINT(a)) >> 31;
    vec other = AS_VEC(AS_VINT(near) + (is_too_large | 1));
    vec best = choose(abs_vec(fma(-other, b, a)) < abs_vec(rest), other, near);
    // Remainders are exact only well away from both ends of the range.
    vec least = fmin(abs_vec(a), abs_vec(rough));
    return choose(least > SPLAT(0x1p-100F), choose(abs_vec(rest) < SPLAT(INFINITY), best, rough), rough);
}

kernel void elementwise(OPERAND_PARAMS, gpu_chain_args args) {
    global char *buffers[] = OPERANDS;
    quad q;
    if (!find_quad(&args, &q)) return;
    vec v = load_quad(buffers, &args, 1, q);
    for (int i = 0; i < args.chain.step_count; i++) {
        chain_step step = args.chain.steps[i];
        vec b = step.operand ? load_quad(buffers, &args, step.operand, q) : SPLAT(step.alpha);
        vec first = step.reversed ? b : v, second = step.reversed ? v : b;
        v = step.kind == STEP_DIV ? divide_to_nearest(first, second)
                                  : float_step(step.kind, first, second, step.beta);
    }
    store_quad(buffers, &args, q, v);
}

INLINE global char *element_of(global char *const *buffers, const gpu_chain_args *args, int operand,
                               uint index) {
    uint column = take_remainder(&index, args->extents[0]);
    return plane_of(buffers, args, operand) + column * args->chain.operands[operand].strides[0] +
           index * args->chain.operands[operand].strides[1];
}

// On 64-bit integers, one to a work-item. It also makes the conversions that f32 cannot carry.
kernel void elementwise_exact(OPERAND_PARAMS, gpu_chain_args args) {
    global char *buffers[] = OPERANDS;
    uint index = get_global_id(0);
    if (index >= args.plane_size || get_global_id(1) >= args.planes) return;
    int from = args.chain.types[1], to = args.chain.types[0];
    bool is_unsigned = args.chain.is_unsigned;
    i64 v = read_element(element_of(buffers, &args, 1, index), from);
    for (int i = 0; i < args.chain.step_count; i++) {
        chain_step step = args.chain.steps[i];
        i64 b = step.operand ? read_element(element_of(buffers, &args, step.operand, index),
                                            args.chain.types[step.operand])
                             : exact_constant(step.kind, step.alpha, is_unsigned);
        v = exact_step(step.kind, step.reversed ? b : v, step.reversed ? v : b,
                       exact_constant(step.kind, step.beta, is_unsigned), is_unsigned);
    }
    if (is_float_type(from) || is_float_type(to)) v = convert_element(v, from, to);
    write_element(element_of(buffers, &args, 0, index), to, v);
}
