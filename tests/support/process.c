#include "support/process.h"

#include "support/harness.h"
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SECONDS_TO_HANG = 600 };

test_child start_child(void (*body)(void *context), void *context) {
    fflush(NULL);
    test_child child = {.output = tmpfile()};
    assert_non_null(child.output);
    child.id = fork();
    assert_true(child.id >= 0);
    if (child.id > 0) return child;
    dup2(fileno(child.output), STDOUT_FILENO);
    dup2(fileno(child.output), STDERR_FILENO);
    // Otherwise a failed assertion would go on to the parent's next test.
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    alarm(SECONDS_TO_HANG);
    body(context);
    exit(EXIT_SUCCESS);
}

child_output finish_child(test_child child) {
    int status = 0;
    assert_int_equal(waitpid(child.id, &status, 0), child.id);
    child_output output = {""};
    rewind(child.output);
    output.text[fread(output.text, 1, sizeof output.text - 1, child.output)] = '\0';
    fclose(child.output);
    if (status != 0) fail_test("the child ended with wait status %d: %s", status, output.text);
    return output;
}
