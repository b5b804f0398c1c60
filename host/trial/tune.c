// One pass verifies and times the candidates. The fastest few then race the untuned choice in turns, so that
// a device that warms up or is disturbed does not pick the winner.
#include "base/numbers.h"
#include "ops/conv3d/tuning.h"
#include "trial/trial.h"
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { DEFAULT_CANDIDATES = 12, FINALISTS = 3, FINAL_ROUNDS = 3 };
static const double default_seconds = 0.1;
// A smaller gain than this is noise.
static const double least_gain = 1.02;

typedef struct contest {
    vxk_trial *trial;
    vxk_tune_params params;
    vxk_trial_result entries[1 + FINALISTS]; // the untuned choice, then the others by speed
    int count;
} contest;

static void enter(contest *c, const vxk_trial_result *result) {
    int at = c->count;
    while (at > 1 && result->best < c->entries[at - 1].best) at--;
    if (at > FINALISTS) return;
    c->count = (int)vxk_min(c->count + 1, 1 + FINALISTS);
    memmove(c->entries + at + 1, c->entries + at, (size_t)(c->count - 1 - at) * sizeof *result);
    c->entries[at] = *result;
}

static vxk_status try_candidates(contest *c, vxk_tune_result *result) {
    const vxk_conv3d_candidate *candidates = NULL;
    size_t count = 0;
    VXK_TRY(vxk_trial_candidates(c->trial, &candidates, &count));
    VXK_REQUIRE(count > 0, "%s has an empty output, and nothing to tune", c->trial->info.problem);
    VXK_TRY(vxk_data_expect(&c->trial->problem, &c->trial->data));
    vxk_status failure = VXK_OK;
    for (size_t i = 0; i < count; i++) {
        if (i >= c->params.candidates && !vxk_leads_its_algorithm(candidates, i)) continue;
        vxk_trial_run_params run = {candidates[i].algorithm, .verify = true, .seconds = c->params.seconds};
        vxk_case outcome = vxk_trial_run_case(c->trial, &run, c->params.report, c->params.user);
        result->tried++;
        failure = outcome.status;
        if (outcome.status == VXK_OK)
            enter(c, &outcome.result);
        else
            result->rejected++;
    }
    if (c->count > 0) return VXK_OK;
    return VXK_FAIL(failure, "none of %d candidates ran and gave the right result for %s: %s", result->tried,
                    c->trial->info.problem, vxk_last_error());
}

static vxk_status race(contest *c, vxk_tune_result *result) {
    for (int turn = 0; c->count > 1 && turn < FINAL_ROUNDS * c->count; turn++) {
        vxk_trial_result *entry = &c->entries[turn % c->count], again;
        VXK_TRY(vxk_trial_run(
            c->trial, &(vxk_trial_run_params){entry->algorithm, .seconds = c->params.seconds}, &again));
        entry->best = fmin(entry->best, again.best);
        entry->median = fmin(entry->median, again.median);
        entry->runs += again.runs;
    }
    result->winner = result->untuned = c->entries[0];
    for (int i = 1; i < c->count; i++)
        if (c->entries[i].best < fmin(result->winner.best, result->untuned.best / least_gain))
            result->winner = c->entries[i];
    return VXK_OK;
}

static vxk_status store(const vxk_trial *trial, vxk_tune_result *result) {
    char remark[64];
    snprintf(remark, sizeof remark, "%.4g ms, untuned %.4g ms", result->winner.best * 1e3,
             result->untuned.best * 1e3);
    snprintf(result->file, sizeof result->file, "%s/%s", trial->device->cache_dir, VXK_TUNING_FILE);
    VXK_TRY(vxk_device_enter(trial->device));
    vxk_status status =
        vxk_tuning_store(trial->device, trial->info.problem, result->winner.algorithm, remark);
    vxk_device_leave(trial->device);
    return status;
}

vxk_status vxk_tune(vxk_trial *trial, const vxk_tune_params *params, vxk_tune_result *result) {
    VXK_REQUIRE(trial && result, "the trial or the place for its result is NULL");
    *result = (vxk_tune_result){0};
    if (trial->info.kind != VXK_OPERATOR_CONV3D)
        return VXK_FAIL(VXK_ERROR_UNSUPPORTED, "%s has nothing to tune; only conv3d has",
                        trial->info.problem);
    if (trial->device->info.kind == VXK_DEVICE_REFERENCE)
        return VXK_FAIL(VXK_ERROR_UNSUPPORTED, "the reference device has nothing to tune");
    contest c = {.trial = trial};
    if (params) c.params = *params;
    if (c.params.candidates == 0) c.params.candidates = DEFAULT_CANDIDATES;
    if (!(c.params.seconds > 0)) c.params.seconds = default_seconds;
    VXK_TRY(vxk_tuning_check(trial->device));
    VXK_TRY(try_candidates(&c, result));
    VXK_TRY(race(&c, result));
    return store(trial, result);
}
