#include "classes.h"

#include "cli.h"
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { TOP_CLASSES = 5, MOST_ENTRIES = 16 };

// As in an argmax, NaN is the largest, and the first of equal scores wins.
static bool ranks_above(const float *scores, int64_t a, int64_t b) {
    if (isnan(scores[a]) || isnan(scores[b])) return isnan(scores[a]) && (a < b || !isnan(scores[b]));
    return scores[a] > scores[b] || (scores[a] == scores[b] && a < b);
}

static void print_top(const float *scores, int64_t classes) {
    double largest = -INFINITY, least = INFINITY, sum = 0, total = 0;
    for (int64_t i = 0; i < classes; i++) {
        largest = fmax(largest, scores[i]);
        least = fmin(least, scores[i]);
        sum += scores[i];
    }
    for (int64_t i = 0; i < classes; i++) total += exp(scores[i] - largest);
    bool are_logits = classes > 1 && (least < 0 || fabs(sum - 1) > 1e-2);
    for (int64_t rank = 0, previous = -1; rank < TOP_CLASSES && rank < classes; rank++) {
        int64_t best = -1;
        for (int64_t i = 0; i < classes; i++)
            if ((previous < 0 || ranks_above(scores, previous, i)) &&
                (best < 0 || ranks_above(scores, i, best)))
                best = i;
        printf("  class %" PRId64 ": %.6g", best, scores[best]);
        if (are_logits) printf(" (softmax %.1f%%)", 100 * exp(scores[best] - largest) / total);
        printf("\n");
        previous = best;
    }
}

int cli_print_classes(vxk_array *result, bool are_labels) {
    const vxk_tensor *y = &result->tensor;
    int class_axis = y->rank > 1 || are_labels ? 1 : 0;
    int64_t entries = class_axis && y->rank ? y->shape[0] : 1,
            classes = are_labels || !y->rank ? 1 : y->shape[class_axis];
    for (int i = class_axis + !are_labels; i < y->rank; i++)
        if (y->shape[i] != 1) return 0;
    TRY(cli_check(vxk_array_convert(result, VXK_F32)));
    const float *values = y->data;
    for (int64_t entry = 0; entry < entries && entry < MOST_ENTRIES; entry++) {
        if (entries > 1) printf("  entry %" PRId64 " of %" PRId64 ":\n", entry + 1, entries);
        if (are_labels)
            printf("  class %.0f\n", values[entry]);
        else
            print_top(values + entry * classes, classes);
    }
    return 0;
}
