#include "trial/problem.h"

#include "base/numbers.h"
#include "base/text.h"
#include "ops/conv3d/select.h"
#include "tensor/tensor.h"
#include "trial/parameters.h"
#include "trial/shapes.h"
#include "trial/values.h"
#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { MAX_TEXT = 1024 };

static bool is(const char *text, const char *word) { return strcasecmp(text, word) == 0; }

static char *trim(char *text) {
    while (isspace((unsigned char)*text)) text++;
    for (size_t n = strlen(text); n > 0 && isspace((unsigned char)text[n - 1]); n--) text[n - 1] = '\0';
    return text;
}

static vxk_status set_type(vxk_problem *p, const char *name) {
    bool mixed = is(name, "u8s8");
    VXK_TRY(vxk_parse_dtype(mixed ? "u8" : name, &p->sizes.dtype));
    p->sizes.weights_dtype = mixed ? VXK_S8 : p->sizes.dtype;
    return VXK_OK;
}

static vxk_status set_algorithm(vxk_problem *p, const char *algorithm) {
    VXK_REQUIRE(strlen(algorithm) < sizeof p->algorithm, "the algorithm '%.40s...' is too long", algorithm);
    snprintf(p->algorithm, sizeof p->algorithm, "%s", algorithm);
    if (p->op.kind == VXK_OPERATOR_CONV3D) p->op.conv3d.algorithm = p->algorithm;
    return VXK_OK;
}

// The shape that `key` stands for, if the operator has one.
static vxk_shape *shape_for(vxk_problem *p, const char *key) {
    bool multiplies = p->op.kind == VXK_OPERATOR_MATMUL;
    if (is(key, "shape")) return &p->sizes.shape;
    if (is(key, "other") && (multiplies || p->op.kind == VXK_OPERATOR_ELEMENTWISE)) return &p->sizes.other;
    return is(key, "addend") && multiplies ? &p->sizes.addend : NULL;
}

static vxk_status set_field(vxk_problem *p, const char *key, const char *value) {
    vxk_problem_sizes *s = &p->sizes;
    vxk_shape *shape = shape_for(p, key);
    if (is(key, "type")) return set_type(p, value);
    if (p->op.kind == VXK_OPERATOR_CONV3D) {
        if (is(key, "n")) return vxk_parse_integer(key, value, 0, &s->batch);
        if (is(key, "in") || is(key, "input")) return vxk_parse_triple(key, value, 0, s->in);
        if (is(key, "cin")) return vxk_parse_integer(key, value, 1, &s->cin);
        if (is(key, "cout")) return vxk_parse_integer(key, value, 1, &s->cout);
        if (is(key, "kernel")) return vxk_parse_triple(key, value, 1, s->kernel);
        if (is(key, "algorithm")) return set_algorithm(p, value);
    } else if (shape) {
        return vxk_parse_list(key, value, 0, shape->extents, &shape->rank);
    } else if (is(key, "count") && vxk_joins_inputs(p->op.kind)) {
        return vxk_parse_integer(key, value, 1, &s->count);
    }
    VXK_REQUIRE(!is(key, "steps") || is(p->name, "elementwise"), "only elementwise takes 'steps'");
    return vxk_operator_set(&p->op, key, value);
}

static vxk_status read_fields(char *fields, vxk_problem *p) {
    static const char last_key[] = "algorithm";
    for (bool first = true; fields; first = false) {
        // An algorithm's settings have commas of their own, so it takes the rest of the text.
        fields = trim(fields);
        bool takes_rest = strncasecmp(fields, last_key, sizeof last_key - 1) == 0;
        char *value = strsep(&fields, takes_rest ? "" : ",");
        const char *key = trim(strsep(&value, "="));
        VXK_REQUIRE(value || first, "'%.40s' is not key=value; join numbers with x, as in 3x3x3", key);
        VXK_TRY(value ? set_field(p, key, trim(value)) : set_type(p, key));
    }
    return VXK_OK;
}

static vxk_status apply_params(const vxk_trial_params *params, vxk_problem *p) {
    bool is_conv3d = p->op.kind == VXK_OPERATOR_CONV3D;
    if (params->type) VXK_TRY(set_type(p, params->type));
    if (params->layout && vxk_has_parameter(p->op.kind, "layout"))
        VXK_TRY(vxk_operator_set(&p->op, "layout", params->layout));
    return params->algorithm && is_conv3d ? set_algorithm(p, params->algorithm) : VXK_OK;
}

vxk_status vxk_trial_check_params(const vxk_trial_params *params) {
    VXK_REQUIRE(params, "the parameters are NULL");
    vxk_problem any = {.op.kind = VXK_OPERATOR_CONV3D};
    VXK_TRY(apply_params(params, &any));
    return params->algorithm ? vxk_conv3d_check_algorithm(params->algorithm) : VXK_OK;
}

static vxk_status parse(const char *text, const vxk_trial_params *params, vxk_problem *p) {
    char copy[MAX_TEXT], *fields = copy;
    VXK_REQUIRE(snprintf(copy, sizeof copy, "%s", text) < MAX_TEXT, "it is longer than %d characters",
                MAX_TEXT - 1);
    *p = (vxk_problem){.sizes = {.batch = 1,
                                 .cin = VXK_UNSET,
                                 .cout = VXK_UNSET,
                                 .in = {VXK_UNSET},
                                 .kernel = {VXK_UNSET},
                                 .shape.rank = VXK_UNSET,
                                 .other.rank = VXK_UNSET,
                                 .addend.rank = VXK_UNSET,
                                 .count = VXK_UNSET}};
    const char *name = trim(strsep(&fields, ":"));
    VXK_TRY(vxk_operator_lookup(name, &p->op));
    vxk_append(p->name, sizeof p->name, "%s", name);
    vxk_quantization *q = &p->op.quantization;
    q->x_zero = q->w_zero = q->y_zero = VXK_UNSET_ZERO;
    VXK_TRY(read_fields(fields, p));
    if (params) VXK_TRY(apply_params(params, p));
    return vxk_problem_shape(p);
}

vxk_status vxk_problem_parse(const char *text, const vxk_trial_params *params, vxk_problem *problem) {
    VXK_REQUIRE(text, "the problem is NULL");
    vxk_status status = parse(text, params, problem);
    return status == VXK_OK ? status : VXK_FAIL(status, "problem '%.200s': %s", text, vxk_last_error());
}

static void append_size(vxk_trial_info *info, const char *key, const int64_t *values, int count) {
    if (count == VXK_UNSET) return;
    vxk_append(info->problem, sizeof info->problem, ",%s=", key);
    vxk_append_list(info->problem, sizeof info->problem, values, count);
}

static void format(const vxk_problem *p, vxk_trial_info *info) {
    const vxk_problem_sizes *s = &p->sizes;
    vxk_append(info->problem, sizeof info->problem, "%s:%s", p->name, vxk_dtype_name(s->dtype));
    append_size(info, "shape", s->shape.extents, s->shape.rank);
    append_size(info, "other", s->other.extents, s->other.rank);
    append_size(info, "addend", s->addend.extents, s->addend.rank);
    if (s->count != VXK_UNSET) append_size(info, "count", &s->count, 1);
    vxk_operator plain;
    if (vxk_operator_lookup(p->name, &plain) == VXK_OK)
        vxk_append_parameters(info->problem, sizeof info->problem, &p->op, &plain);
}

static double count_of(const vxk_tensor *tensor) { return (double)vxk_element_count(tensor); }

double vxk_problem_terms(const vxk_problem *p) { return count_of(&p->weights) / (double)p->sizes.cout; }

static double multiply_adds(const vxk_problem *p) {
    const vxk_tensor *x = p->xs;
    if (p->op.kind == VXK_OPERATOR_MATMUL)
        return count_of(&p->y) *
               (double)x->shape[x->rank - (p->op.matmul.transposes_a && x->rank > 1 ? 2 : 1)];
    if (p->op.kind != VXK_OPERATOR_CONV3D) return 0;
    if (p->op.conv3d.transposed) return count_of(x) / (double)p->sizes.cin * count_of(&p->weights);
    return count_of(&p->y) * vxk_problem_terms(p);
}

void vxk_problem_describe(const vxk_problem *p, vxk_trial_info *info) {
    *info = (vxk_trial_info){.kind = p->op.kind, .flops = 2 * multiply_adds(p)};
    info->bytes = (double)vxk_dense_bytes(&p->y) * (double)p->y_count +
                  (double)vxk_dense_bytes(p->xs) * (double)(p->x_count - p->distinct_inputs);
    for (size_t i = 0; i < p->distinct_inputs; i++) info->bytes += (double)vxk_dense_bytes(&p->xs[i]);
    if (p->op.kind == VXK_OPERATOR_CONV3D) {
        vxk_conv3d_format(&p->conv3d, info->problem, sizeof info->problem);
        info->bytes += (double)vxk_dense_bytes(&p->weights);
    } else {
        format(p, info);
    }
}
