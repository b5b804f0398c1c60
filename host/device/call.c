#include "device/call.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "device/loan.h"
#include "tensor/overlap.h"
#include "tensor/tensor.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct call {
    vxk_device *device;
    size_t input_count, first_shared, count, placement_count, loan_count;
    vxk_tensor *views; // inputs, then outputs
    vxk_placement *placements;
    vxk_loan *loans;
} call;

typedef struct role {
    char text[32];
} role;

static role role_of(const call *c, const vxk_tensor *view) {
    size_t index = (size_t)(view - c->views);
    bool input = index < c->input_count;
    role name = input ? (role){"input"} : (role){"output"};
    if ((input ? c->input_count : c->count - c->input_count) > 1)
        snprintf(name.text, sizeof name, "%s %zu", input ? "input" : "output",
                 input ? index : index - c->input_count);
    return name;
}

static vxk_status check_buffer(const call *c, const vxk_tensor *view, vxk_extent extent, const char *name) {
    VXK_REQUIRE(view->buffer->device == c->device, "%s is in a buffer of another device (%s)", name,
                view->buffer->device->info.name);
    VXK_REQUIRE(!view->buffer->mapped, "%s is in a buffer that is mapped", name);
    bool written = view >= c->views + c->input_count;
    VXK_REQUIRE(!(written ? view->buffer->read_only : view->buffer->write_only),
                "%s is in a buffer that kernels may only %s", name, written ? "read" : "write");
    VXK_REQUIRE(extent.begin >= 0 && (uint64_t)extent.end <= view->buffer->size,
                "%s needs bytes %" PRId64 " to %" PRId64 " of a buffer that has %zu", name, extent.begin,
                extent.end, view->buffer->size);
    return VXK_OK;
}

static vxk_status place_as(call *c, const vxk_tensor *tensor, size_t index, role name) {
    vxk_tensor *view = &c->views[index];
    VXK_TRY(vxk_make_view(tensor, name.text, view));
    vxk_extent extent = vxk_view_extent(view);
    if (extent.begin == extent.end) {
        view->data = view->buffer = NULL;
        return VXK_OK;
    }
    vxk_placement *p = &c->placements[c->placement_count++];
    *p = (vxk_placement){.begin = (uintptr_t)view->data, .view = view, .written = index >= c->input_count};
    if (view->buffer) {
        VXK_TRY(check_buffer(c, view, extent, name.text));
        c->device->backend->locate(view->buffer, &p->base, &p->begin);
    }
    p->end = p->begin + (uint64_t)extent.end;
    p->begin += (uint64_t)extent.begin;
    VXK_REQUIRE(!p->written || !vxk_view_overlaps_itself(view), "%s overlaps itself: shape %s, strides %s",
                name.text, vxk_format_shape(view).text, vxk_format_list(view->strides, view->rank).text);
    return VXK_OK;
}

// Naming a tensor takes longer than checking it, so only a failure gets the name.
static vxk_status place(call *c, const vxk_tensor *tensor, size_t index) {
    size_t placed = c->placement_count;
    if (place_as(c, tensor, index, (role){""}) == VXK_OK) return VXK_OK;
    c->placement_count = placed;
    return place_as(c, tensor, index, role_of(c, &c->views[index]));
}

static int by_address(const void *first, const void *second) {
    const vxk_placement *a = first, *b = second;
    if (a->base != b->base) return a->base < b->base ? -1 : 1;
    return (a->begin > b->begin) - (a->begin < b->begin);
}

static bool runs_in_place(const call *c, const vxk_placement *a, const vxk_placement *b) {
    const vxk_tensor *x = (a->written ? b : a)->view, *y = (a->written ? a : b)->view;
    if (a->written == b->written || (size_t)(x - c->views) < c->first_shared) return false;
    if (a->begin != b->begin || a->end != b->end || vxk_dtype_size(x->dtype) != vxk_dtype_size(y->dtype))
        return false;
    size_t size = (size_t)x->rank * sizeof(int64_t);
    return x->rank == y->rank && !memcmp(x->shape, y->shape, size) && !memcmp(x->strides, y->strides, size);
}

static vxk_status check_overlap(const call *c) {
    const vxk_placement *end = c->placements + c->placement_count;
    for (const vxk_placement *a = c->placements; a < end; a++) {
        for (const vxk_placement *b = a + 1; b < end && b->base == a->base && b->begin < a->end; b++) {
            if ((!a->written && !b->written) || runs_in_place(c, a, b)) continue;
            VXK_REQUIRE(!vxk_views_overlap(a->view, b->view, (int64_t)(b->begin - a->begin)),
                        "%s overlaps %s", role_of(c, (a->written ? a : b)->view).text,
                        role_of(c, (a->written ? b : a)->view).text);
        }
    }
    return VXK_OK;
}

static vxk_status lend_host_memory(call *c) {
    const vxk_placement *end = c->placements + c->placement_count;
    for (const vxk_placement *p = c->placements; p < end && !p->base; p = c->loans[c->loan_count++].end)
        VXK_TRY(vxk_loan_begin(c->device, p, end, &c->loans[c->loan_count]));
    return VXK_OK;
}

static vxk_status return_host_memory(const call *c, vxk_status status) {
    if (c->loan_count == 0) return status;
    for (size_t i = 0; i < c->loan_count && status == VXK_OK; i++) status = vxk_loan_fetch(&c->loans[i]);
    // Even after a failure: queued work must not outlive the caller's memory.
    vxk_status finished = c->device->backend->finish(c->device);
    if (status == VXK_OK) status = finished;
    for (size_t i = 0; i < c->loan_count; i++) vxk_loan_end(&c->loans[i], status == VXK_OK);
    return status;
}

static vxk_status run(call *c, vxk_call_body body, const void *context, const vxk_tensor *inputs,
                      const vxk_tensor *outputs) {
    for (size_t i = 0; i < c->count; i++)
        VXK_TRY(place(c, i < c->input_count ? &inputs[i] : &outputs[i - c->input_count], i));
    if (c->placement_count == 0 || !c->placements[c->placement_count - 1].written) return VXK_OK;
    qsort(c->placements, c->placement_count, sizeof(vxk_placement), by_address);
    VXK_TRY(check_overlap(c));

    VXK_TRY(vxk_device_enter(c->device));
    vxk_status status = lend_host_memory(c);
    if (status == VXK_OK) status = body(c->device, context, c->views, c->views + c->input_count);
    status = return_host_memory(c, status);
    vxk_device_leave(c->device);
    return status;
}

vxk_status vxk_call(vxk_device *device, vxk_call_body body, const void *context, const vxk_tensor *inputs,
                    size_t input_count, const vxk_tensor *outputs, size_t output_count) {
    return vxk_call_in_place(device, body, context, inputs, input_count, input_count, outputs, output_count);
}

vxk_status vxk_call_in_place(vxk_device *device, vxk_call_body body, const void *context,
                             const vxk_tensor *inputs, size_t input_count, size_t first_shared,
                             const vxk_tensor *outputs, size_t output_count) {
    VXK_TRY(vxk_device_check(device));
    enum { FEW = 10 };
    vxk_tensor views[FEW];
    vxk_placement placements[FEW];
    vxk_loan loans[FEW];
    call c = {device, input_count, first_shared, input_count + output_count, 0, 0, views, placements, loans};
    if (c.count <= FEW) return run(&c, body, context, inputs, outputs);

    c.views = vxk_calloc((int64_t)c.count, sizeof *c.views);
    c.placements = vxk_calloc((int64_t)c.count, sizeof *c.placements);
    c.loans = vxk_calloc((int64_t)c.count, sizeof *c.loans);
    vxk_status status =
        c.views && c.placements && c.loans ? run(&c, body, context, inputs, outputs) : VXK_ERROR_MEMORY;
    free(c.views);
    free(c.placements);
    free(c.loans);
    return status;
}
