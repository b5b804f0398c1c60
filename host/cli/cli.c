#include "cli.h"

#include <ctype.h>
#include <getopt.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_LONG_OPTION = 256, MAX_MESSAGE = 2048 };

// Messages quote files and arguments, which may hold anything.
static void print_line(const char *format, va_list values, const char *command) {
    char message[MAX_MESSAGE];
    vsnprintf(message, sizeof message, format, values);
    for (char *c = message; *c; c++)
        if ((unsigned char)*c < ' ') *c = ' ';
    fflush(stdout);
    if (command)
        fprintf(stderr, "voxkern: %s (see voxkern %s --help)\n", message, command);
    else
        fprintf(stderr, "voxkern: %s\n", message);
}

int cli_fail(const char *format, ...) {
    va_list values;
    va_start(values, format);
    print_line(format, values, NULL);
    va_end(values);
    return EXIT_FAILURE;
}

int cli_usage(const cli_arguments *arguments, const char *format, ...) {
    va_list values;
    va_start(values, format);
    print_line(format, values, arguments ? arguments->command->name : NULL);
    va_end(values);
    return EXIT_USAGE;
}

int cli_check(vxk_status status) { return status == VXK_OK ? 0 : cli_fail("%s", vxk_last_error()); }

static void print_help(const cli_command *command) {
    printf("%s\n\nUsage: voxkern %s%s%s%s\n", command->summary, command->name, command->operands ? " " : "",
           command->operands ? command->operands : "", command->options->name ? " [OPTION...]" : "");
    if (command->options->name) printf("\nOptions:\n");
    for (const cli_option *option = command->options; option->name; option++) {
        char left[64];
        snprintf(left, sizeof left, "--%s %s", option->name, option->value ? option->value : "");
        if (option->letter)
            printf("  -%c, %-26s %s\n", option->letter, left, option->help);
        else
            printf("      %-26s %s\n", left, option->help);
    }
    printf("\nExamples:\n%s", command->examples);
}

typedef struct getopt_tables {
    struct option names[MAX_OPTIONS + 1];
    char letters[2 * MAX_OPTIONS + 3];
} getopt_tables;

static int code_of(const cli_command *command, int index) {
    return command->options[index].letter ? command->options[index].letter : FIRST_LONG_OPTION + index;
}

static getopt_tables describe_options(const cli_command *command) {
    getopt_tables tables = {.names = {{"help", no_argument, NULL, 'h'}}, .letters = ":h"};
    char *letter = tables.letters + strlen(tables.letters);
    for (int i = 0; command->options[i].name; i++) {
        const cli_option *option = &command->options[i];
        tables.names[i + 1] = (struct option){option->name, option->value ? required_argument : no_argument,
                                              NULL, code_of(command, i)};
        if (option->letter) *letter++ = option->letter;
        if (option->letter && option->value) *letter++ = ':';
    }
    return tables;
}

static int refuse_option(const cli_arguments *arguments, int code, const char *text) {
    if (code == ':') return cli_usage(arguments, "%s needs a value", text);
    if (optopt && strncmp(text, "--", 2) != 0) return cli_usage(arguments, "unknown option -%c", optopt);
    if (optopt) return cli_usage(arguments, "%.*s takes no value", (int)strcspn(text, "="), text);
    return cli_usage(arguments, "unknown option %s", text);
}

int cli_run(const cli_command *command, int argc, char **argv) {
    cli_arguments arguments = {.command = command};
    getopt_tables tables = describe_options(command);
    for (int code = 0; (code = getopt_long(argc, argv, tables.letters, tables.names, NULL)) != -1;) {
        if (code == ':' || code == '?') return refuse_option(&arguments, code, argv[optind - 1]);
        if (code == 'h') {
            print_help(command);
            return 0;
        }
        for (int i = 0; command->options[i].name; i++)
            if (code == code_of(command, i)) arguments.values[i] = command->options[i].value ? optarg : "";
    }
    arguments.operands = argv + optind;
    arguments.operand_count = argc - optind;
    if (arguments.operand_count > 0 && !command->operands)
        return cli_usage(&arguments, "unexpected argument '%s'", argv[optind]);
    return command->run(&arguments);
}

const char *cli_value(const cli_arguments *arguments, const char *name) {
    for (int i = 0; arguments->command->options[i].name; i++)
        if (strcmp(arguments->command->options[i].name, name) == 0) return arguments->values[i];
    return NULL;
}

int cli_integer(const cli_arguments *arguments, const char *name, int least, int64_t *number) {
    const char *text = cli_value(arguments, name);
    if (!text) return 0;
    char *end = NULL;
    *number = strtoll(text, &end, 10);
    if (end > text && *end == '\0' && *number >= least && *number <= INT32_MAX) return 0;
    return cli_usage(arguments, "--%s is '%s'; it takes a whole number from %d to %d", name, text, least,
                     INT32_MAX);
}

int cli_positive(const cli_arguments *arguments, const char *name, double *number) {
    const char *text = cli_value(arguments, name);
    if (!text) return 0;
    char *end = NULL;
    *number = strtod(text, &end);
    if (*end == '\0' && *number > 0 && isfinite(*number)) return 0;
    return cli_usage(arguments, "--%s is '%s'; it takes a positive number", name, text);
}

int cli_choice(const cli_arguments *arguments, const char *name, int *index) {
    const char *text = cli_value(arguments, name);
    if (!text) return 0;
    const cli_option *option = arguments->command->options;
    while (strcmp(option->name, name) != 0) option++;
    *index = 0;
    for (const char *word = option->value; *word; ++*index) {
        size_t length = strcspn(word, "|");
        if (strlen(text) == length && strncasecmp(text, word, length) == 0) return 0;
        word += length + (word[length] == '|');
    }
    return cli_usage(arguments, "--%s is '%s'; it takes %s", name, text, option->value);
}

void cli_print_text(const char *text) {
    for (; *text; text++) putchar(iscntrl((unsigned char)*text) ? '?' : *text);
}

static void log_warning(void *user, vxk_log_level level, const char *message) {
    (void)user;
    (void)level;
    fprintf(stderr, "voxkern warning: %s\n", message);
}

int cli_with_device(const cli_arguments *arguments, cli_body body, void *context) {
    // With VOXKERN_LOG set, the library prints for itself.
    const char *level = getenv("VOXKERN_LOG");
    vxk_device_params params = {.name = cli_value(arguments, "device"),
                                .log = level && *level ? NULL : log_warning};
    vxk_device *device = NULL;
    vxk_status status = vxk_device_open(&params, &device);
    if (status == VXK_ERROR_ARGUMENT) return cli_usage(arguments, "%s", vxk_last_error());
    TRY(cli_check(status));
    int result = body(device, arguments, context);
    vxk_device_destroy(device);
    return result;
}

void cli_print_device(const vxk_device *device) {
    const vxk_device_info *info = vxk_device_get_info(device);
    printf("device: %s, %s (%s)\n", info->name, info->description, info->driver);
}
