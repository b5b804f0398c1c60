// Running the voxkern command as a shell does.
#ifndef TESTS_COMMAND_SHELL_H
#define TESTS_COMMAND_SHELL_H

enum { OUT_SIZE = 1 << 18, ERR_SIZE = 1 << 12 };

// What the latest command printed.
extern char out[OUT_SIZE], err[ERR_SIZE];

// A failure must be one line on stderr, which holds `text`. A success must have `text` on stdout.
void expect(int status, const char *line, const char *text);

#endif
