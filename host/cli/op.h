// What `voxkern op` makes of its arguments.
#ifndef VXK_CLI_OP_H
#define VXK_CLI_OP_H

#include "cli.h"

#include <voxkern/io.h>

// The options from here on are parameters of the problem notation, with '-' for '_'.
enum { OP_FIRST_PARAMETER = 7 };

typedef struct op_request {
    const cli_arguments *arguments;
    vxk_operator op;
    const char *output_path;
    vxk_file_format format;
} op_request;

// Reads the files, runs the operator and writes its outputs.
int op_run_request(vxk_device *device, const cli_arguments *arguments, void *request);

#endif
