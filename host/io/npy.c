// NumPy's format: a magic string, a version, the header's length, a Python dict as text, then the elements.
#include "base/error.h"
#include "base/numbers.h"
#include "io/array.h"
#include "io/formats.h"
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "only '>' types are swapped");

enum { MAX_HEADER = 1 << 20, HEADER_ALIGNMENT = 64, PREFIX_SIZE = VXK_MAGIC_SIZE + 4 };
static const char npy_magic[] = "\x93NUMPY";

static const char *const type_codes[] = {
    [VXK_F32] = "f4", [VXK_F16] = "f2", [VXK_U8] = "u1",  [VXK_S8] = "i1",
    [VXK_S32] = "i4", [VXK_U16] = "u2", [VXK_S16] = "i2", [VXK_U32] = "u4",
    [VXK_U64] = "u8", [VXK_S64] = "i8", [VXK_F64] = "f8", [VXK_BOOL] = "b1",
};

typedef struct description {
    vxk_tensor tensor;
    bool big_endian, fortran_order;
} description;

bool vxk_npy_matches(const char magic[VXK_MAGIC_SIZE]) {
    return memcmp(magic, npy_magic, VXK_MAGIC_SIZE) == 0;
}

static const char *skip_spaces(const char *text) {
    while (isspace((unsigned char)*text)) text++;
    return text;
}

static bool is_quote(char c) { return c == '\'' || c == '"'; }

static vxk_status find_value(const char *header, const char *key, const char **value) {
    const char *found = strstr(header, key);
    const char *colon = found && is_quote(found[strlen(key)]) ? skip_spaces(found + strlen(key) + 1) : "";
    if (*colon != ':') return VXK_FAIL(VXK_ERROR_FILE, "its header has no '%s'", key);
    *value = skip_spaces(colon + 1);
    return VXK_OK;
}

static vxk_status parse_type(const char *text, description *d) {
    if (!is_quote(*text++)) return VXK_FAIL(VXK_ERROR_FILE, "it holds records, not plain numbers");
    d->big_endian = *text == '>';
    const char *code = text + (*text && strchr("<>|=", *text));
    for (size_t i = 0; i < VXK_COUNT(type_codes); i++) {
        if (strncmp(code, type_codes[i], 2) != 0 || !is_quote(code[2])) continue;
        d->tensor.dtype = (vxk_dtype)i;
        return VXK_OK;
    }
    return VXK_FAIL(VXK_ERROR_FILE, "its type '%.*s' is not an integer, a bool or a float of up to 8 bytes",
                    (int)vxk_min((int64_t)strcspn(text, "'\""), 16), text);
}

static vxk_status parse_shape(const char *text, vxk_tensor *tensor) {
    bool more = *text == '(';
    while (more && isdigit((unsigned char)*(text = skip_spaces(text + 1)))) {
        if (tensor->rank == VXK_MAX_RANK)
            return VXK_FAIL(VXK_ERROR_FILE, "it has over %d axes", VXK_MAX_RANK);
        char *end = NULL;
        tensor->shape[tensor->rank++] = strtoll(text, &end, 10);
        text = skip_spaces(end + (*end == 'L')); // as Python 2 wrote long integers
        more = *text == ',';
    }
    if (*text == ')' && (more || tensor->rank > 0)) return VXK_OK;
    return VXK_FAIL(VXK_ERROR_FILE, "its shape is not a tuple of whole numbers");
}

static vxk_status parse_header(const char *header, description *d) {
    const char *type = NULL, *order = NULL, *shape = NULL;
    VXK_TRY(find_value(header, "descr", &type));
    VXK_TRY(find_value(header, "fortran_order", &order));
    VXK_TRY(find_value(header, "shape", &shape));
    d->fortran_order = strncmp(order, "True", 4) == 0;
    if (!d->fortran_order && strncmp(order, "False", 5) != 0)
        return VXK_FAIL(VXK_ERROR_FILE, "its fortran_order is neither True nor False");
    VXK_TRY(parse_type(type, d));
    return parse_shape(shape, &d->tensor);
}

static vxk_status read_header(vxk_input *input, description *d) {
    uint8_t version[2];
    uint32_t length = 0;
    VXK_TRY(vxk_input_read(input, version, sizeof version, "header"));
    if (version[0] < 1 || version[0] > 3)
        return VXK_FAIL(VXK_ERROR_FILE, "it has the unknown .npy version %d.%d", version[0], version[1]);
    VXK_TRY(vxk_input_read(input, &length, version[0] == 1 ? 2 : 4, "header"));
    if (length > MAX_HEADER)
        return VXK_FAIL(VXK_ERROR_FILE, "its header claims %" PRIu32 " bytes, over %d", length, MAX_HEADER);
    char *header = calloc(length + 1, 1);
    if (!header) return VXK_FAIL(VXK_ERROR_MEMORY, "out of host memory for the header");
    vxk_status status = vxk_input_read(input, header, length, "header");
    if (status == VXK_OK) status = parse_header(header, d);
    free(header);
    return status;
}

static vxk_tensor reverse_axes(const vxk_tensor *tensor) {
    int order[VXK_MAX_RANK];
    for (int i = 0; i < tensor->rank; i++) order[i] = tensor->rank - 1 - i;
    return vxk_permute(tensor, tensor->rank, order);
}

vxk_status vxk_npy_read(vxk_input *input, vxk_array *array) {
    description d = {0};
    VXK_TRY(read_header(input, &d));
    VXK_TRY(vxk_input_read_array(input, &d.tensor, d.big_endian, array));
    if (!d.fortran_order) return VXK_OK;
    vxk_array stored = *array;
    for (int i = 0; i < d.tensor.rank; i++) stored.tensor.shape[i] = d.tensor.shape[d.tensor.rank - 1 - i];
    vxk_tensor view = reverse_axes(&stored.tensor);
    vxk_status status = vxk_array_copy(&view, array);
    vxk_array_free(&stored);
    return status;
}

vxk_status vxk_npy_write(const char *path, const vxk_tensor *tensor, vxk_bytes elements) {
    char header[6 * HEADER_ALIGNMENT];
    int size =
        snprintf(header, sizeof header, "%s\1%c  {'descr': '%c%s', 'fortran_order': False, 'shape': (",
                 npy_magic, 0, vxk_dtype_size(tensor->dtype) == 1 ? '|' : '<', type_codes[tensor->dtype]);
    for (int i = 0; i < tensor->rank; i++)
        size += snprintf(header + size, sizeof header - (size_t)size, "%s%" PRId64, i ? ", " : "",
                         tensor->shape[i]);
    size += snprintf(header + size, sizeof header - (size_t)size, "%s), }", tensor->rank == 1 ? "," : "");
    while ((size + 1) % HEADER_ALIGNMENT != 0) header[size++] = ' ';
    header[size++] = '\n';
    uint16_t length = (uint16_t)(size - PREFIX_SIZE);
    memcpy(header + PREFIX_SIZE - sizeof length, &length, sizeof length);
    return vxk_output_write(path, false, (vxk_bytes){header, (size_t)size}, elements);
}
