#include "ops/conv3d/select.h"

#include "base/numbers.h"
#include "base/text.h"
#include "ops/conv3d/cpu/rows.h"
#include "ops/conv3d/gpu/rows.h"
#include "ops/conv3d/phases.h"
#include "ops/conv3d/reference.h"
#include "ops/conv3d/tuning.h"
#include <stdlib.h>
#include <string.h>

static const vxk_conv3d_algorithm *const table[] = {VXK_CONV3D_CPU_ROWS VXK_CONV3D_GPU_ROWS};

const char *vxk_conv3d_algorithm_name(size_t index) {
    return index < VXK_COUNT(table) ? table[index]->name : NULL;
}

// What the user forced. No algorithm means any.
typedef struct constraint {
    const vxk_conv3d_algorithm *algorithm;
    bool fixed[VXK_MAX_SETTINGS];
    long settings[VXK_MAX_SETTINGS];
} constraint;

struct vxk_conv3d_offers {
    const vxk_conv3d_algorithm *proposer;
    double scale; // from the cost of what the proposer was asked about to that of the whole
    constraint wanted;
    bool runs_once, out_of_memory;
    vxk_conv3d_ranking ranking;
    size_t capacity;
};

static bool is_word(const char *name, const char *text, size_t length) {
    return name && strncmp(name, text, length) == 0 && name[length] == '\0';
}

static vxk_status parse_algorithm(const char *text, size_t length, constraint *c) {
    if (is_word(vxk_conv3d_reference.name, text, length)) c->algorithm = &vxk_conv3d_reference;
    for (size_t i = 0; i < VXK_COUNT(table); i++)
        if (is_word(table[i]->name, text, length)) c->algorithm = table[i];
    if (c->algorithm) return VXK_OK;
    char names[512] = "";
    for (size_t i = 0; i < VXK_COUNT(table); i++)
        vxk_append(names, sizeof names, "%s%s", i ? ", " : "", table[i]->name);
    return VXK_FAIL(VXK_ERROR_ARGUMENT, "unknown algorithm '%.*s'; there are %s", (int)length, text, names);
}

static vxk_status parse_constraint(const char *text, constraint *c) {
    size_t length = strcspn(text, ",");
    VXK_TRY(parse_algorithm(text, length, c));
    for (text += length; *text;) {
        length = strcspn(++text, "=,");
        int i = 0;
        while (i < VXK_MAX_SETTINGS && !is_word(c->algorithm->setting_names[i], text, length)) i++;
        VXK_REQUIRE(i < VXK_MAX_SETTINGS, "%s has no setting '%.*s'", c->algorithm->name, (int)length, text);
        char *end = NULL;
        if (text[length] == '=') c->settings[i] = strtol(text + length + 1, &end, 10);
        VXK_REQUIRE(end && end > text + length + 1 && (*end == ',' || *end == '\0'),
                    "the setting '%.*s' needs a whole number", (int)length, text);
        c->fixed[i] = true;
        text = end;
    }
    return VXK_OK;
}

vxk_status vxk_conv3d_check_algorithm(const char *forced) {
    return parse_constraint(forced, &(constraint){0});
}

void vxk_conv3d_format_choice(const vxk_conv3d_choice *choice, char *text, size_t size) {
    *text = '\0';
    vxk_append(text, size, "%s", choice->algorithm->name);
    for (int i = 0; i < VXK_MAX_SETTINGS && choice->algorithm->setting_names[i]; i++)
        vxk_append(text, size, ",%s=%d", choice->algorithm->setting_names[i], choice->settings[i]);
}

static double cost_of(const vxk_conv3d_offers *offers, const vxk_conv3d_choice *choice) {
    return choice->run_cost + (offers->runs_once ? choice->setup_cost : 0);
}

static bool has_settings(const vxk_conv3d_choice *choice, const constraint *wanted) {
    for (int i = 0; i < VXK_MAX_SETTINGS; i++)
        if (wanted->fixed[i] && wanted->settings[i] != choice->settings[i]) return false;
    return true;
}

void vxk_conv3d_offer(vxk_conv3d_offers *offers, vxk_conv3d_choice choice) {
    if (!has_settings(&choice, &offers->wanted)) return;
    vxk_conv3d_ranking *ranking = &offers->ranking;
    if (ranking->count == offers->capacity) {
        size_t capacity = 2 * offers->capacity + 16;
        vxk_conv3d_choice *grown = realloc(ranking->choices, capacity * sizeof choice);
        offers->out_of_memory |= !grown;
        if (!grown) return;
        ranking->choices = grown;
        offers->capacity = capacity;
    }
    // Inserted in order, so that of equal costs the earlier offer wins everywhere.
    choice.algorithm = offers->proposer;
    choice.run_cost *= offers->scale;
    choice.setup_cost *= offers->scale;
    size_t at = ranking->count++;
    for (; at > 0 && cost_of(offers, &ranking->choices[at - 1]) > cost_of(offers, &choice); at--)
        ranking->choices[at] = ranking->choices[at - 1];
    ranking->choices[at] = choice;
}

// Of phases that run apart, the one with the most taps stands for all.
static const char *propose_for_phases(const vxk_conv3d_op *op, vxk_conv3d_offers *offers) {
    vxk_conv3d_op leader = *op;
    vxk_conv3d_phase phase;
    if (offers->proposer->phases == VXK_PHASES_JOINED && vxk_conv3d_join_phases(&op->problem, &phase)) {
        leader.problem = phase.problem;
        leader.joined = &op->problem;
        return offers->proposer->propose(&leader, offers);
    }
    leader.problem = vxk_conv3d_bias_phase(&op->problem).problem;
    int64_t taps = 0;
    for (int64_t i = 0; i < vxk_conv3d_phase_count(&op->problem); i++) {
        if (!vxk_conv3d_find_phase(&op->problem, i, &phase)) continue;
        if (taps == 0 || phase.problem.taps > leader.problem.taps) leader.problem = phase.problem;
        taps += phase.problem.taps;
    }
    offers->scale = (double)vxk_max(taps, 1) / (double)leader.problem.taps;
    return offers->proposer->propose(&leader, offers);
}

// Returns why the algorithm declines, or NULL.
static const char *ask(const vxk_conv3d_op *op, const vxk_conv3d_algorithm *algorithm,
                       vxk_conv3d_offers *offers) {
    bool on_reference = op->device->info.kind == VXK_DEVICE_REFERENCE;
    if (on_reference != (algorithm == &vxk_conv3d_reference))
        return on_reference ? "the reference device has only its plain loops"
                            : "it is the reference device's";
    if ((op->fusion.normalizes || op->fusion.measures) && !algorithm->fuses_norms) return "it fuses no norm";
    offers->proposer = algorithm;
    offers->scale = 1;
    const char *reason =
        vxk_conv3d_is_split(op, algorithm) ? propose_for_phases(op, offers) : algorithm->propose(op, offers);
    if (reason) vxk_log(&op->device->logger, VXK_LOG_DEBUG, "%s declines: %s", algorithm->name, reason);
    return reason;
}

vxk_status vxk_conv3d_rank(const vxk_conv3d_op *op, const char *forced, bool runs_once,
                           vxk_conv3d_ranking *ranking) {
    vxk_conv3d_offers offers = {.runs_once = runs_once};
    const char *reason = NULL;
    if (forced) {
        VXK_TRY(parse_constraint(forced, &offers.wanted));
        reason = ask(op, offers.wanted.algorithm, &offers);
    } else {
        ask(op, &vxk_conv3d_reference, &offers);
        for (size_t i = 0; i < VXK_COUNT(table); i++) ask(op, table[i], &offers);
    }
    if (offers.out_of_memory) {
        free(offers.ranking.choices);
        return VXK_FAIL(VXK_ERROR_MEMORY, "out of host memory for the list of algorithms");
    }
    *ranking = offers.ranking;
    if (ranking->count > 0) return VXK_OK;
    if (!forced)
        return VXK_FAIL(VXK_ERROR_UNSUPPORTED, "no algorithm runs %s on %s within a workspace of %zu bytes",
                        op->info.problem, op->device->info.name, op->device->workspace_limit);
    return VXK_FAIL(VXK_ERROR_UNSUPPORTED, "%s declines %s: %s", forced, op->info.problem,
                    reason ? reason : "it offers no such settings here");
}

static vxk_status promote(const char *recorded, vxk_conv3d_ranking ranking) {
    constraint wanted = {0};
    VXK_TRY(parse_constraint(recorded, &wanted));
    for (size_t i = 0; i < ranking.count; i++) {
        vxk_conv3d_choice choice = ranking.choices[i];
        if (choice.algorithm != wanted.algorithm || !has_settings(&choice, &wanted)) continue;
        memmove(ranking.choices + 1, ranking.choices, i * sizeof choice);
        choice.tuned = true;
        ranking.choices[0] = choice;
        return VXK_OK;
    }
    return VXK_FAIL(VXK_ERROR_UNSUPPORTED, "it is not on offer here");
}

void vxk_conv3d_prefer_tuned(const vxk_conv3d_op *op, vxk_conv3d_ranking ranking) {
    char recorded[sizeof op->info.algorithm];
    if (!vxk_tuning_find(op->device, op->info.problem, recorded, sizeof recorded)) return;
    if (promote(recorded, ranking) != VXK_OK)
        vxk_log(&op->device->logger, VXK_LOG_WARNING, "%s: the tuned record '%s' is ignored: %s",
                op->info.problem, recorded, vxk_last_error());
}
