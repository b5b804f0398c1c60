#include "trial/steps.h"

#include "base/numbers.h"
#include "base/text.h"
#include "ops/elementwise/chain.h"
#include "ops/operator.h"
#include "trial/values.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// The keys of a step's alpha and beta, with ONNX's defaults.
static const struct {
    const char *keys[2];
    float alpha, beta;
} numbers[VXK_STEP_ROUND + 1] = {
    [VXK_STEP_LEAKY_RELU] = {{"alpha"}, .alpha = 0.01F},
    [VXK_STEP_ELU] = {{"alpha"}, .alpha = 1},
    [VXK_STEP_HARD_SIGMOID] = {{"alpha", "beta"}, .alpha = 0.2F, .beta = 0.5F},
    [VXK_STEP_CLIP] = {{"min", "max"}, .alpha = -INFINITY, .beta = INFINITY},
};

// NULL if the step has no such number.
static const char *key_of(const vxk_step *step, int index) {
    if (index > 1 || !vxk_step_name(step->kind)) return NULL;
    return vxk_step_is_binary(step) && index == 0 ? "constant" : numbers[step->kind].keys[index];
}

static bool is_word(const char *word, const char *text, size_t length) {
    return strncasecmp(text, word, length) == 0 && !word[length];
}

static bool find_step(const char *name, size_t length, vxk_step *step) {
    bool reversed = is_word("rsub", name, length) || is_word("rdiv", name, length);
    for (vxk_step_kind kind = VXK_STEP_ADD; vxk_step_name(kind); kind++) {
        if (!is_word(vxk_step_name(kind), name + reversed, length - reversed)) continue;
        *step = (vxk_step){kind, numbers[kind].alpha, numbers[kind].beta, .reversed = reversed};
        return true;
    }
    return false;
}

static void set_number(vxk_step *step, int index, float value) {
    *(index == 0 ? &step->alpha : &step->beta) = value;
    step->constant = vxk_step_is_binary(step);
}

bool vxk_named_steps(const char *name, vxk_elementwise_params *params) {
    vxk_step single;
    if (find_step(name, strlen(name), &single))
        *params = (vxk_elementwise_params){.step_count = 1, .steps = {single}};
    else if (strcmp(name, "cast") == 0)
        *params = (vxk_elementwise_params){.converts = true, .dtype = VXK_F32};
    else if (strcmp(name, "quantize") == 0)
        *params = vxk_quantize_steps(VXK_U8);
    else if (strcmp(name, "dequantize") == 0)
        *params = vxk_dequantize_steps(VXK_F32);
    else
        return false;
    return true;
}

static vxk_status refuse_name(const char *name, size_t length) {
    char names[256] = "";
    for (vxk_step_kind kind = VXK_STEP_ADD; vxk_step_name(kind); kind++)
        vxk_append(names, sizeof names, "%s, ", vxk_step_name(kind));
    return VXK_FAIL(VXK_ERROR_ARGUMENT, "unknown step '%.*s'; use %srsub or rdiv",
                    (int)vxk_min((int64_t)length, 40), name, names);
}

static vxk_status read_step(const char **text, vxk_step *step) {
    size_t length = strcspn(*text, ":+,");
    if (!find_step(*text, length, step)) return refuse_name(*text, length);
    const char *name = vxk_step_name(step->kind);
    *text += length;
    for (int i = 0; **text == ':'; i++) {
        VXK_REQUIRE(key_of(step, i), "%s is followed by too many numbers", name);
        char *end = NULL;
        set_number(step, i, strtof(*text + 1, &end));
        VXK_REQUIRE(end > *text + 1 && strchr(":+,", *end), "the %s of %s is not a number", key_of(step, i),
                    name);
        *text = end;
    }
    return VXK_OK;
}

static vxk_status parse_steps(const vxk_parameter *p, const char *text, vxk_operator *op) {
    vxk_elementwise_params *params = &op->elementwise;
    params->step_count = 0;
    for (const char *rest = text; *text; rest++) {
        VXK_REQUIRE(params->step_count < VXK_MAX_STEPS, "%s has more than %d steps", p->key, VXK_MAX_STEPS);
        VXK_TRY(read_step(&rest, &params->steps[params->step_count++]));
        if (!*rest) break;
    }
    return VXK_OK;
}

static void print_steps(const vxk_parameter *p, const vxk_operator *op, char *text) {
    (void)p;
    // The numbers of a single step have keys of their own.
    bool with_numbers = op->elementwise.step_count > 1;
    for (int i = 0; i < op->elementwise.step_count; i++) {
        const vxk_step *step = &op->elementwise.steps[i];
        vxk_append(text, VXK_MAX_VALUE_TEXT, "%s%s%s", i ? "+" : "", step->reversed ? "r" : "",
                   vxk_step_name(step->kind));
        for (int n = 0; with_numbers && key_of(step, n) && !vxk_step_takes_input(step); n++) {
            vxk_append(text, VXK_MAX_VALUE_TEXT, ":");
            vxk_append_real(text, VXK_MAX_VALUE_TEXT, n == 0 ? step->alpha : step->beta);
        }
    }
}

// Which number of a single step `key` names, or -1.
static int number_index(const vxk_elementwise_params *params, const char *key) {
    for (int i = 0; params->step_count == 1 && key_of(params->steps, i); i++)
        if (strcmp(key, key_of(params->steps, i)) == 0) return i;
    return -1;
}

static vxk_status parse_step_number(const vxk_parameter *p, const char *text, vxk_operator *op) {
    int index = number_index(&op->elementwise, p->key);
    VXK_REQUIRE(index >= 0, "this operator has no parameter '%s'", p->key);
    float value = 0;
    VXK_TRY(vxk_parse_reals(p->key, text, 1, &value));
    set_number(op->elementwise.steps, index, value);
    return VXK_OK;
}

static void print_step_number(const vxk_parameter *p, const vxk_operator *op, char *text) {
    const vxk_step *step = op->elementwise.steps;
    int index = number_index(&op->elementwise, p->key);
    if (index >= 0 && !vxk_step_takes_input(step))
        vxk_append_real(text, VXK_MAX_VALUE_TEXT, index == 0 ? step->alpha : step->beta);
}

const vxk_form vxk_steps_form = {parse_steps, print_steps},
               vxk_step_number_form = {parse_step_number, print_step_number};
