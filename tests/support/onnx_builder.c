#include "support/onnx_builder.h"

#include "support/harness.h"
#include "support/tensors.h"
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_AXES = 12, MAX_SAMPLE_BYTES = 1 << 24 };

static void put_raw(onnx_bytes *out, const void *data, size_t size) {
    if (!size) return;
    // Whole powers of two keep a long model from being copied over and over.
    size_t capacity = 64;
    while (capacity < out->size + size) capacity *= 2;
    if (capacity >= 2 * out->size) out->data = realloc(out->data, capacity);
    assert_non_null(out->data);
    memcpy(out->data + out->size, data, size);
    out->size += size;
}

static void put_varint(onnx_bytes *out, uint64_t value) {
    for (; value > 0x7f; value >>= 7) put_raw(out, &(uint8_t){value | 0x80}, 1);
    put_raw(out, &(uint8_t){value}, 1);
}

static void put_int(onnx_bytes *out, int field, int64_t value) {
    put_varint(out, (uint64_t)field << 3);
    put_varint(out, (uint64_t)value);
}

static void put_fixed(onnx_bytes *out, int field, const void *value, size_t size) {
    put_varint(out, (uint64_t)field << 3 | (size == 4 ? 5 : 1));
    put_raw(out, value, size);
}

static void put_bytes(onnx_bytes *out, int field, const void *data, size_t size) {
    put_varint(out, (uint64_t)field << 3 | 2);
    put_varint(out, size);
    put_raw(out, data, size);
}

static void put_text(onnx_bytes *out, int field, const char *text) {
    put_bytes(out, field, text, strlen(text));
}

static void put_message(onnx_bytes *out, int field, onnx_bytes message) {
    put_bytes(out, field, message.data, message.size);
    free(message.data);
}

typedef struct literal {
    int data_type, rank;
    int64_t shape[MAX_AXES];
    char axis_names[MAX_AXES][32];
    vxk_tensor tensor;
    size_t bytes;
} literal;

static void fill(const vxk_tensor *tensor, const char *values, const char *name) {
    test_random random = {0};
    for (; *name; name++) random.state = random.state * 31 + (uint8_t)*name;
    if (!values) fill_random(tensor, &random);
    char *next = (char *)values;
    for (int64_t i = 0; values && i < count_elements(tensor); i++) {
        if (*next == '}') next = (char *)values;
        char *number = next + 1;
        double value = strtod(number, &next);
        if (*next == '.') {
            value += (double)i;
            next = (char *)values;
        }
        set_element(tensor, i, value);
        if (tensor->dtype == VXK_S64 && (value >= 0x1p53 || value <= -0x1p53))
            *(int64_t *)element_at(tensor, i) = strtoll(number, NULL, 10);
    }
}

static void parse_shape(const char *word, literal *l) {
    if (*word == '{') {
        l->rank = 1;
        for (const char *c = word; *c && word[1] != '}'; c++) l->shape[0] += *c == ',' || *c == '}';
        return;
    }
    for (char *c = strchr(word, '['); *c != ']' && c[1] != ']'; l->rank++) {
        size_t length = strcspn(++c, "=,]");
        if (c[length] == '=')
            c += snprintf(l->axis_names[l->rank], sizeof *l->axis_names, "%.*s", (int)length, c) + 1;
        l->shape[l->rank] = strtoll(c, &c, 10);
    }
}

static literal parse_literal(const char *word, const char *name) {
    static const int data_types[] = {
        [VXK_F32] = 1, [VXK_F16] = 10, [VXK_U8] = 2,   [VXK_S8] = 3,  [VXK_S32] = 6,  [VXK_U16] = 4,
        [VXK_S16] = 5, [VXK_U32] = 12, [VXK_U64] = 13, [VXK_S64] = 7, [VXK_F64] = 11, [VXK_BOOL] = 9};
    literal l = {.data_type = (int)strtol(word, NULL, 10), .tensor.dtype = VXK_S64};
    parse_shape(word, &l);
    if (l.data_type) return l;
    for (vxk_dtype dtype = 0; dtype <= VXK_BOOL; dtype++)
        if (!strncmp(word, vxk_dtype_name(dtype), strlen(vxk_dtype_name(dtype)))) l.tensor.dtype = dtype;
    l.data_type = data_types[l.tensor.dtype];
    l.tensor.rank = l.rank;
    memcpy(l.tensor.shape, l.shape, sizeof l.tensor.shape);
    if (vxk_tensor_bytes(&l.tensor, &l.bytes) != VXK_OK || l.bytes > MAX_SAMPLE_BYTES) {
        l.bytes = 0;
        return l;
    }
    l.tensor.data = malloc(l.bytes + 1);
    fill(&l.tensor, strchr(word, '{'), name);
    return l;
}

static void put_typed(onnx_bytes *out, const vxk_tensor *t) {
    for (int64_t i = 0; i < count_elements(t); i++) {
        switch (t->dtype) {
        case VXK_F32: put_fixed(out, 4, element_at(t, i), 4); break;
        case VXK_F64: put_fixed(out, 10, element_at(t, i), 8); break;
        case VXK_F16: put_int(out, 5, *(uint16_t *)element_at(t, i)); break;
        case VXK_S64: put_int(out, 7, (int64_t)get_element(t, i)); break;
        case VXK_U32:
        case VXK_U64: put_int(out, 11, (int64_t)get_element(t, i)); break;
        default: put_int(out, 5, (int64_t)get_element(t, i));
        }
    }
}

static char *next_word(char **words) { return words ? strtok_r(NULL, " ", words) : NULL; }

static onnx_bytes encode_tensor(const char *name, const char *word, char **options) {
    literal l = parse_literal(word, name);
    onnx_bytes out = {0};
    for (int i = 0; i < l.rank; i++) put_int(&out, 1, l.shape[i]);
    put_int(&out, 2, l.data_type);
    put_text(&out, 8, name);
    char *option = next_word(options);
    if (!option) put_bytes(&out, 9, l.tensor.data, l.bytes);
    for (; option; option = next_word(options)) {
        const char *key = strsep(&option, "=");
        onnx_bytes entry = {0};
        if (!option) {
            put_typed(&out, &l.tensor);
        } else if (!strcmp(key, "bytes")) {
            put_bytes(&out, 9, (char[64]){0}, strtoul(option, NULL, 10));
        } else {
            put_text(&entry, 1, key);
            put_text(&entry, 2, option);
            put_message(&out, 13, entry);
            put_int(&out, 14, 1);
        }
    }
    free(l.tensor.data);
    return out;
}

static onnx_bytes encode_port(const char *name, const char *word, vxk_tensor *sample) {
    onnx_bytes port = {0}, type = {0}, tensor = {0}, shape = {0};
    put_text(&port, 1, name);
    if (!word) return port;
    literal l = parse_literal(word, name);
    *sample = l.tensor;
    for (int i = 0; i < l.rank; i++) {
        onnx_bytes axis = {0};
        if (*l.axis_names[i])
            put_text(&axis, 2, l.axis_names[i]);
        else
            put_int(&axis, 1, l.shape[i]);
        put_message(&shape, 1, axis);
    }
    put_int(&tensor, 1, l.data_type);
    put_message(&tensor, 2, shape);
    put_message(&type, 1, tensor);
    put_message(&port, 2, type);
    return port;
}

static onnx_bytes encode_attribute(const char *name, char *value) {
    onnx_bytes out = {0};
    put_text(&out, 1, name);
    bool is_list = *value == '[', is_real = strchr(value, '.');
    if (!is_list && strchr(value, '[')) {
        put_message(&out, 5, encode_tensor("", value, NULL));
        put_int(&out, 20, 4);
    } else if (isalpha(*value)) {
        put_text(&out, 4, value);
        put_int(&out, 20, 3);
    } else {
        for (char *rest = NULL, *number = strtok_r(value, "[,]", &rest); number;
             number = strtok_r(NULL, "[,]", &rest)) {
            if (is_real)
                put_fixed(&out, is_list ? 7 : 2, &(float){strtof(number, NULL)}, 4);
            else
                put_int(&out, is_list ? 8 : 3, strtoll(number, NULL, 10));
        }
        put_int(&out, 20, (is_list ? 6 : 1) + !is_real);
    }
    return out;
}

static void put_node(onnx_bytes *graph, char *outputs, char **words) {
    onnx_bytes node = {0};
    assert_string_equal(next_word(words), "=");
    char *kind = next_word(words);
    if (strchr(kind, ':')) put_text(&node, 7, strsep(&kind, ":"));
    put_text(&node, 4, kind);
    while (outputs) put_text(&node, 2, strsep(&outputs, ","));
    for (char *word = next_word(words); word; word = next_word(words)) {
        if (strchr(word, '=')) {
            const char *name = strsep(&word, "=");
            put_message(&node, 5, encode_attribute(name, word));
        } else if (strpbrk(word, "[{")) {
            char name[32];
            snprintf(name, sizeof name, "#%zu", graph->size);
            put_message(graph, 5, encode_tensor(name, word, NULL));
            put_text(&node, 1, name);
        } else {
            put_text(&node, 1, strcmp(word, "-") ? word : "");
        }
    }
    put_message(graph, 1, node);
}

static void put_statement(built_onnx *built, onnx_bytes *graph, int64_t *opset, char *statement) {
    char *words = NULL, *first = strtok_r(statement, " ", &words);
    if (!first) return;
    if (*words == '=') {
        put_node(graph, first, &words);
        return;
    }
    const char *name = next_word(&words), *tensor = next_word(&words);
    assert_true(built->input_count < MAX_PORTS && built->output_count < MAX_PORTS);
    if (!strcmp(first, "opset"))
        *opset = strtoll(name, NULL, 10);
    else if (!strcmp(first, "producer"))
        put_text(&built->file, 2, name);
    else if (!strcmp(first, "const"))
        put_message(graph, 5, encode_tensor(name, tensor, &words));
    else if (!strcmp(first, "input"))
        put_message(graph, 11, encode_port(name, tensor, &built->inputs[built->input_count++]));
    else if (!strcmp(first, "output"))
        put_message(graph, 12, encode_port(name, tensor, &built->outputs[built->output_count++]));
    else
        fail_test("unknown statement %s", first);
}

built_onnx build_onnx(const char *text) {
    built_onnx built = {0};
    onnx_bytes graph = {0}, import = {0};
    int64_t opset = 20;
    char *copy = strdup(text);
    put_int(&built.file, 1, 9);
    for (char *rest = copy; rest;) put_statement(&built, &graph, &opset, strsep(&rest, ";"));
    free(copy);
    put_text(&graph, 2, "test");
    put_message(&built.file, 7, graph);
    put_int(&import, 2, opset);
    put_message(&built.file, 8, import);
    return built;
}

void free_onnx(built_onnx *built) {
    free(built->file.data);
    for (size_t i = 0; i < MAX_PORTS; i++) {
        free(built->inputs[i].data);
        free(built->outputs[i].data);
    }
}

void write_onnx(const char *path, const char *text) {
    built_onnx built = build_onnx(text);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(built.file.data, 1, built.file.size, file), built.file.size);
    assert_int_equal(fclose(file), 0);
    free_onnx(&built);
}
