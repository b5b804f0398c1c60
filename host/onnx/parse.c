#include "onnx/network.h"

#include "base/error.h"
#include "base/numbers.h"
#include <inttypes.h>

// What the structs may take. A real model needs far less, and a file of empty messages a hundred times its
// size.
enum { BASE_ALLOWANCE = 128 << 20, ALLOWANCE_PER_BYTE = 16 };

static void *allocate(void *pool, size_t size) { return vxk_onnx_allocate(pool, size, 1); }

static void leave_to_pool(void *pool, void *memory) { (void)pool, (void)memory; }

static vxk_status refuse_format(const void *bytes, size_t size) {
    static const struct {
        const char *start, *what;
    } others[] = {
        {"version https://git-lfs", "a Git LFS pointer; fetch the file with 'git lfs pull'"},
        {"PK\3\4", "a zip archive, as PyTorch's checkpoints are; export the network with torch.onnx.export"},
        {"\x89HDF", "an HDF5 file, as Keras saves; convert the network to ONNX"},
        {"\x1f\x8b", "compressed with gzip"},
    };
    for (size_t i = 0; i < VXK_COUNT(others); i++)
        if (size >= strlen(others[i].start) && !memcmp(bytes, others[i].start, strlen(others[i].start)))
            return VXK_FAIL(VXK_ERROR_FILE, "it is not an ONNX model: it is %s", others[i].what);
    return VXK_FAIL(VXK_ERROR_FILE,
                    size ? "it is not an ONNX model, or is cut short or damaged" : "it is empty");
}

// protobuf-c keeps a field of any number as unknown, even one that no writer makes and that it could not read
// back. The schema has no cycle, so the walk is shallow.
static bool has_valid_numbers(const ProtobufCMessage *message) { // NOLINT(misc-no-recursion)
    enum { HIGHEST_NUMBER = (1 << 29) - 1 };
    for (unsigned i = 0; i < message->n_unknown_fields; i++)
        if (message->unknown_fields[i].tag == 0 || message->unknown_fields[i].tag > HIGHEST_NUMBER)
            return false;
    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        if (field->type != PROTOBUF_C_TYPE_MESSAGE) continue;
        const void *member = (const char *)message + field->offset;
        bool repeats = field->label == PROTOBUF_C_LABEL_REPEATED;
        size_t count = repeats ? *(const size_t *)((const char *)message + field->quantifier_offset) : 1;
        ProtobufCMessage *const *children = repeats ? *(ProtobufCMessage * *const *)member : member;
        for (size_t j = 0; j < count; j++)
            if (children[j] && !has_valid_numbers(children[j])) return false;
    }
    return true;
}

static vxk_status read_opset(onnx_network *network) {
    for (size_t i = 0; i < network->proto->n_opset_import; i++) {
        const VxkOnnx__Opset *opset = network->proto->opset_import[i];
        if (!vxk_onnx_is_default_domain(opset->domain)) continue;
        VXK_REQUIRE(opset->version > 0 && opset->version <= INT32_MAX, "it states the opset %" PRId64,
                    opset->version);
        network->opset = (int)opset->version;
    }
    VXK_REQUIRE(network->proto->n_opset_import, "it states no opset, so it may be cut short");
    return VXK_OK;
}

static vxk_status load_tensor(onnx_folder *folder, onnx_pool *pool, VxkOnnx__Tensor *tensor,
                              const char *name) {
    vxk_status status = tensor ? vxk_onnx_load_tensor(folder, pool, tensor) : VXK_OK;
    return status == VXK_OK ? status : VXK_FAIL(status, "tensor '%s': %s", SHOWN(name), vxk_last_error());
}

static vxk_status load_tensors(onnx_folder *folder, onnx_pool *pool, const VxkOnnx__Graph *graph) {
    for (size_t i = 0; i < graph->n_initializer; i++)
        VXK_TRY(load_tensor(folder, pool, graph->initializer[i], graph->initializer[i]->name));
    for (size_t i = 0; i < graph->n_node; i++) {
        const VxkOnnx__Node *node = graph->node[i];
        for (size_t j = 0; j < node->n_attribute; j++)
            VXK_TRY(load_tensor(folder, pool, node->attribute[j]->t, vxk_onnx_node_name(node)));
    }
    return VXK_OK;
}

vxk_status vxk_onnx_parse(const void *bytes, size_t size, const char *path, onnx_network *network) {
    VXK_REQUIRE(size <= ONNX_MAX_FILE_BYTES, "it has %zu bytes, and an ONNX file is under 2 GiB", size);
    network->pool.limit = BASE_ALLOWANCE + ALLOWANCE_PER_BYTE * (uint64_t)size;
    ProtobufCAllocator allocator = {allocate, leave_to_pool, &network->pool};
    network->proto = vxk_onnx__model__unpack(&allocator, size, bytes);
    VXK_TRY(network->pool.status);
    const VxkOnnx__Graph *graph = network->proto ? network->proto->graph : NULL;
    if (!graph || !has_valid_numbers(&network->proto->base)) return refuse_format(bytes, size);
    if (graph->n_node > ONNX_MAX_NODES)
        return VXK_FAIL(VXK_ERROR_UNSUPPORTED, "it has %zu nodes, over the limit of %d", graph->n_node,
                        ONNX_MAX_NODES);
    if (graph->n_sparse_initializer)
        return VXK_FAIL(VXK_ERROR_UNSUPPORTED, "sparse initializers are not supported");
    VXK_TRY(read_opset(network));

    onnx_folder folder = {.model_path = path};
    vxk_status status = load_tensors(&folder, &network->pool, graph);
    vxk_onnx_close_folder(&folder);
    return status;
}
