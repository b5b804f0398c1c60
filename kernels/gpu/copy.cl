// Strided copies for GPUs. A segment is a range of adjacent bytes, and a work-item takes the part of one that
// lies in an aligned piece of 16 bytes, so that neighbours' accesses coalesce whatever the pattern.
//
// Build options:
//   UNIT        1, 2 or 4: bytes that are adjacent and aligned on both sides
//   HAS_PARTS   0: two buffers, the source and the target. 1: COPY_DIRECT_PLACES buffers
#include "gpu/copy_args.h"
#include "lib/dialect.h"

#define UNITS (16 / UNIT)

#if UNIT == 1
typedef uchar unit;
#elif UNIT == 2
typedef ushort unit;
#else
typedef uint unit;
#endif

// By shifts, because compilers keep a union of bytes and words in memory. Oclgrind takes a vector literal in
// place of vload4() for uninitialised.
INLINE uint4 pack_units(const unit *units) {
    uint words[4] = {0};
    UNROLLED_FOR (int i = 0; i < UNITS; i++) words[i * UNIT / 4] |= (uint)units[i] << i * UNIT % 4 * 8;
    return vload4(0, words);
}

#if HAS_PARTS
#define PLACE_COUNT COPY_DIRECT_PLACES
#else
#undef PLACE_PARAMS
#undef PLACES
#define PLACE_PARAMS global uchar *p0, global uchar *p1
#define PLACES                                                                                               \
    { p0, p1 }
#define PLACE_COUNT 2
#endif

// Chooses by comparisons, because an indexed array would leave the registers.
INLINE global unit *address_of(global uchar *const *places, const gpu_copy_args *args, i64 position) {
    global uchar *first = places[0] + args->offsets[0];
    UNROLLED_FOR (int i = 1; i < PLACE_COUNT; i++)
        if (PLACE_OF(position) == i) first = places[i] + args->offsets[i];
    return (global unit *)(first + BYTES_OF(position));
}

typedef struct positions {
    i64 from, to;
} positions;

INLINE positions locate(const gpu_copy_args *args, uint number) {
    positions at = {args->from, args->to};
    UNROLLED_FOR (int i = 0; i < COPY_MAX_AXES - 1; i++) {
        if (i >= args->rank) break;
        uint index = take_remainder(&number, args->axes[i].extent);
        at.from += index * args->axes[i].from;
        at.to += index * args->axes[i].to;
    }
    return at;
}

typedef struct box_cursor {
    uint inner, middle;
    int offset;
} box_cursor;

INLINE box_cursor enter_box(copy_box box, uint number) {
    uint inner = take_remainder(&number, box.extents[0]), middle = take_remainder(&number, box.extents[1]);
    return (box_cursor){inner, middle,
                        inner * box.strides[0] + middle * box.strides[1] + number * box.strides[2]};
}

// Returns the offset that it leaves.
INLINE int advance(copy_box box, box_cursor *cursor) {
    int offset = cursor->offset;
    bool inner_ends = ++cursor->inner == box.extents[0].value;
    bool middle_ends = (cursor->middle += inner_ends) == box.extents[1].value;
    cursor->offset += box.strides[0];
    if (inner_ends)
        cursor->inner = 0, cursor->offset += box.strides[1] - (int)box.extents[0].value * box.strides[0];
    if (middle_ends)
        cursor->middle = 0, cursor->offset += box.strides[2] - (int)box.extents[1].value * box.strides[1];
    return offset;
}

// The units of a segment that a piece spans, and those of them that exist.
typedef struct piece_span {
    int first, length;
} piece_span;

INLINE piece_span span_of(global const unit *segment, int length, uint number) {
    return (piece_span){(int)(number * UNITS) - (int)((size_t)segment % COPY_PIECE / UNIT), length};
}

INLINE bool has_unit(piece_span span, int i) { return (uint)(span.first + i) < (uint)span.length; }
INLINE bool is_whole(piece_span span) { return span.first >= 0 && span.first + UNITS <= span.length; }

INLINE void store_piece(global unit *segment, piece_span span, const unit *units) {
    if (is_whole(span)) {
        *(global uint4 *)(segment + span.first) = pack_units(units);
        return;
    }
    UNROLLED_FOR (int i = 0; i < UNITS; i++)
        if (has_unit(span, i)) segment[span.first + i] = units[i];
}

// Each work-item fetches one piece of the target.
kernel void copy_gather(PLACE_PARAMS, gpu_copy_args args) {
    global uchar *places[] = PLACES;
    uint segment = get_global_id(0);
    if (segment >= args.items) return;
    uint number = take_remainder(&segment, args.target.pieces);
    positions at = locate(&args, segment);
    global const unit *from = address_of(places, &args, at.from);
    global unit *to = address_of(places, &args, at.to);

    piece_span span = span_of(to, args.length, number);
    box_cursor cursor = enter_box(args.box, max(span.first, 0));
    bool in_one_run =
        is_whole(span) && args.box.strides[0] == 1 && cursor.inner + UNITS <= args.box.extents[0].value;
    if (in_one_run && (size_t)(from + cursor.offset) % COPY_PIECE == 0) {
        *(global uint4 *)(to + span.first) = *(global const uint4 *)(from + cursor.offset);
        return;
    }
    unit units[UNITS];
    if (in_one_run) {
        UNROLLED_FOR (int i = 0; i < UNITS; i++) units[i] = (from + cursor.offset)[i];
    } else {
        UNROLLED_FOR (int i = 0; i < UNITS; i++)
            units[i] = has_unit(span, i) ? from[advance(args.box, &cursor)] : 0;
    }
    store_piece(to, span, units);
}

// Unit `number` of a tile, which is in the source's order. Its words are spread so that neither a row nor a
// column falls into one bank.
INLINE local unit *in_tile(local uint *tile, uint number) {
    uint byte = number * UNIT;
    return (local unit *)((local uchar *)tile + (byte ^ ((byte >> 7 ^ byte >> 12) & 31) << 2));
}

INLINE void load_into_tile(local uint *tile, int start, global const unit *segment, piece_span span) {
    start += span.first;
    if (is_whole(span) && start * UNIT % 4 == 0) {
        uint4 piece = *(global const uint4 *)(segment + span.first);
        const uint words[4] = {piece.x, piece.y, piece.z, piece.w};
        UNROLLED_FOR (int i = 0; i < 4; i++) *(local uint *)in_tile(tile, start + i * UNITS / 4) = words[i];
        return;
    }
    UNROLLED_FOR (int i = 0; i < UNITS; i++)
        if (has_unit(span, i)) *in_tile(tile, start + i) = segment[span.first + i];
}

// How much a tile has of one side. Tiles at the edges have less.
typedef struct side_share {
    uint pieces;
    int length; // of a segment, in units
} side_share;

INLINE int runs_in_row(tile_side side, uint tile_number) {
    return min(side.tile, side.extent - (int)tile_number * side.tile);
}

INLINE side_share share_of(tile_side side, int rows, int row_length) {
    return side.joined ? (side_share){side.pieces.value, rows * row_length}
                       : (side_share){rows * side.pieces.value, row_length};
}

// A group reads a tile along the source's fastest axis, and writes it along the target's.
kernel void copy_transpose(PLACE_PARAMS, gpu_copy_args args) {
    global uchar *places[] = PLACES;
    local uint tile[COPY_LOCAL_BYTES / 4];
    uint group = get_group_id(0);
    positions at = locate(&args, group);
    int width = runs_in_row(args.source, take_remainder(&group, args.axes[0].extent));
    int height = runs_in_row(args.target, take_remainder(&group, args.axes[1].extent));

    side_share share = share_of(args.source, height, width * args.length);
    for (uint i = get_local_id(0); i < share.pieces; i += get_local_size(0)) {
        uint row = i, piece = take_remainder(&row, args.source.pieces);
        global const unit *from = address_of(places, &args, at.from + row * args.source.stride);
        load_into_tile(tile, row * args.source.tile * args.length, from, span_of(from, share.length, piece));
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    share = share_of(args.target, width, height * args.length);
    for (uint i = get_local_id(0); i < share.pieces; i += get_local_size(0)) {
        uint row = i, piece = take_remainder(&row, args.target.pieces);
        global unit *to = address_of(places, &args, at.to + row * args.target.stride);
        piece_span span = span_of(to, share.length, piece);
        box_cursor cursor = enter_box(args.box, row * args.target.tile * args.length + max(span.first, 0));
        unit units[UNITS];
        UNROLLED_FOR (int j = 0; j < UNITS; j++)
            units[j] = has_unit(span, j) ? *in_tile(tile, advance(args.box, &cursor)) : 0;
        store_piece(to, span, units);
    }
}
