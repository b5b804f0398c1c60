#include "trial/problem.h"

#include "base/numbers.h"
#include "base/text.h"
#include "ops/operator.h"
#include "tensor/tensor.h"
#include "trial/values.h"
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { MAX_TEXT = 1024, MAX_TENSORS = 1 << 20, UNSET = -1 };
#define UNSET_ZERO INT32_MIN

// What the text says about the tensors.
typedef struct sizes {
    int64_t batch, cin, cout, in[3], kernel[3], count;
} sizes;

static bool is(const char *text, const char *word) { return strcasecmp(text, word) == 0; }

static char *trim(char *text) {
    while (isspace((unsigned char)*text)) text++;
    for (size_t n = strlen(text); n > 0 && isspace((unsigned char)text[n - 1]); n--) text[n - 1] = '\0';
    return text;
}

static vxk_status set_type(vxk_problem *p, const char *name) {
    if (is(name, "u8s8")) {
        p->x.dtype = VXK_U8;
        p->weights.dtype = VXK_S8;
        return VXK_OK;
    }
    for (vxk_dtype dtype = VXK_F32; vxk_dtype_name(dtype); dtype++) {
        if (!is(name, vxk_dtype_name(dtype))) continue;
        p->x.dtype = p->weights.dtype = dtype;
        return VXK_OK;
    }
    return VXK_FAIL(VXK_ERROR_ARGUMENT, "unknown type '%.40s'; the usual ones are f32, f16, u8, s8 and u8s8",
                    name);
}

static vxk_status set_algorithm(vxk_problem *p, const char *algorithm) {
    VXK_REQUIRE(strlen(algorithm) < sizeof p->algorithm, "the algorithm '%.40s...' is too long", algorithm);
    snprintf(p->algorithm, sizeof p->algorithm, "%s", algorithm);
    if (p->op.kind == VXK_OPERATOR_CONV3D) p->op.conv3d.algorithm = p->algorithm;
    return VXK_OK;
}

static vxk_status set_field(vxk_problem *p, sizes *s, const char *key, const char *value) {
    if (is(key, "type")) return set_type(p, value);
    if (p->op.kind == VXK_OPERATOR_CONV3D) {
        if (is(key, "n")) return vxk_parse_integer(key, value, 0, &s->batch);
        if (is(key, "in") || is(key, "input")) return vxk_parse_triple(key, value, 0, s->in);
        if (is(key, "cin")) return vxk_parse_integer(key, value, 1, &s->cin);
        if (is(key, "cout")) return vxk_parse_integer(key, value, 1, &s->cout);
        if (is(key, "kernel")) return vxk_parse_triple(key, value, 1, s->kernel);
        if (is(key, "algorithm")) return set_algorithm(p, value);
    } else if (is(key, "shape")) {
        return vxk_parse_list(key, value, 0, p->x.shape, &p->x.rank);
    } else if (is(key, "count") && p->op.kind == VXK_OPERATOR_STACK) {
        return vxk_parse_integer(key, value, 1, &s->count);
    }
    return vxk_operator_set(&p->op, key, value);
}

static vxk_status read_fields(char *fields, vxk_problem *p, sizes *s) {
    static const char last_key[] = "algorithm";
    for (bool first = true; fields; first = false) {
        // An algorithm's settings have commas of their own, so it takes the rest of the text.
        fields = trim(fields);
        bool takes_rest = strncasecmp(fields, last_key, sizeof last_key - 1) == 0;
        char *value = strsep(&fields, takes_rest ? "" : ",");
        const char *key = trim(strsep(&value, "="));
        VXK_REQUIRE(value || first, "'%.40s' is not key=value; join numbers with x, as in 3x3x3", key);
        VXK_TRY(value ? set_field(p, s, key, trim(value)) : set_type(p, key));
    }
    return VXK_OK;
}

static vxk_status apply_params(const vxk_trial_params *params, vxk_problem *p) {
    bool is_conv3d = p->op.kind == VXK_OPERATOR_CONV3D;
    if (params->type) VXK_TRY(set_type(p, params->type));
    if (params->layout && (is_conv3d || p->op.kind == VXK_OPERATOR_UPSAMPLE3D))
        VXK_TRY(vxk_operator_set(&p->op, "layout", params->layout));
    return params->algorithm && is_conv3d ? set_algorithm(p, params->algorithm) : VXK_OK;
}

vxk_status vxk_trial_check_params(const vxk_trial_params *params) {
    VXK_REQUIRE(params, "the parameters are NULL");
    vxk_problem any = {.op.kind = VXK_OPERATOR_CONV3D};
    return apply_params(params, &any);
}

// Seeded values are uniform over all 256 steps. These scales spread the outputs over most of theirs.
static void default_quantization(vxk_problem *p) {
    vxk_quantization *q = &p->op.quantization;
    double terms = (double)vxk_element_count(&p->weights) / (double)p->bias.shape[0];
    int32_t middle = p->x.dtype == VXK_U8 ? 128 : 0;
    if (q->x_scale == 0) q->x_scale = 1.0F / 128;
    if (q->w_scale == 0) q->w_scale = (float)(1 / (128 * sqrt(terms)));
    if (q->y_scale == 0) q->y_scale = 1.0F / 128;
    if (q->x_zero == UNSET_ZERO) q->x_zero = middle - 8;
    if (q->w_zero == UNSET_ZERO) q->w_zero = p->weights.dtype == VXK_U8 ? 128 : 0;
    if (q->y_zero == UNSET_ZERO) q->y_zero = middle + 5;
}

static vxk_status shape_conv3d(vxk_problem *p, const sizes *s) {
    const char *missing = s->in[0] == UNSET       ? "in"
                          : s->cin == UNSET       ? "cin"
                          : s->cout == UNSET      ? "cout"
                          : s->kernel[0] == UNSET ? "kernel"
                                                  : NULL;
    VXK_REQUIRE(!missing, "'%s' is missing, as in conv3d:f32,in=32,cin=8,cout=8,kernel=3", missing);
    vxk_conv3d_params *params = &p->op.conv3d;
    int64_t groups = vxk_max(params->groups, 1);
    VXK_REQUIRE(s->cin % groups == 0, "%" PRId64 " groups do not divide %" PRId64 " input channels", groups,
                s->cin);
    bool oidhw = params->weights_layout == VXK_OIDHW, quantized = vxk_dtype_size(p->x.dtype) == 1;
    p->x.rank = p->weights.rank = 5;
    p->x.shape[0] = s->batch;
    p->x.shape[vxk_channel_axis(params->layout)] = s->cin;
    memcpy(p->x.shape + vxk_depth_axis(params->layout), s->in, sizeof s->in);
    memcpy(p->weights.shape + (oidhw ? 2 : 0), s->kernel, sizeof s->kernel);
    p->weights.shape[oidhw ? 1 : 3] = s->cin / groups;
    p->weights.shape[oidhw ? 0 : 4] = s->cout;
    p->bias = (vxk_tensor){.dtype = quantized ? VXK_S32 : p->x.dtype, .rank = 1, .shape = {s->cout}};
    VXK_TRY(vxk_check_shape(&p->weights, "weights"));
    if (quantized) default_quantization(p);
    params->weights = &p->weights;
    params->bias = &p->bias;
    *params = vxk_operator_conv3d(&p->op, NULL, 0);
    return vxk_conv3d_resolve(params, &p->x, &p->conv3d);
}

static vxk_status shape_tensors(vxk_problem *p, const sizes *s) {
    if (p->op.kind == VXK_OPERATOR_CONV3D) VXK_TRY(shape_conv3d(p, s));
    VXK_REQUIRE(p->x.rank != UNSET, "'shape' is missing, as in shape=1x32x32x32x8");
    VXK_TRY(vxk_operator_output(&p->op, &p->x, 1, &p->y, &p->y_count));
    p->x_count = 1;
    int64_t most = vxk_max(s->count, (int64_t)p->y_count);
    VXK_REQUIRE(most <= MAX_TENSORS, "%" PRId64 " tensors are more than a trial takes, %d", most,
                MAX_TENSORS);
    if (p->op.kind == VXK_OPERATOR_STACK) {
        VXK_REQUIRE(s->count != UNSET, "'count' is missing: how many tensors to stack");
        p->x_count = (size_t)s->count;
        p->y.shape[p->op.axis < 0 ? p->op.axis + p->y.rank : p->op.axis] = s->count;
    }
    return vxk_check_shape(&p->y, "output");
}

static vxk_status parse(const char *text, const vxk_trial_params *params, vxk_problem *p) {
    char copy[MAX_TEXT], *fields = copy;
    VXK_REQUIRE(snprintf(copy, sizeof copy, "%s", text) < MAX_TEXT, "it is longer than %d characters",
                MAX_TEXT - 1);
    *p = (vxk_problem){.x.rank = UNSET};
    VXK_TRY(vxk_operator_init(trim(strsep(&fields, ":")), &p->op));
    p->op.quantization = (vxk_quantization){.x_zero = UNSET_ZERO, .w_zero = UNSET_ZERO, .y_zero = UNSET_ZERO};
    sizes s = {.batch = 1, .cin = UNSET, .cout = UNSET, .in = {UNSET}, .kernel = {UNSET}, .count = UNSET};
    VXK_TRY(read_fields(fields, p, &s));
    if (params) VXK_TRY(apply_params(params, p));
    return shape_tensors(p, &s);
}

vxk_status vxk_problem_parse(const char *text, const vxk_trial_params *params, vxk_problem *problem) {
    VXK_REQUIRE(text, "the problem is NULL");
    vxk_status status = parse(text, params, problem);
    return status == VXK_OK ? status : VXK_FAIL(status, "problem '%.200s': %s", text, vxk_last_error());
}

static void append_list(vxk_trial_info *info, const char *key, const int64_t *values, int count) {
    vxk_append(info->problem, sizeof info->problem, ",%s=", key);
    for (int i = 0; i < count; i++)
        vxk_append(info->problem, sizeof info->problem, "%s%" PRId64, i ? "x" : "", values[i]);
}

static void format_copy(const vxk_problem *p, vxk_trial_info *info) {
    const vxk_operator *op = &p->op;
    vxk_append(info->problem, sizeof info->problem, "%s:%s", vxk_operator_name(op->kind),
               vxk_dtype_name(p->x.dtype));
    append_list(info, "shape", p->x.shape, p->x.rank);
    if (op->kind == VXK_OPERATOR_STACK) append_list(info, "count", &(int64_t){(int64_t)p->x_count}, 1);
    if (op->kind == VXK_OPERATOR_UPSAMPLE3D)
        append_list(info, "factors", op->upsample3d.factors, 3);
    else if (op->kind == VXK_OPERATOR_TILE)
        append_list(info, "repeats", op->tile.repeats, op->tile.rank);
    else
        append_list(info, "axis", &(int64_t){op->axis}, 1);
    if (op->kind == VXK_OPERATOR_UPSAMPLE3D && op->upsample3d.layout == VXK_NCDHW)
        vxk_append(info->problem, sizeof info->problem, ",layout=NCDHW");
}

static double bytes_of(const vxk_tensor *tensor, size_t count) {
    return (double)vxk_element_count(tensor) * (double)vxk_dtype_size(tensor->dtype) * (double)count;
}

void vxk_problem_describe(const vxk_problem *p, vxk_trial_info *info) {
    *info = (vxk_trial_info){.kind = p->op.kind,
                             .bytes = bytes_of(&p->x, p->x_count) + bytes_of(&p->y, p->y_count)};
    if (p->op.kind == VXK_OPERATOR_CONV3D) {
        vxk_conv3d_format(&p->conv3d, info->problem, sizeof info->problem);
        info->flops = 2 * (double)vxk_conv3d_voxels(&p->conv3d) * (double)vxk_element_count(&p->weights);
        info->bytes += bytes_of(&p->weights, 1);
    } else {
        format_copy(p, info);
    }
}
