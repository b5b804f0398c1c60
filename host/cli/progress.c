#include "progress.h"

#include "cli.h"
#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { BAR_WIDTH = 30 };
#define REDRAW_SECONDS 0.1

static atomic_bool is_writing, is_drawn;
static atomic_int waiting_signal;

double cli_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static bool erase_bar(void) {
    static const char erase[] = "\r\033[K";
    return !atomic_exchange(&is_drawn, false) || write(STDERR_FILENO, erase, sizeof erase - 1) > 0;
}

// Dying of the signal itself tells a shell to stop its loop too.
static void handle(int number) {
    waiting_signal = number;
    if (is_writing) return;
    erase_bar();
    signal(number, SIG_DFL);
    raise(number);
}

void cli_progress_start(cli_progress *progress, size_t count) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    *progress = (cli_progress){.count = count, .is_shown = isatty(STDERR_FILENO), .start = cli_seconds()};
    for (size_t i = 0; i < COUNT(signals); i++) {
        struct sigaction old;
        if (sigaction(signals[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(signals[i], &(struct sigaction){.sa_handler = handle, .sa_flags = SA_RESTART}, NULL);
    }
}

static void draw_bar(const cli_progress *progress, double share, double elapsed) {
    char bar[BAR_WIDTH + 1] = "", scans[64] = "", left[64] = "";
    for (int i = 0; i < BAR_WIDTH; i++) bar[i] = i < share * BAR_WIDTH - 0.5 ? '#' : '.';
    if (progress->count > 1)
        snprintf(scans, sizeof scans, "  scan %zu of %zu", progress->index + 1, progress->count);
    double seconds = ceil(elapsed * (1 - share) / share);
    if (share > 0) snprintf(left, sizeof left, "  %.0f:%02.0f left", floor(seconds / 60), fmod(seconds, 60));
    is_drawn = true;
    fprintf(stderr, "\r[%s] %3.0f%%%s%s\033[K", bar, floor(100 * share), scans, left);
}

bool cli_progress_show(void *progress, double done) {
    cli_progress *p = progress;
    if (done >= 1) is_writing = true;
    double now = cli_seconds();
    if (p->is_shown && now - p->last_drawn >= REDRAW_SECONDS) {
        p->last_drawn = now;
        draw_bar(p, ((double)p->index + done) / (double)p->count, now - p->start);
    }
    return waiting_signal == 0;
}

void cli_progress_next(cli_progress *progress) {
    progress->index++;
    progress->last_drawn = 0;
    erase_bar();
    is_writing = false;
    if (waiting_signal) handle(waiting_signal);
}
