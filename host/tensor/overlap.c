// Each question becomes: is there a choice of counts, each within its range, whose steps sum to a target?
#include "tensor/overlap.h"

#include "base/numbers.h"
#include "tensor/tensor.h"
#include <inttypes.h>
#include <string.h>

enum { MAX_TERMS = 2 * VXK_MAX_RANK + 1, SEARCH_BUDGET = 1 << 20 };

typedef struct term {
    int64_t step, most;
    int64_t reach, divisor; // of this term and all smaller ones together
} term;

typedef struct equation {
    term terms[MAX_TERMS + 1]; // by falling step, then one of zeros
    int count;
    int budget;
} equation;

static void add_term(equation *e, int64_t step, int64_t most) {
    if (step == 0 || most == 0) return;
    int at = 0;
    while (e->terms[at].step > step) at++;
    if (e->terms[at].step != step) {
        memmove(&e->terms[at + 1], &e->terms[at], (e->count++ - at) * sizeof(term));
        e->terms[at] = (term){.step = step};
    }
    e->terms[at].most += most;
}

// NOLINTNEXTLINE(misc-no-recursion): at most MAX_TERMS deep
static bool search(equation *e, const term *t, int64_t target) {
    if (target == 0 || --e->budget < 0) return true;
    if (target < 0 || target > t->reach || target % t->divisor != 0) return false;
    int64_t least = vxk_max(0, vxk_ceil_div(target - t[1].reach, t->step));
    for (int64_t count = vxk_min(t->most, target / t->step); count >= least; count--)
        if (search(e, t + 1, target - count * t->step)) return true;
    return false;
}

static bool has_solution(equation *e, int64_t target) {
    for (int i = e->count - 1; i >= 0; i--) {
        term *t = &e->terms[i];
        t->reach = t[1].reach + t->step * t->most;
        t->divisor = vxk_gcd(t->step, t[1].divisor);
    }
    e->budget = SEARCH_BUDGET;
    return search(e, e->terms, target);
}

static void add_axes(equation *e, const vxk_tensor *view) {
    int64_t size = (int64_t)vxk_dtype_size(view->dtype);
    for (int i = 0; i < view->rank; i++) add_term(e, imaxabs(view->strides[i]) * size, view->shape[i] - 1);
}

bool vxk_views_overlap(const vxk_tensor *a, const vxk_tensor *b, int64_t distance) {
    // Walk up from the lowest piece of `a` and down from the highest of `b`, and look for a meeting.
    int64_t a_size = (int64_t)vxk_dtype_size(a->dtype), b_size = (int64_t)vxk_dtype_size(b->dtype);
    int64_t piece = vxk_min(a_size, b_size);
    equation e = {0};
    add_axes(&e, a);
    add_axes(&e, b);
    add_term(&e, piece, (a_size + b_size) / piece - 2);
    vxk_extent extent = vxk_view_extent(b);
    return has_solution(&e, distance + extent.end - extent.begin - piece);
}

bool vxk_view_overlaps_itself(const vxk_tensor *view) {
    if (vxk_element_count(view) == 0) return false;
    // Two indices first differ on some axis, by 1 or more; on the later axes they differ by any amount.
    for (int first = 0; first < view->rank; first++) {
        if (view->shape[first] == 1) continue;
        int64_t target = -imaxabs(view->strides[first]);
        for (int i = first + 1; i < view->rank; i++)
            target += imaxabs(view->strides[i]) * (view->shape[i] - 1);
        if (target < 0) continue;
        equation e = {0};
        add_term(&e, imaxabs(view->strides[first]), view->shape[first] - 2);
        for (int i = first + 1; i < view->rank; i++)
            add_term(&e, imaxabs(view->strides[i]), 2 * (view->shape[i] - 1));
        if (has_solution(&e, target)) return true;
    }
    return false;
}
