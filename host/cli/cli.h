// What the commands share: their description, their arguments, and how they fail.
#ifndef VXK_CLI_CLI_H
#define VXK_CLI_CLI_H

#include <voxkern/trial.h>
#include <voxkern/voxkern.h>

enum { EXIT_USAGE = 2, MAX_OPTIONS = 64 };

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

// For functions that return an exit status and have said why on stderr.
#define TRY(call)                                                                                            \
    do {                                                                                                     \
        int tried = (call);                                                                                  \
        if (tried != 0) return tried;                                                                        \
    } while (0)

typedef struct cli_option {
    const char *name;
    const char *value; // what the help calls it; NULL for a flag
    const char *help;
    char letter;
} cli_option;

#define DEVICE_OPTION                                                                                        \
    { "device", "D", "auto, opencl, opencl:N, host or reference", 'd' }

typedef struct cli_arguments cli_arguments;

typedef struct cli_command {
    const char *name, *operands, *summary, *examples;
    cli_option options[MAX_OPTIONS];
    int (*run)(const cli_arguments *arguments);
} cli_command;

struct cli_arguments {
    const cli_command *command;
    const char *values[MAX_OPTIONS]; // as command->options; NULL if absent, "" for a flag
    char **operands;
    int operand_count;
};

extern const cli_command run_command, inspect_command, devices_command, selftest_command, op_command,
    bench_command, tune_command, demo_command, phantom_command;

// Parses the arguments that follow the command's name in argv[0], and runs it.
int cli_run(const cli_command *command, int argc, char **argv);

const char *cli_value(const cli_arguments *arguments, const char *name);

// Both leave `number` as it is if the option is absent.
int cli_integer(const cli_arguments *arguments, const char *name, int least, int64_t *number);
int cli_positive(const cli_arguments *arguments, const char *name, double *number);

// The place of the value among those that the option's help lists, as in "f32|f16". Leaves it if absent.
int cli_choice(const cli_arguments *arguments, const char *name, int *index);

// Prints a path or a name without its control characters.
void cli_print_text(const char *text);

// Each prints one line on stderr and returns its exit status.
int cli_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
int cli_usage(const cli_arguments *arguments, const char *format, ...) __attribute__((format(printf, 2, 3)));
int cli_check(vxk_status status);

// Opens the device of --device, calls `body` and closes it. The library's warnings go to stderr.
typedef int (*cli_body)(vxk_device *device, const cli_arguments *arguments, void *context);
int cli_with_device(const cli_arguments *arguments, cli_body body, void *context);

void cli_print_device(const vxk_device *device);

#endif
