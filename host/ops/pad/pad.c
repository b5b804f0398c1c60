// vxk_pad(): copies what is kept of the input, then grows the output from it, one axis after another.
#include "ops/copy/checks.h"
#include "ops/copy/reference.h"
#include "ops/copy/strided.h"
#include "tensor/broadcast.h"
#include "tensor/element.h"
#include <voxkern/copy.h>

// Along one axis, `kept` elements of the input from `from` on land at `to`.
typedef struct span {
    int64_t from, to, kept;
} span;

typedef struct problem {
    vxk_pad_mode mode;
    span spans[VXK_MAX_RANK];
    union {
        uint64_t bits;
        uint32_t word;
        uint16_t half;
        float single;
        double wide;
    } constant; // as an element
    vxk_tensor output;
} problem;

static vxk_status resolve_axis(const vxk_pad_params *params, const vxk_tensor *x, int axis, problem *p) {
    const int64_t far = INT64_MAX / 4;
    int64_t before = params->before[axis], after = params->after[axis];
    VXK_REQUIRE(before > -far && before < far && after > -far && after < far,
                "the padding %" PRId64 " and %" PRId64 " of axis %d overflows", before, after, axis);
    p->output.shape[axis] = before + x->shape[axis] + after;
    VXK_REQUIRE(p->output.shape[axis] >= 0,
                "the padding %" PRId64 " and %" PRId64 " crops more than axis %d of %s has", before, after,
                axis, vxk_format_shape(x).text);
    int64_t from = vxk_max(-before, 0);
    p->spans[axis] = (span){from, vxk_max(before, 0), vxk_max(x->shape[axis] - from + vxk_min(after, 0), 0)};
    VXK_REQUIRE(p->mode == VXK_PAD_CONSTANT || p->spans[axis].kept > 0 || p->output.shape[axis] == 0,
                "the padding %" PRId64 " and %" PRId64 " leaves nothing to repeat along axis %d of %s",
                before, after, axis, vxk_format_shape(x).text);
    return VXK_OK;
}

static vxk_status resolve(const vxk_pad_params *params, const vxk_tensor *x, problem *p) {
    VXK_REQUIRE(params, "the parameters are NULL");
    VXK_REQUIRE((unsigned)params->mode <= VXK_PAD_REFLECT, "the mode %d is unknown", (int)params->mode);
    VXK_TRY(vxk_check_shape(x, "input"));
    *p = (problem){.mode = params->mode, .output = {.dtype = x->dtype, .rank = x->rank}};
    for (int i = 0; i < x->rank; i++) VXK_TRY(resolve_axis(params, x, i, p));
    vxk_write_element(&p->constant, x->dtype, 0, params->value);
    return vxk_check_shape(&p->output, "output");
}

// Which of the kept elements stands at `at`, counted from the first of them. Negative for the constant.
static int64_t source_of(vxk_pad_mode mode, int64_t at, int64_t kept) {
    if (mode == VXK_PAD_CONSTANT) return at < kept ? at : -1;
    if (mode == VXK_PAD_EDGE || kept == 1) return vxk_min(vxk_max(at, 0), kept - 1);
    int64_t period = 2 * (kept - 1), phase = imaxabs(at) % period;
    return vxk_min(phase, period - phase);
}

static void reference(const problem *p, const vxk_tensor *x, const vxk_tensor *y) {
    vxk_index from = {0}, to = {0};
    do {
        bool inside = true;
        for (int i = 0; i < y->rank; i++) {
            int64_t source = source_of(p->mode, to.at[i] - p->spans[i].to, p->spans[i].kept);
            inside &= source >= 0;
            from.at[i] = p->spans[i].from + source;
        }
        memcpy(vxk_element_at(y, &to), inside ? vxk_element_at(x, &from) : (const char *)&p->constant,
               vxk_dtype_size(y->dtype));
    } while (vxk_next_index(y, &to));
}

// `count` slices of a view along `axis`, from `first` on and `step` apart.
static vxk_tensor slices(vxk_tensor view, int axis, int64_t first, int64_t count, int64_t step) {
    view.offset += first * view.strides[axis] * (int64_t)vxk_dtype_size(view.dtype);
    view.shape[axis] = count;
    view.strides[axis] *= step;
    return view;
}

static vxk_status fill(vxk_device *device, const problem *p, const vxk_tensor *y) {
    static const uint64_t zero = 0;
    VXK_TRY(vxk_device_reserve(device, sizeof zero));
    VXK_TRY(device->backend->write(&device->workspace, 0, sizeof zero,
                                   p->constant.bits ? &p->constant.bits : &zero));
    // The write may read its source at any time until then.
    if (p->constant.bits) VXK_TRY(device->backend->finish(device));
    vxk_tensor element =
        vxk_broadcast_view(&(vxk_tensor){.dtype = y->dtype, .buffer = &device->workspace}, y);
    return vxk_copy_view(device, &element, y);
}

// Fills the rest of `line` along `axis`, after the first `filled` slices.
static vxk_status extend(vxk_device *device, const problem *p, vxk_tensor line, int axis, int64_t filled) {
    bool mirrors = p->mode == VXK_PAD_REFLECT && filled > 1;
    while (filled < line.shape[axis]) {
        int64_t count = vxk_min(line.shape[axis] - filled, mirrors ? filled - 1 : INT64_MAX);
        vxk_tensor to = slices(line, axis, filled, count, 1);
        vxk_tensor from = slices(line, axis, filled - 1 - mirrors, count, mirrors ? -1 : 0);
        VXK_TRY(p->mode == VXK_PAD_CONSTANT ? fill(device, p, &to) : vxk_copy_view(device, &from, &to));
        filled += count;
    }
    return VXK_OK;
}

// Filling everything first is quicker than six small copies, or than a border in every few cache lines.
static bool fills_all(const problem *p, const vxk_tensor *y) {
    enum { SMALL = 64 << 10 };
    bool is_quicker = vxk_element_count(y) <= SMALL;
    for (int i = 0; i < y->rank; i++)
        is_quicker |= imaxabs(y->strides[i]) == 1 && p->spans[i].kept < y->shape[i];
    return p->mode == VXK_PAD_CONSTANT && is_quicker;
}

static vxk_status run(vxk_device *device, const void *context, const vxk_tensor *x, const vxk_tensor *y) {
    const problem *p = context;
    if (device->info.kind == VXK_DEVICE_REFERENCE) {
        reference(p, x, y);
        return VXK_OK;
    }
    vxk_tensor kept = *x, done = *y;
    for (int i = 0; i < y->rank; i++) {
        if (p->spans[i].kept == 0) return fill(device, p, y);
        kept = slices(kept, i, p->spans[i].from, p->spans[i].kept, 1);
        done = slices(done, i, p->spans[i].to, p->spans[i].kept, 1);
    }
    bool is_filled = fills_all(p, y);
    if (is_filled) VXK_TRY(fill(device, p, y));
    VXK_TRY(vxk_copy_view(device, &kept, &done));
    for (int i = y->rank - 1; i >= 0 && !is_filled; i--) {
        span s = p->spans[i];
        VXK_TRY(extend(device, p, slices(done, i, 0, y->shape[i] - s.to, 1), i, s.kept));
        VXK_TRY(extend(device, p, slices(done, i, s.kept - 1, s.to + s.kept, -1), i, s.kept));
        done = slices(done, i, -s.to, y->shape[i], 1);
    }
    return VXK_OK;
}

vxk_status vxk_pad_output(const vxk_pad_params *params, const vxk_tensor *x, vxk_tensor *y) {
    problem p;
    vxk_status status = resolve(params, x, &p);
    if (status == VXK_OK) status = vxk_describe_output(&p.output, y);
    return vxk_blame("pad", status);
}

vxk_status vxk_pad(vxk_device *device, const vxk_pad_params *params, const vxk_tensor *x,
                   const vxk_tensor *y) {
    problem p;
    vxk_status status = resolve(params, x, &p);
    if (status == VXK_OK) status = vxk_check_matches(y, &p.output, "output");
    if (status == VXK_OK) status = vxk_call(device, run, &p, x, 1, y, 1);
    return vxk_blame("pad", status);
}
