// The problems that a command's operands name, directly, in files or as models.
#ifndef VXK_CLI_PROBLEMS_H
#define VXK_CLI_PROBLEMS_H

#include "model.h"

typedef struct cli_problem {
    char *text;  // or a model's path
    char *name;  // from a table; or NULL
    char *place; // "file:line"; or NULL
} cli_problem;

typedef struct cli_problems {
    cli_problem *items;
    size_t count;
} cli_problems;

#define PROBLEM_OPTIONS                                                                                      \
    SHAPE_OPTION, PRECISION_OPTION,                                                                          \
        {"type", "T", "replace each problem's type: f32, f16, u8, s8 or u8s8", 't'},                         \
        {"layout", "L", "replace each problem's layout: NDHWC or NCDHW", 'l'},                               \
        {"algorithm", "A", "only this conv3d algorithm, with any settings: NAME,KEY=VALUE", 'a'}, {          \
        "only", "TEXT", "only the problems whose name or text holds this", 0                                 \
    }

// Copies the strings.
int cli_problems_add(cli_problems *problems, const char *text, const char *name, const char *place);

// A problem on each line, or a table whose columns are keys of the conv3d notation.
int cli_problems_read(const char *path, cli_problems *problems);

// Without operands, a few typical layers. The caller frees the list, after a failure too.
int cli_problems_gather(const cli_arguments *arguments, cli_problems *problems);

void cli_problems_free(cli_problems *problems);

typedef struct cli_problem_handler {
    int (*on_trial)(vxk_trial *trial, const char *name, void *context);
    // For a model that is planned for `inputs`. Without it, each distinct convolution of a model is a
    // problem.
    int (*on_model)(vxk_model *model, const vxk_tensor *inputs, const vxk_plan_info *plan, const char *path,
                    void *context);
    void *context;
} cli_problem_handler;

// Hands on each problem, as the PROBLEM_OPTIONS change it. It goes on after a failure.
int cli_problems_try(const cli_problems *problems, vxk_device *device, const cli_arguments *arguments,
                     const cli_problem_handler *handler);

#endif
