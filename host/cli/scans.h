// Which files `run` reads and writes.
//
// If the output names a file, all inputs are the channels of one scan. If it is a folder, or a pattern with
// {name} or {folder}, each input is a scan of its own, and commas join the channels of one.
#ifndef VXK_CLI_SCANS_H
#define VXK_CLI_SCANS_H

#include "cli.h"

typedef struct cli_paths {
    char **items;
    size_t count;
} cli_paths;

typedef struct cli_scan {
    cli_paths inputs;
    char *output, *preview;
} cli_scan;

typedef struct cli_scans {
    cli_scan *items;
    size_t count;
    bool are_named; // the outputs after the inputs
} cli_scans;

// From the operands after the model, --output and --preview. Refuses outputs that would replace an input or
// each other. The list needs freeing even after a failure.
int cli_scans_gather(const cli_arguments *arguments, cli_scans *scans);
void cli_scans_free(cli_scans *scans);

// Creates the folders that outputs named after the inputs need.
void cli_scan_create_folders(const cli_scan *scan);

#endif
