#include "ops/norm/problem.h"

#include "ops/reduce/reference.h"
#include "tensor/tensor.h"

typedef struct statistics {
    double mean, variance;
} statistics;

static double of_channel(const vxk_tensor *values, int64_t channel, double otherwise) {
    return values->buffer ? vxk_value_at(values, &(vxk_index){{channel}}) : otherwise;
}

static vxk_tensor channels_of(const vxk_tensor *view, int axis, int64_t entry, int64_t first, int64_t count) {
    vxk_tensor part = *view;
    vxk_narrow(&part, 0, entry, 1);
    vxk_narrow(&part, axis, first, count);
    return part;
}

static statistics measure(const vxk_tensor *view) {
    if (vxk_element_count(view) == 0) return (statistics){0};
    double mean = vxk_reference_mean(view), squares = 0;
    vxk_index index = {0};
    do {
        double distance = vxk_value_at(view, &index) - mean;
        squares += distance * distance;
    } while (vxk_next_index(view, &index));
    return (statistics){mean, squares / (double)vxk_element_count(view)};
}

static double factor_of(const vxk_norm_problem *p, const vxk_tensor *inputs, int64_t channel, statistics s) {
    return of_channel(&inputs[VXK_NORM_SCALE], channel, 1) / sqrt(s.variance + p->epsilon);
}

static void normalize_group(const vxk_norm_problem *p, const vxk_tensor *inputs, const vxk_tensor *y,
                            int64_t entry, int64_t first) {
    vxk_tensor from = channels_of(&inputs[VXK_NORM_X], p->axis, entry, first, p->group_size);
    vxk_tensor to = channels_of(y, p->axis, entry, first, p->group_size);
    statistics s = {of_channel(&inputs[VXK_NORM_MEAN], first, 0),
                    of_channel(&inputs[VXK_NORM_VARIANCE], first, 0)};
    if (!inputs[VXK_NORM_MEAN].buffer) s = measure(&from);
    vxk_index index = {0};
    do {
        int64_t channel = first + index.at[p->axis];
        double scaled = (vxk_value_at(&from, &index) - s.mean) * factor_of(p, inputs, channel, s);
        vxk_set_value_at(&to, &index, scaled + of_channel(&inputs[VXK_NORM_BIAS], channel, 0));
    } while (vxk_next_index(&to, &index));
}

void vxk_norm_reference(const vxk_norm_problem *p, const vxk_tensor *inputs, const vxk_tensor *y) {
    for (int64_t entry = 0; entry < p->batch; entry++)
        for (int64_t first = 0; first < p->channels; first += p->group_size)
            normalize_group(p, inputs, y, entry, first);
}

// The first part holds all voxels.
void vxk_moments_reference(int axis, const vxk_tensor *x, const vxk_tensor *moments) {
    vxk_index to = {0};
    do {
        vxk_tensor channel = channels_of(x, axis, to.at[0], to.at[3], to.at[1] == 0);
        double count = (double)vxk_element_count(&channel);
        statistics s = measure(&channel);
        const double record[VXK_MOMENTS] = {count, s.mean, s.variance * count};
        vxk_set_value_at(moments, &to, record[to.at[2]]);
    } while (vxk_next_index(moments, &to));
}

static double moment_at(const vxk_tensor *records, vxk_index index, int moment) {
    index.at[2] = moment;
    return vxk_value_at(records, &index);
}

static statistics merge(const vxk_tensor *records) {
    vxk_tensor counts = *records;
    counts.shape[2] = 1;
    double total = 0, mean = 0, squares = 0;
    vxk_index index = {0};
    do {
        double count = vxk_value_at(&counts, &index);
        if (count == 0) continue;
        double distance = moment_at(records, index, VXK_MOMENT_MEAN) - mean, share = count / (total + count);
        mean += distance * share;
        squares += moment_at(records, index, VXK_MOMENT_SQUARES) + distance * distance * total * share;
        total += count;
    } while (vxk_next_index(&counts, &index));
    return (statistics){mean, total > 0 ? squares / total : 0};
}

void vxk_norm_terms_reference(const vxk_norm_problem *p, const vxk_tensor *inputs, const vxk_tensor *terms) {
    vxk_index to = {0};
    do {
        int64_t channel = to.at[2], first = channel - channel % p->group_size;
        vxk_tensor records = channels_of(&inputs[VXK_NORM_X], 3, to.at[0], first, p->group_size);
        statistics s = merge(&records);
        const double values[] = {s.mean, factor_of(p, inputs, channel, s),
                                 of_channel(&inputs[VXK_NORM_BIAS], channel, 0)};
        vxk_set_value_at(terms, &to, values[to.at[1]]);
    } while (vxk_next_index(terms, &to));
}
