// Files of problems, the notation, and running whatever is small.
#include "cli/problems.h"
#include "fuzz/fuzz.h"
#include "support/problems.h"
#include "trial/problem.h"
#include <string.h>

enum { MAX_BYTES = 1 << 15, MAX_FLOPS = 1 << 18, MAX_TENSORS = 64, MAX_RUNS = 2 };
static int runs;

void make_seeds(void) {
    for (size_t i = 0; i < VXK_COUNT(small_problems); i++)
        add_seed(small_problems[i], strlen(small_problems[i]));
    static const char table[] = "title\r\nname;in;cin;cout;kernel\r\n\"a;b\";2x2x3;3.0;4;1 # one\n";
    add_seed(table, strlen(table));
}

// Odd parameters may be refused, or be too badly conditioned to verify. They must not crash.
static void run_on_host(const char *text) {
    static vxk_device *host;
    if (!host) expect(vxk_device_open(&(vxk_device_params){"host", "", .threads = 1}, &host) == VXK_OK);
    vxk_trial *trial = NULL;
    vxk_status status = vxk_trial_create(host, text, NULL, &trial);
    if (status == VXK_OK)
        status = vxk_trial_run(trial, &(vxk_trial_run_params){.verify = true}, &(vxk_trial_result){0});
    if (status != VXK_OK) expect_clear_refusal(status);
    vxk_trial_destroy(trial);
}

// The file's reader reports to these two functions of the command.
int cli_fail(const char *format, ...) {
    (void)format;
    return 1;
}

int cli_problems_add(cli_problems *problems, const char *text, const char *name, const char *place) {
    (void)name, (void)place;
    problems->count++;
    vxk_problem problem;
    vxk_status status = vxk_problem_parse(text, NULL, &problem);
    if (status != VXK_OK) {
        expect_clear_refusal(status);
        return 0;
    }
    // The canonical spelling is a fixed point, unless it was cut short.
    vxk_trial_info info, again;
    vxk_problem_describe(&problem, &info);
    if (strlen(info.problem) + 1 < sizeof info.problem) {
        expect(vxk_problem_parse(info.problem, NULL, &problem) == VXK_OK);
        vxk_problem_describe(&problem, &again);
        expect(strcmp(info.problem, again.problem) == 0);
    }
    bool small =
        info.bytes < MAX_BYTES && info.flops < MAX_FLOPS && problem.x_count + problem.y_count < MAX_TENSORS;
    if (small && runs++ < MAX_RUNS) run_on_host(text);
    return 0;
}

void try_input(const uint8_t *data, size_t size) {
    runs = 0;
    cli_problems_read(input_file("problems", data, size), &(cli_problems){0});
}
