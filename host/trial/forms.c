#include "trial/forms.h"

#include "base/text.h"
#include "trial/values.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define PRINT(text, ...) vxk_append(text, VXK_MAX_VALUE_TEXT, __VA_ARGS__)

static void *at(const vxk_operator *op, size_t offset) { return (char *)op + offset; }

static vxk_status parse_flag(const vxk_parameter *p, const char *text, vxk_operator *op) {
    int index = 0;
    VXK_TRY(vxk_parse_word(p->key, text, "0|1", &index));
    *(bool *)at(op, p->field) = index;
    return VXK_OK;
}

static void print_flag(const vxk_parameter *p, const vxk_operator *op, char *text) {
    PRINT(text, "%d", *(bool *)at(op, p->field));
}

static vxk_status parse_word(const vxk_parameter *p, const char *text, vxk_operator *op) {
    return vxk_parse_word(p->key, text, p->words, at(op, p->field));
}

static void print_word(const vxk_parameter *p, const vxk_operator *op, char *text) {
    const char *word = p->words;
    for (int left = *(int *)at(op, p->field); left > 0; left--) word += strcspn(word, "|") + 1;
    PRINT(text, "%.*s", (int)strcspn(word, "|"), word);
}

static vxk_status parse_type(const vxk_parameter *p, const char *text, vxk_operator *op) {
    if (p->companion) *(bool *)at(op, p->companion) = true;
    return vxk_parse_dtype(text, at(op, p->field));
}

static void print_type(const vxk_parameter *p, const vxk_operator *op, char *text) {
    if (p->companion && !*(bool *)at(op, p->companion)) return;
    PRINT(text, "%s", vxk_dtype_name(*(vxk_dtype *)at(op, p->field)));
}

static vxk_status parse_int(const vxk_parameter *p, const char *text, vxk_operator *op) {
    return vxk_parse_int32(p->key, text, at(op, p->field));
}

static void print_int(const vxk_parameter *p, const vxk_operator *op, char *text) {
    PRINT(text, "%d", *(int *)at(op, p->field));
}

static vxk_status parse_integer(const vxk_parameter *p, const char *text, vxk_operator *op) {
    return vxk_parse_integer(p->key, text, p->least, at(op, p->field));
}

static void print_integer(const vxk_parameter *p, const vxk_operator *op, char *text) {
    vxk_append_list(text, VXK_MAX_VALUE_TEXT, at(op, p->field), 1);
}

static vxk_status parse_triple(const vxk_parameter *p, const char *text, vxk_operator *op) {
    return vxk_parse_triple(p->key, text, p->least, at(op, p->field));
}

static void print_triple(const vxk_parameter *p, const vxk_operator *op, char *text) {
    vxk_append_list(text, VXK_MAX_VALUE_TEXT, at(op, p->field), 3);
}

// A list without a length of its own ends in zeros.
static vxk_status parse_list(const vxk_parameter *p, const char *text, vxk_operator *op) {
    int unused = 0;
    memset(at(op, p->field), 0, VXK_MAX_RANK * sizeof(int64_t));
    return vxk_parse_list(p->key, text, p->least, at(op, p->field),
                          p->companion ? at(op, p->companion) : &unused);
}

static void print_list(const vxk_parameter *p, const vxk_operator *op, char *text) {
    const int64_t *values = at(op, p->field);
    int count = p->companion ? *(int *)at(op, p->companion) : VXK_MAX_RANK;
    while (!p->companion && count > 0 && values[count - 1] == 0) count--;
    vxk_append_list(text, VXK_MAX_VALUE_TEXT, values, count);
}

static vxk_status parse_axes(const vxk_parameter *p, const char *text, vxk_operator *op) {
    int64_t list[VXK_MAX_RANK];
    int *axes = at(op, p->field), *count = at(op, p->companion);
    VXK_TRY(vxk_parse_list(p->key, text, -VXK_MAX_RANK, list, count));
    for (int i = 0; i < *count; i++) {
        VXK_REQUIRE(list[i] < VXK_MAX_RANK, "%s is '%.60s'; the most is %d", p->key, text, VXK_MAX_RANK - 1);
        axes[i] = (int)list[i];
    }
    return VXK_OK;
}

static void print_axes(const vxk_parameter *p, const vxk_operator *op, char *text) {
    const int *axes = at(op, p->field);
    for (int i = 0; i < *(int *)at(op, p->companion); i++) PRINT(text, "%s%d", i ? "x" : "", axes[i]);
}

static vxk_status parse_float(const vxk_parameter *p, const char *text, vxk_operator *op) {
    return vxk_parse_reals(p->key, text, 1, at(op, p->field));
}

static void print_float(const vxk_parameter *p, const vxk_operator *op, char *text) {
    vxk_append_real(text, VXK_MAX_VALUE_TEXT, *(float *)at(op, p->field));
}

static vxk_status parse_double(const vxk_parameter *p, const char *text, vxk_operator *op) {
    char *end = NULL;
    *(double *)at(op, p->field) = strtod(text, &end);
    VXK_REQUIRE(end > text && !*end, "%s is '%.60s'; it takes a number", p->key, text);
    return VXK_OK;
}

static void print_double(const vxk_parameter *p, const vxk_operator *op, char *text) {
    PRINT(text, "%.15g", *(double *)at(op, p->field));
}

static vxk_status parse_float_triple(const vxk_parameter *p, const char *text, vxk_operator *op) {
    return vxk_parse_real_triple(p->key, text, at(op, p->field));
}

static void print_float_triple(const vxk_parameter *p, const vxk_operator *op, char *text) {
    for (int i = 0; i < 3; i++) {
        PRINT(text, "%s", i ? "x" : "");
        vxk_append_real(text, VXK_MAX_VALUE_TEXT, ((float *)at(op, p->field))[i]);
    }
}

static vxk_status parse_padding(const vxk_parameter *p, const char *text, vxk_operator *op) {
    int64_t sides[2][3] = {{0}};
    bool same = strcasecmp(text, "same") == 0;
    if (!same && strcasecmp(text, "valid") != 0) VXK_TRY(vxk_parse_triple(p->key, text, 0, sides[0]));
    memcpy(sides[1], sides[0], sizeof sides[0]);
    memcpy(at(op, p->companion), sides, sizeof sides);
    *(vxk_padding *)at(op, p->field) = same ? VXK_PAD_SAME : VXK_PAD_EXPLICIT;
    return VXK_OK;
}

static void print_padding(const vxk_parameter *p, const vxk_operator *op, char *text) {
    const int64_t *before = at(op, p->companion), *after = before + 3;
    if (*(vxk_padding *)at(op, p->field) == VXK_PAD_SAME) {
        PRINT(text, "same");
        return;
    }
    vxk_append_list(text, VXK_MAX_VALUE_TEXT, before, 3);
    if (memcmp(before, after, 3 * sizeof *before) == 0) return;
    PRINT(text, ",pad_after=");
    vxk_append_list(text, VXK_MAX_VALUE_TEXT, after, 3);
}

static const char *after_prefix(const char *text, const char *prefix) {
    return strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static vxk_status parse_activation(const vxk_parameter *p, const char *text, vxk_operator *op) {
    vxk_activation *activation = at(op, p->field);
    const char *range = after_prefix(text, "clamp:"), *slope = after_prefix(text, "leaky_relu:");
    float numbers[2] = {0};
    if (range) {
        VXK_TRY(vxk_parse_reals("the clamp", range, 2, numbers));
        *activation = (vxk_activation){.kind = VXK_ACTIVATION_CLAMP, .min = numbers[0], .max = numbers[1]};
    } else if (slope) {
        VXK_TRY(vxk_parse_reals("the slope", slope, 1, numbers));
        *activation = (vxk_activation){.kind = VXK_ACTIVATION_LEAKY_RELU, .slope = numbers[0]};
    } else {
        bool rectifies = strcasecmp(text, "relu") == 0;
        VXK_REQUIRE(rectifies || strcasecmp(text, "none") == 0,
                    "activation is '%.60s'; use none, relu, clamp:MIN:MAX or leaky_relu:SLOPE", text);
        *activation = (vxk_activation){.kind = rectifies ? VXK_ACTIVATION_RELU : VXK_ACTIVATION_NONE};
    }
    return VXK_OK;
}

static vxk_range whole_range(int axis, int64_t step) {
    return (vxk_range){axis, step < 0 ? INT64_MAX : 0, step < 0 ? INT64_MIN : INT64_MAX, step};
}

// Python's start:stop:step, in which each number may be left out. Returns where it ends, or NULL.
static const char *read_range(const char *text, int axis, vxk_range *range) {
    int64_t numbers[3] = {0, 0, 1};
    bool given[3] = {false};
    int part = 0;
    for (; part < 3; part++, text++) {
        char *end = NULL;
        int64_t number = strtoll(text, &end, 10);
        given[part] = end > text;
        if (given[part]) numbers[part] = number;
        text = end;
        if (*text != ':') break;
    }
    if (part == 0 || part == 3 || numbers[2] == 0) return NULL;
    *range = whole_range(axis, numbers[2]);
    if (given[0]) range->start = numbers[0];
    if (given[1]) range->stop = numbers[1];
    return text;
}

static vxk_status parse_ranges(const vxk_parameter *p, const char *text, vxk_operator *op) {
    vxk_slice_params slice = {0};
    for (const char *rest = text; *text; rest++) {
        VXK_REQUIRE(slice.count < VXK_MAX_RANK, "%s is '%.60s', more than %d ranges", p->key, text,
                    VXK_MAX_RANK);
        rest = read_range(rest, slice.count, &slice.ranges[slice.count]);
        VXK_REQUIRE(rest && strchr("xX,", *rest),
                    "%s is '%.60s'; it takes START:STOP:STEP for each axis, as in :x2:9x::-1", p->key, text);
        slice.count++;
        if (!*rest) break;
    }
    *(vxk_slice_params *)at(op, p->field) = slice;
    return VXK_OK;
}

static void print_ranges(const vxk_parameter *p, const vxk_operator *op, char *text) {
    const vxk_slice_params *slice = at(op, p->field);
    for (int i = 0; i < slice->count; i++) {
        vxk_range range = slice->ranges[i], whole = whole_range(i, range.step);
        PRINT(text, "%s", i ? "x" : "");
        if (range.start != whole.start) PRINT(text, "%" PRId64, range.start);
        PRINT(text, ":");
        if (range.stop != whole.stop) PRINT(text, "%" PRId64, range.stop);
        if (range.step != 1) PRINT(text, ":%" PRId64, range.step);
    }
}

// Giving one factor leaves the other at 1.
static vxk_status parse_matmul_factor(const vxk_parameter *p, const char *text, vxk_operator *op) {
    if (!op->matmul.scales) op->matmul.alpha = op->matmul.beta = 1;
    op->matmul.scales = true;
    return parse_float(p, text, op);
}

static void print_matmul_factor(const vxk_parameter *p, const vxk_operator *op, char *text) {
    vxk_append_real(text, VXK_MAX_VALUE_TEXT, op->matmul.scales ? *(float *)at(op, p->field) : 1);
}

const vxk_form vxk_flag_form = {parse_flag, print_flag}, vxk_word_form = {parse_word, print_word},
               vxk_type_form = {parse_type, print_type}, vxk_int_form = {parse_int, print_int},
               vxk_integer_form = {parse_integer, print_integer},
               vxk_triple_form = {parse_triple, print_triple}, vxk_list_form = {parse_list, print_list},
               vxk_axes_form = {parse_axes, print_axes}, vxk_float_form = {parse_float, print_float},
               vxk_double_form = {parse_double, print_double},
               vxk_float_triple_form = {parse_float_triple, print_float_triple},
               vxk_padding_form = {parse_padding, print_padding}, vxk_far_padding_form = {parse_triple, NULL},
               vxk_activation_form = {parse_activation, NULL}, vxk_ranges_form = {parse_ranges, print_ranges},
               vxk_matmul_factor_form = {parse_matmul_factor, print_matmul_factor};
