#include "device/loan.h"

#include "base/memory.h"
#include "tensor/tensor.h"
#include <stdlib.h>
#include <string.h>

// A GPU's driver may work on a copy, even of memory that it shares. Bringing all of that back would undo what
// other threads have written between the output's elements meanwhile.
static vxk_status allocate_apart(vxk_loan *l, bool is_read) {
    const vxk_backend *backend = l->buffer.device->backend;
    l->landing = vxk_allocate_aligned(l->buffer.size, 1);
    if (!l->landing) return VXK_ERROR_MEMORY;
    l->buffer.apart = true;
    vxk_status status = backend->allocate(&l->buffer, l->memory, is_read);
    if (status != VXK_OK) free(l->landing);
    return status;
}

vxk_status vxk_loan_begin(vxk_device *device, const vxk_placement *first, const vxk_placement *end,
                          vxk_loan *loan) {
    uint64_t reach = first->end, written_bytes = 0, widest = 1;
    bool is_read = false;
    const vxk_placement *p = first;
    for (; p < end && !p->base && p->begin < reach; p++) {
        size_t element = vxk_dtype_size(p->view->dtype);
        if (p->end > reach) reach = p->end;
        if (element > widest) widest = element;
        if (p->written) written_bytes += vxk_element_count(p->view) * element;
        is_read |= !p->written;
    }
    // Kernels count offsets in elements, and the fields of a record may differ in size.
    uint64_t lead = first->begin % widest;
    *loan = (vxk_loan){.buffer = {.device = device,
                                  .size = (size_t)(reach - first->begin + lead),
                                  .read_only = written_bytes == 0,
                                  .borrowed = true},
                       .first = first,
                       .end = p,
                       .memory = (char *)first->view->data + vxk_view_extent(first->view).begin - lead};
    for (p = first; p < loan->end; p++) {
        p->view->offset += (char *)p->view->data - loan->memory;
        p->view->data = NULL;
        p->view->buffer = &loan->buffer;
    }
    bool has_gaps = written_bytes > 0 && written_bytes < loan->buffer.size;
    if (has_gaps && device->info.kind == VXK_DEVICE_OPENCL_GPU) return allocate_apart(loan, is_read);
    return device->backend->allocate(&loan->buffer, loan->memory, is_read || has_gaps);
}

vxk_status vxk_loan_fetch(vxk_loan *loan) {
    vxk_buffer *buffer = &loan->buffer;
    if (buffer->read_only) return VXK_OK;
    return buffer->device->backend->read(buffer, 0, buffer->size,
                                         loan->landing ? loan->landing : loan->memory);
}

// Takes the axes along which elements are adjacent out of the view, and returns how many these make.
static int64_t take_run(vxk_tensor *view) {
    int64_t run = 1;
    for (int i = view->rank - 1; i >= 0; i--) {
        if (view->shape[i] == 1 || view->strides[i] != run) continue;
        run *= view->shape[i];
        view->shape[i] = 1;
        i = view->rank;
    }
    return run;
}

static void copy_elements(vxk_tensor view, const char *from, char *to) {
    int64_t element = (int64_t)vxk_dtype_size(view.dtype), bytes = take_run(&view) * element;
    int64_t index[VXK_MAX_RANK] = {0}, at = view.offset;
    for (int64_t runs = vxk_element_count(&view); runs > 0; runs--) {
        memcpy(to + at, from + at, (size_t)bytes);
        for (int i = view.rank - 1; i >= 0; index[i--] = 0) {
            at += view.strides[i] * element;
            if (++index[i] < view.shape[i]) break;
            at -= view.strides[i] * element * view.shape[i];
        }
    }
}

void vxk_loan_end(vxk_loan *loan, bool succeeded) {
    for (const vxk_placement *p = loan->first; succeeded && loan->landing && p < loan->end; p++)
        if (p->written) copy_elements(*p->view, loan->landing, loan->memory);
    free(loan->landing);
    loan->buffer.device->backend->release(&loan->buffer);
}
