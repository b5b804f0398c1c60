#include "problems.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static const struct {
    const char *name, *text;
} typical[] = {
    {"3x3x3, 1 to 32 channels", "conv3d:f32,in=64,cin=1,cout=32,kernel=3,pad=1"},
    {"3x3x3, 32 channels", "conv3d:f32,in=48,cin=32,cout=32,kernel=3,pad=1"},
    {"3x3x3, 128 channels", "conv3d:f32,in=16,cin=128,cout=128,kernel=3,pad=1"},
    {"3x3x3, stride 2", "conv3d:f32,in=48,cin=32,cout=64,kernel=3,stride=2,pad=1"},
    {"3x3x3, depthwise", "conv3d:f32,in=32,cin=64,cout=64,groups=64,kernel=3,pad=1"},
    {"1x1x1, 64 channels", "conv3d:f32,in=32,cin=64,cout=64,kernel=1"},
    {"2x2x2, transposed", "conv3d:f32,in=32,cin=64,cout=32,kernel=2,stride=2,transposed=1"},
    {"max pool", "pool3d:f32,shape=1x64x64x64x32,kernel=2"},
    {"trilinear resize", "resize3d:f32,shape=1x32x32x32x32,mode=trilinear,scale=2"},
    {"instance norm", "norm:f32,shape=1x64x64x64x32"},
    {"softmax", "softmax:f32,shape=1x64x64x64x32,axis=-1"},
    {"add", "add:f32,shape=1x64x64x64x32"},
    {"matmul", "matmul:f32,shape=512x512,other=512x512"},
    {"upsample3d", "upsample3d:f32,shape=1x32x32x32x32,factors=2"},
    {"tile", "tile:f32,shape=64x64x256,repeats=2x2x2"},
    {"stack", "stack:f32,shape=128x128x128,count=4,axis=-1"},
    {"unstack", "unstack:f32,shape=128x128x128x4,axis=-1"},
};

int cli_problems_add(cli_problems *problems, const char *text, const char *name, const char *place) {
    cli_problem *grown = realloc(problems->items, (problems->count + 1) * sizeof *grown);
    if (!grown) return cli_fail("out of memory for the list of problems");
    problems->items = grown;
    cli_problem *added = &grown[problems->count++];
    *added = (cli_problem){strdup(text), name ? strdup(name) : NULL, place ? strdup(place) : NULL};
    if (added->text && (added->name || !name) && (added->place || !place)) return 0;
    return cli_fail("out of memory for the list of problems");
}

static void free_problem(cli_problem *problem) {
    free(problem->text);
    free(problem->name);
    free(problem->place);
}

void cli_problems_free(cli_problems *problems) {
    for (size_t i = 0; i < problems->count; i++) free_problem(&problems->items[i]);
    free(problems->items);
}

static bool is_model(const char *operand) {
    const char *ending = strrchr(operand, '.');
    return ending && strcasecmp(ending, ".onnx") == 0;
}

// A model stays, for its layers to be chosen from.
static int keep_only(const char *wanted, cli_problems *problems) {
    size_t kept = 0;
    for (size_t i = 0; i < problems->count; i++) {
        cli_problem *problem = &problems->items[i];
        if (is_model(problem->text) || strstr(problem->text, wanted) ||
            (problem->name && strstr(problem->name, wanted)))
            problems->items[kept++] = *problem;
        else
            free_problem(problem);
    }
    problems->count = kept;
    return kept ? 0 : cli_fail("no problem matches '%s'", wanted);
}

int cli_problems_gather(const cli_arguments *arguments, cli_problems *problems) {
    *problems = (cli_problems){0};
    for (int i = 0; i < arguments->operand_count; i++) {
        const char *operand = arguments->operands[i];
        bool is_file = !is_model(operand) && (!strchr(operand, ':') || access(operand, F_OK) == 0);
        TRY(is_file ? cli_problems_read(operand, problems) : cli_problems_add(problems, operand, NULL, NULL));
    }
    for (size_t i = 0; arguments->operand_count == 0 && i < COUNT(typical); i++)
        TRY(cli_problems_add(problems, typical[i].text, typical[i].name, NULL));
    const char *wanted = cli_value(arguments, "only");
    return wanted ? keep_only(wanted, problems) : 0;
}

static int refuse(const cli_problem *problem, const cli_arguments *arguments, vxk_status status) {
    if (problem->place) return cli_fail("%s: %s", problem->place, vxk_last_error());
    return status == VXK_ERROR_ARGUMENT ? cli_usage(arguments, "%s", vxk_last_error()) : cli_check(status);
}

typedef struct attempt {
    vxk_device *device;
    const cli_arguments *arguments;
    const cli_problem_handler *handler;
    vxk_trial_params params;
} attempt;

static int worse(int a, int b) { return a > b ? a : b; }

static int try_problem(const attempt *a, const cli_problem *problem) {
    vxk_trial *trial = NULL;
    vxk_status status = vxk_trial_create(a->device, problem->text, &a->params, &trial);
    int result = status == VXK_OK ? a->handler->on_trial(trial, problem->name, a->handler->context)
                                  : refuse(problem, a->arguments, status);
    vxk_trial_destroy(trial);
    return result;
}

static bool repeats_earlier_layer(const vxk_plan_info *plan, size_t index) {
    for (size_t i = 0; i < index; i++)
        if (strcmp(plan->layers[i].problem, plan->layers[index].problem) == 0) return true;
    return false;
}

static int list_convolutions(const attempt *a, const char *path, const vxk_plan_info *plan,
                             cli_problems *layers) {
    const char *wanted = cli_value(a->arguments, "only");
    for (size_t i = 0; i < plan->layer_count; i++) {
        const char *problem = plan->layers[i].problem;
        if (*problem && (!wanted || strstr(problem, wanted)) && !repeats_earlier_layer(plan, i))
            TRY(cli_problems_add(layers, problem, NULL, path));
    }
    return layers->count ? 0 : cli_fail("%s has no %sconvolutions", path, wanted ? "such " : "");
}

static int try_model(const attempt *a, const char *path) {
    if (a->params.type || a->params.layout)
        return cli_usage(a->arguments, "a model's layers keep their type and layout; it takes --precision");
    vxk_model *model = NULL;
    TRY(cli_load_model(a->device, a->arguments, path, false, &model));
    vxk_tensor *inputs = NULL;
    const vxk_plan_info *plan = NULL;
    cli_problems layers = {0};
    int result = cli_model_inputs(a->arguments, model, &inputs);
    if (result == 0 && vxk_model_prepare(model, inputs, &plan) != VXK_OK)
        result = cli_fail("%s: %s", path, vxk_last_error());
    if (result == 0)
        result = a->handler->on_model ? a->handler->on_model(model, inputs, plan, path, a->handler->context)
                                      : list_convolutions(a, path, plan, &layers);
    free(inputs);
    vxk_model_destroy(model);
    for (size_t i = 0; i < layers.count; i++) result = worse(result, try_problem(a, &layers.items[i]));
    cli_problems_free(&layers);
    return result;
}

int cli_problems_try(const cli_problems *problems, vxk_device *device, const cli_arguments *arguments,
                     const cli_problem_handler *handler) {
    attempt a = {device,
                 arguments,
                 handler,
                 {.type = cli_value(arguments, "type"),
                  .layout = cli_value(arguments, "layout"),
                  .algorithm = cli_value(arguments, "algorithm")}};
    if (vxk_trial_check_params(&a.params) != VXK_OK) return cli_usage(arguments, "%s", vxk_last_error());
    int worst = 0;
    for (size_t i = 0; i < problems->count; i++) {
        const cli_problem *problem = &problems->items[i];
        worst =
            worse(worst, is_model(problem->text) ? try_model(&a, problem->text) : try_problem(&a, problem));
    }
    return worst;
}
