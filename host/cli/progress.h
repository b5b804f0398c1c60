// A bar on stderr if that is a terminal, and signals that never leave a file half written.
#ifndef VXK_CLI_PROGRESS_H
#define VXK_CLI_PROGRESS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct cli_progress {
    size_t index, count; // of scans
    bool is_shown;
    double start, last_drawn;
} cli_progress;

void cli_progress_start(cli_progress *progress, size_t count);

// A vxk_progress_callback. After it has heard 1, the result is being written, and signals wait for that.
bool cli_progress_show(void *progress, double done);

// After each scan. Takes the bar away, and ends the process if a signal has waited.
void cli_progress_next(cli_progress *progress);

double cli_seconds(void);

#endif
