// ONNX models: parsing, importing, planning, and running the small ones on the reference.
#include "fuzz/fuzz.h"
#include "onnx/cases.h"
#include "support/onnx_builder.h"
#include "support/tensors.h"
#include <errno.h>
#include <stdlib.h>

enum { MAX_ELEMENTS = 1 << 12, MAX_MEMORY = 1 << 20, MAX_FLOPS = 1 << 20, DYNAMIC_EXTENT = 3 };

static const char external[] =
    "input x f32[2]; const w f32[2] location=w.bin offset=4 length=8; y = Add x w; output y;";

// The linker sends the library's calls here. Constants within their limit would take most of the time.
// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)
int __real_posix_memalign(void **memory, size_t alignment, size_t size);
int __wrap_posix_memalign(void **memory, size_t alignment, size_t size) {
    return size / 2 > MAX_MEMORY ? ENOMEM : __real_posix_memalign(memory, alignment, size);
}
// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)

static void add_model(const char *text) {
    built_onnx built = build_onnx(text);
    add_seed(built.file.data, built.file.size);
    free_onnx(&built);
}

void make_seeds(void) {
    input_file("w.bin", (float[16]){1, 2, 3}, sizeof(float[16]));
    add_model(external);
    for (const onnx_case *c = onnx_cases; c->name; c++) add_model(c->model);
}

static void expect_printable_info(const vxk_model_info *info) {
    expect_printable(info->producer);
    for (size_t i = 0; i < info->input_count + info->output_count; i++) {
        const vxk_port *port =
            i < info->input_count ? &info->inputs[i] : &info->outputs[i - info->input_count];
        expect_printable(port->name);
        for (int axis = 0; axis < port->rank; axis++) expect_printable(port->axis_names[axis]);
    }
    for (size_t i = 0; i < info->operator_count; i++) expect_printable(info->operators[i].name);
    for (size_t i = 0; i < info->unsupported_count; i++) expect_printable(info->unsupported[i]);
}

// Leaves a large tensor without memory.
static void allocate(vxk_tensor *tensor) {
    size_t bytes = 0;
    if (vxk_tensor_bytes(tensor, &bytes) != VXK_OK || bytes > MAX_ELEMENTS * vxk_dtype_size(tensor->dtype))
        return;
    tensor->data = malloc(bytes + !bytes);
    expect(tensor->data);
    for (int64_t i = 0; i < count_elements(tensor); i++) set_element(tensor, i, (double)(1 + i % 3));
}

// What has been planned must run.
static void run(vxk_model *model, const vxk_tensor *inputs, const vxk_plan_info *plan) {
    vxk_tensor outputs[MAX_PORTS] = {0};
    bool is_small = plan->flops <= MAX_FLOPS;
    expect(vxk_model_outputs(model, inputs, outputs) == VXK_OK);
    for (size_t i = 0; i < plan->input_count; i++) is_small = is_small && inputs[i].data;
    for (size_t i = 0; i < plan->output_count; i++) {
        allocate(&outputs[i]);
        is_small = is_small && outputs[i].data;
    }
    if (is_small) expect(vxk_model_run(model, inputs, outputs, NULL) == VXK_OK);
    for (size_t i = 0; i < plan->output_count; i++) free(outputs[i].data);
}

static void plan_and_run(vxk_model *model, const vxk_model_info *info) {
    vxk_tensor inputs[MAX_PORTS] = {0};
    for (size_t i = 0; i < info->input_count; i++) {
        const vxk_port *port = &info->inputs[i];
        inputs[i] = (vxk_tensor){.dtype = port->dtype, .rank = (int)vxk_max(0, port->rank)};
        for (int axis = 0; axis < port->rank; axis++)
            inputs[i].shape[axis] = port->shape[axis] < 0 ? DYNAMIC_EXTENT : port->shape[axis];
        allocate(&inputs[i]);
    }
    const vxk_plan_info *plan = NULL;
    vxk_status status = vxk_model_prepare(model, inputs, &plan);
    if (status == VXK_OK)
        run(model, inputs, plan);
    else
        expect_printable(vxk_last_error());
    for (size_t i = 0; i < info->input_count; i++) free(inputs[i].data);
}

static void expect_serialized_to_load(const vxk_model *model) {
    size_t size = 0;
    expect(vxk_model_serialize(model, NULL, 0, &size) == VXK_OK);
    void *bytes = malloc(size);
    vxk_model *copy = NULL;
    expect(bytes && vxk_model_serialize(model, bytes, size, &size) == VXK_OK);
    expect(vxk_model_parse(vxk_model_get_device(model), bytes, size, vxk_model_get_params(model), &copy) ==
           VXK_OK);
    vxk_model_destroy(copy);
    free(bytes);
}

// The size picks among the ways to plan, and whether to serialize, which takes as long as the rest.
void try_input(const uint8_t *data, size_t size) {
    vxk_device *device = NULL;
    vxk_model *model = NULL;
    vxk_model_params params = {{MAX_MEMORY, size % 3 ? VXK_PRECISION_F32 : VXK_PRECISION_F16, size % 5 == 0},
                               true};
    expect(vxk_device_open(&(vxk_device_params){.name = "reference", .cache_dir = ""}, &device) == VXK_OK);
    vxk_status status = vxk_model_load(device, input_file("model.onnx", data, size), &params, &model);
    vxk_device_destroy(device);
    if (status != VXK_OK) {
        expect_clear_refusal(status);
        return;
    }
    const vxk_model_info *info = vxk_model_get_info(model);
    expect_printable_info(info);
    if (info->input_count <= MAX_PORTS && info->output_count <= MAX_PORTS) plan_and_run(model, info);
    if (size % 7 == 0) expect_serialized_to_load(model);
    vxk_model_destroy(model);
}
