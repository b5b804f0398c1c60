#include "support/copies.h"

#include "support/harness.h"
#include "tensor/tensor.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void *allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory) fail_test("out of memory");
    return memory;
}

static vxk_status run(vxk_device *device, const copy_case *c, const vxk_tensor *xs, const vxk_tensor *ys) {
    const copy_problem *p = &c->problem;
    switch (p->op) {
    case COPY: return vxk_copy(device, xs, ys);
    case UPSAMPLE: return vxk_upsample3d(device, &p->upsample, xs, ys);
    case TILE: return vxk_tile(device, &p->tile, xs, ys);
    case STACK: return vxk_stack(device, p->axis, xs, c->input_count, ys);
    default: return vxk_unstack(device, p->axis, xs, ys, c->output_count);
    }
}

static vxk_tensor *views_of(const test_tensor *tensors, size_t count) {
    vxk_tensor *views = allocate(count, sizeof *views);
    for (size_t i = 0; i < count; i++) views[i] = tensors[i].view;
    return views;
}

static vxk_status describe_output(copy_case *c, const vxk_tensor *xs, vxk_tensor *y) {
    const copy_problem *p = &c->problem;
    switch (p->op) {
    case COPY: *y = *xs; return VXK_OK;
    case UPSAMPLE: return vxk_upsample3d_output(&p->upsample, xs, y);
    case TILE: return vxk_tile_output(&p->tile, xs, y);
    case STACK: return vxk_stack_output(p->axis, xs, c->input_count, y);
    default: return vxk_unstack_output(p->axis, xs, y, &c->output_count);
    }
}

static test_tensor *make_tensors(vxk_tensor like, size_t count, bool strided, bool mixed, uint64_t seed) {
    test_tensor *tensors = allocate(count, sizeof *tensors);
    for (size_t i = 0; i < count; i++) {
        test_random random = {seed + (mixed ? i / 2 : 0)};
        tensors[i] = strided ? strided_tensor(like, &random) : dense_tensor(like);
    }
    return tensors;
}

static void fill_input(const copy_problem *p, test_tensor *input, test_random *random) {
    for (size_t i = 0; i < input->size; i += sizeof(uint64_t)) {
        uint64_t bits = random_bits(random);
        memcpy((char *)input->view.data + i, &bits,
               input->size - i < sizeof bits ? input->size - i : sizeof bits);
    }
    if (!p->strided_inputs) memcpy(input->view.strides, p->x.strides, sizeof p->x.strides);
}

copy_case make_copy_case(copy_problem problem, uint64_t seed) {
    copy_case c = {problem, seed, .input_count = problem.op == STACK ? problem.count : 1, .output_count = 1};
    test_random random = {seed};
    c.inputs = make_tensors(problem.x, c.input_count, problem.strided_inputs, problem.mixed_strides, ~seed);
    int64_t repeated_axis = problem.strided_inputs ? random_int(&random, 0, 20) : VXK_MAX_RANK;
    for (test_tensor *input = c.inputs; input < c.inputs + c.input_count; input++) {
        fill_input(&problem, input, &random);
        if (repeated_axis >= problem.x.rank) continue;
        input->view.strides[repeated_axis] = 0;
        input->view.literal_strides = true;
    }
    vxk_tensor *xs = views_of(c.inputs, c.input_count), y;
    assert_ok(describe_output(&c, xs, &y));
    c.outputs = make_tensors(y, c.output_count, problem.strided_outputs, problem.mixed_strides, seed * 31);
    c.expected = make_tensors(y, c.output_count, problem.strided_outputs, problem.mixed_strides, seed * 31);
    vxk_tensor *ys = views_of(c.expected, c.output_count);
    assert_ok(run(named_device("reference"), &c, xs, ys));
    free(xs);
    free(ys);
    return c;
}

static void free_tensors(test_tensor *tensors, size_t count) {
    for (size_t i = 0; i < count; i++) free_tensor(&tensors[i]);
    free(tensors);
}

void free_copy_case(copy_case *c) {
    free_tensors(c->inputs, c->input_count);
    free_tensors(c->outputs, c->output_count);
    free_tensors(c->expected, c->output_count);
}

static size_t page_size(void) { return (size_t)sysconf(_SC_PAGESIZE); }

static size_t fenced_size(const test_tensor *tensor) {
    return (tensor->size / page_size() + 3) * page_size();
}

// A copy whose lowest or highest element touches a page that cannot be read.
static vxk_tensor fence_in(const test_tensor *tensor, bool at_end) {
    vxk_tensor view;
    assert_ok(vxk_make_view(&tensor->view, "input", &view));
    vxk_extent extent = vxk_view_extent(&view);
    size_t page = page_size(), size = fenced_size(tensor), used = (size_t)(extent.end - extent.begin);
    char *memory = view.data = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(memory + page, size - 2 * page, PROT_READ | PROT_WRITE), 0);
    size_t start = at_end ? size - page - used : page;
    memcpy(memory + start, (char *)tensor->view.data + extent.begin, used);
    view.offset += (int64_t)start - extent.begin;
    return view;
}

static vxk_tensor *place(vxk_device *device, copy_memory memory, const test_tensor *tensors, size_t count) {
    vxk_tensor *views = views_of(tensors, count);
    for (size_t i = 0; memory == IN_BUFFERS && i < count; i++) views[i] = upload_tensor(device, &tensors[i]);
    if (memory < IN_ONE_BUFFER || count == 0) return views;

    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        views[i].offset += (int64_t)size;
        size += tensors[i].size + (memory == SCATTERED_IN_ONE_BUFFER ? i % 3 * 8 : 0);
    }
    vxk_buffer *buffer = NULL;
    char *contents = allocate(size, 1);
    assert_ok(vxk_buffer_create(device, size, &buffer));
    for (size_t i = 0; i < count; i++) {
        memcpy(contents + views[i].offset - tensors[i].view.offset, tensors[i].view.data, tensors[i].size);
        views[i].data = NULL;
        views[i].buffer = buffer;
    }
    assert_ok(vxk_buffer_write(buffer, 0, size, contents));
    free(contents);
    return views;
}

static void release(copy_memory memory, vxk_tensor *views, size_t count) {
    for (size_t i = 0; i < count && (i == 0 || memory == IN_BUFFERS); i++)
        vxk_buffer_destroy(views[i].buffer);
    free(views);
}

static void compare_output(const copy_case *c, size_t i, const vxk_tensor *placed) {
    const test_tensor *output = &c->outputs[i];
    if (placed->buffer)
        assert_ok(vxk_buffer_read(placed->buffer, (size_t)(placed->offset - output->view.offset),
                                  output->size, output->view.data));
    if (memcmp(output->view.data, c->expected[i].view.data, output->size) == 0) return;
    const char *difference = compare_bits(&output->view, &c->expected[i].view);
    fail_test("seed %" PRIu64 ", operator %d on %s %s, output %zu: %s", c->seed, c->problem.op,
              vxk_dtype_name(c->problem.x.dtype), vxk_format_shape(&c->problem.x).text, i,
              difference ? difference : "bytes outside the view have changed");
}

void check_copy_case(vxk_device *device, const copy_case *c) {
    copy_memory memory = c->problem.memory;
    for (size_t i = 0; i < c->output_count; i++) poison_tensor(&c->outputs[i]);
    vxk_tensor *xs = place(device, memory, c->inputs, c->input_count);
    vxk_tensor *ys = place(device, memory, c->outputs, c->output_count);
    size_t fenced = memory == IN_HOST_MEMORY ? c->input_count : 0;
    for (size_t i = 0; i < fenced; i++) xs[i] = fence_in(&c->inputs[i], (c->seed + i) % 3 != 0);
    assert_ok(run(device, c, xs, ys));
    // Before the work is known to be done: it has to keep its buffers alive.
    for (size_t i = 0; i < fenced; i++) munmap(xs[i].data, fenced_size(&c->inputs[i]));
    release(memory, xs, c->input_count);
    for (size_t i = 0; i < c->output_count; i++) compare_output(c, i, &ys[i]);
    release(memory, ys, c->output_count);
}

void check_copy(vxk_device *device, copy_problem problem, uint64_t seed) {
    copy_case c = make_copy_case(problem, seed);
    check_copy_case(device, &c);
    free_copy_case(&c);
}

static test_log ways;

static void collect_ways(void *log, vxk_log_level level, const char *message) {
    char way[128];
    if (sscanf(message, "copying %*s bytes %125[^\n]", way) != 1) return;
    strncat(way, ".", 2);
    if (!copy_was_logged(way)) collect_log(log, level, way);
}

bool copy_was_logged(const char *text) { return strstr(ways.text, text); }

vxk_device *open_copy_device(const char *setting) {
    char name[16] = "", detail[16] = "";
    sscanf(setting, "%15s %15s", name, detail);
    const char *wanted = getenv("TEST_DEVICES");
    if (wanted && !strstr(wanted, name)) return NULL;
    bool is_family = detail[0] && strstr("mali adreno desktop", detail);
    ways.text[0] = '\0';
    return OPEN_DEVICE(.name = name, .threads = 3, .cpu = detail[0] && !is_family ? detail : NULL,
                       .family = is_family ? detail : NULL, .log = collect_ways, .log_user = &ways,
                       .log_level = VXK_LOG_DEBUG);
}

vxk_device *open_setting_or_skip(void **state) {
    vxk_device *device = open_copy_device(*state);
    if (!device) skip_test("TEST_DEVICES leaves out %s", (const char *)*state);
    return device;
}

uint64_t first_seed_of(void **state) {
    uint64_t first = 0;
    for (const char *letter = *state; *letter; letter++) first += 100000 * (uint64_t)*letter;
    return first;
}
