// One prepared oneDNN convolution, for onednn.py. A failure ends the process, which the benchmark reports.
#include <dnnl.h>
#include <dnnl_debug.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define CHECK(call) check(call, #call)

enum { HUGE_PAGE = 2 << 20, MAX_ARGUMENTS = 8 };

// Extents are in oneDNN's order: N, C, D, H, W and [G,] O, I, D, H, W. The data is NDHWC and DHWIGO.
typedef struct problem {
    dnnl_dims_t x_dims, w_dims, y_dims, stride, gaps, pad;
    void *x, *w, *bias;
    float scales[3]; // of input, weights and output
    int32_t y_zero, groups;
    bool quantized, own_layout;
} problem;

typedef struct convolution {
    dnnl_engine_t engine;
    dnnl_stream_t stream;
    dnnl_primitive_desc_t plan;
    dnnl_primitive_t primitive;
    dnnl_memory_desc_t plain_x, plain_w, plain_y;
    dnnl_exec_arg_t arguments[MAX_ARGUMENTS]; // the output first
    int argument_count;
} convolution;

static void check(dnnl_status_t status, const char *call) {
    if (status == dnnl_success) return;
    fprintf(stderr, "%s: %s\n", call, dnnl_status2str(status));
    exit(EXIT_FAILURE);
}

static dnnl_memory_desc_t describe(int rank, const int64_t *dims, dnnl_data_type_t type,
                                   dnnl_format_tag_t tag) {
    dnnl_memory_desc_t layout = NULL;
    CHECK(dnnl_memory_desc_create_with_tag(&layout, rank, dims, type, tag));
    return layout;
}

static dnnl_memory_desc_t describe_weights(const problem *p, bool packed) {
    dnnl_data_type_t type = p->quantized ? dnnl_s8 : dnnl_f32;
    if (p->groups > 1) return describe(6, p->w_dims, type, packed ? dnnl_format_tag_any : dnnl_dhwigo);
    return describe(5, p->w_dims, type, packed ? dnnl_format_tag_any : dnnl_dhwio);
}

static dnnl_memory_t wrap(const convolution *c, const_dnnl_memory_desc_t layout, void *data) {
    dnnl_memory_t memory = NULL;
    CHECK(dnnl_memory_create(&memory, layout, c->engine, data));
    return memory;
}

static void reorder(const convolution *c, dnnl_memory_t from, dnnl_memory_t to) {
    const_dnnl_memory_desc_t from_layout = NULL, to_layout = NULL;
    CHECK(dnnl_memory_get_memory_desc(from, &from_layout));
    CHECK(dnnl_memory_get_memory_desc(to, &to_layout));
    dnnl_primitive_desc_t plan = NULL;
    dnnl_primitive_t primitive = NULL;
    CHECK(dnnl_reorder_primitive_desc_create(&plan, from_layout, c->engine, to_layout, c->engine, NULL));
    CHECK(dnnl_primitive_create(&primitive, plan));
    dnnl_exec_arg_t arguments[] = {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}};
    CHECK(dnnl_primitive_execute(primitive, c->stream, 2, arguments));
    CHECK(dnnl_stream_wait(c->stream));
    dnnl_primitive_destroy(primitive);
    dnnl_primitive_desc_destroy(plan);
}

// On huge pages, as voxkern's tensors are.
static dnnl_memory_t add_argument(convolution *c, int role, const_dnnl_memory_desc_t layout) {
    size_t size = (dnnl_memory_desc_get_size(layout) / HUGE_PAGE + 1) * HUGE_PAGE;
    void *data = aligned_alloc(HUGE_PAGE, size);
    CHECK(data ? dnnl_success : dnnl_out_of_memory);
    madvise(data, size, MADV_HUGEPAGE);
    c->arguments[c->argument_count] = (dnnl_exec_arg_t){role, wrap(c, layout, data)};
    return c->arguments[c->argument_count++].memory;
}

static const_dnnl_memory_desc_t chosen_layout(const convolution *c, int role) {
    return dnnl_primitive_desc_query_md(c->plan, dnnl_query_exec_arg_md, role);
}

static void add_input(convolution *c, int role, const_dnnl_memory_desc_t plain, void *data) {
    dnnl_memory_t given = wrap(c, plain, data);
    reorder(c, given, add_argument(c, role, chosen_layout(c, role)));
    dnnl_memory_destroy(given);
}

static void add_scalar(convolution *c, int role, dnnl_data_type_t type, const void *value) {
    dnnl_memory_desc_t layout = describe(1, (dnnl_dims_t){1}, type, dnnl_x);
    void *data = NULL;
    CHECK(dnnl_memory_get_data_handle(add_argument(c, role, layout), &data));
    memcpy(data, value, dnnl_data_type_size(type));
    dnnl_memory_desc_destroy(layout);
}

static const int scaled_roles[] = {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST};

static void choose(convolution *c, const problem *p, dnnl_data_type_t type) {
    dnnl_primitive_attr_t attributes = NULL;
    CHECK(dnnl_primitive_attr_create(&attributes));
    if (p->quantized) {
        for (int i = 0; i < 3; i++)
            CHECK(dnnl_primitive_attr_set_scales_mask(attributes, scaled_roles[i], 0));
        CHECK(dnnl_primitive_attr_set_zero_points_mask(attributes, DNNL_ARG_DST, 0));
    }
    dnnl_format_tag_t tag = p->own_layout ? dnnl_format_tag_any : dnnl_ndhwc;
    dnnl_memory_desc_t layouts[] = {describe(5, p->x_dims, type, tag), describe_weights(p, true),
                                    describe(1, (dnnl_dims_t){p->y_dims[1]}, dnnl_f32, dnnl_x),
                                    describe(5, p->y_dims, type, tag)};
    CHECK(dnnl_convolution_forward_primitive_desc_create(
        &c->plan, c->engine, dnnl_forward_inference, dnnl_convolution_auto, layouts[0], layouts[1],
        layouts[2], layouts[3], p->stride, p->gaps, p->pad, p->pad, attributes));
    CHECK(dnnl_primitive_create(&c->primitive, c->plan));
    for (int i = 0; i < 4; i++) dnnl_memory_desc_destroy(layouts[i]);
    dnnl_primitive_attr_destroy(attributes);
}

convolution *convolution_create(const problem *p) {
    convolution *c = calloc(1, sizeof *c);
    CHECK(c ? dnnl_success : dnnl_out_of_memory);
    CHECK(dnnl_engine_create(&c->engine, dnnl_cpu, 0));
    CHECK(dnnl_stream_create(&c->stream, c->engine, dnnl_stream_default_flags));
    dnnl_data_type_t type = p->quantized ? dnnl_u8 : dnnl_f32;
    choose(c, p, type);
    c->plain_x = describe(5, p->x_dims, type, dnnl_ndhwc);
    c->plain_w = describe_weights(p, false);
    c->plain_y = describe(5, p->y_dims, type, dnnl_ndhwc);

    add_argument(c, DNNL_ARG_DST, chosen_layout(c, DNNL_ARG_DST));
    add_input(c, DNNL_ARG_SRC, c->plain_x, p->x);
    add_input(c, DNNL_ARG_WEIGHTS, c->plain_w, p->w);
    add_input(c, DNNL_ARG_BIAS, chosen_layout(c, DNNL_ARG_BIAS), p->bias);
    if (p->quantized) {
        for (int i = 0; i < 3; i++)
            add_scalar(c, DNNL_ARG_ATTR_SCALES | scaled_roles[i], dnnl_f32, &p->scales[i]);
        add_scalar(c, DNNL_ARG_ATTR_ZERO_POINTS | DNNL_ARG_DST, dnnl_s32, &p->y_zero);
    }
    return c;
}

bool convolution_is_ndhwc(const convolution *c) {
    return dnnl_memory_desc_equal(c->plain_x, chosen_layout(c, DNNL_ARG_SRC)) &&
           dnnl_memory_desc_equal(c->plain_y, chosen_layout(c, DNNL_ARG_DST));
}

void convolution_run(const convolution *c) {
    CHECK(dnnl_primitive_execute(c->primitive, c->stream, c->argument_count, c->arguments));
    CHECK(dnnl_stream_wait(c->stream));
}

void convolution_read(const convolution *c, void *y) {
    dnnl_memory_t plain = wrap(c, c->plain_y, y);
    reorder(c, c->arguments[0].memory, plain);
    dnnl_memory_destroy(plain);
}

void convolution_destroy(convolution *c) {
    for (int i = 0; i < c->argument_count; i++) {
        void *data = NULL;
        CHECK(dnnl_memory_get_data_handle(c->arguments[i].memory, &data));
        dnnl_memory_destroy(c->arguments[i].memory);
        free(data);
    }
    dnnl_memory_desc_destroy(c->plain_x);
    dnnl_memory_desc_destroy(c->plain_w);
    dnnl_memory_desc_destroy(c->plain_y);
    dnnl_primitive_destroy(c->primitive);
    dnnl_primitive_desc_destroy(c->plan);
    dnnl_stream_destroy(c->stream);
    dnnl_engine_destroy(c->engine);
    free(c);
}
