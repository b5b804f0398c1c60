#include "shell.h"

#include "files.h"
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

char out[OUT_SIZE], err[ERR_SIZE];

void expect(int status, const char *line, const char *text) {
    char script[2048];
    const char *name = strstr(line, "voxkern ");
    snprintf(script, sizeof script, "%.*s '%s' %s >out.txt 2>err.txt", (int)(name - line), line, COMMAND,
             name + strlen("voxkern"));
    pid_t child = 0;
    int result = 0;
    assert_int_equal(posix_spawnp(&child, "sh", NULL, NULL, (char *[]){"sh", "-c", script, NULL}, environ),
                     0);
    assert_int_equal(waitpid(child, &result, 0), child);
    read_bytes("out.txt", out, sizeof out);
    read_bytes("err.txt", err, sizeof err);
    if (!WIFEXITED(result) || WEXITSTATUS(result) != status)
        fail_test("%s: status %#x\n%s%s", line, result, out, err);
    assert_contains(status ? err : out, text);
    if (status) assert_ptr_equal(strchr(err, '\n'), err + strlen(err) - 1);
    if (!status && !strstr(line, "VOXKERN_LOG")) assert_string_equal(err, "");
}
