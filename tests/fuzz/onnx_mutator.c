// Changes one field of a parsed model. Changes to its bytes mostly break the framing, and never get further.
#include "base/numbers.h"
#include "onnx.pb-c.h"
#include "onnx/cases.h"
#include "support/random.h"
#include <math.h>
#include <stdalign.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

static alignas(16) char arena[1 << 20];
static size_t arena_used;

static void *allocate(void *unused, size_t size) {
    (void)unused;
    if (size + 16 > sizeof arena - arena_used) return NULL;
    void *memory = memset(arena + arena_used, 0, size);
    arena_used += (size_t)vxk_round_up((int64_t)size, 16);
    return memory;
}

static void leave(void *unused, void *memory) { (void)unused, (void)memory; }

static int64_t pick_integer(test_random *random) {
    static const int64_t edges[] = {INT64_MIN, INT64_MAX,        INT32_MIN, INT32_MAX, 1 << 20,
                                    1 << 30,   INT64_C(1) << 40, 255,       1000};
    return random_chance(random, 80) ? random_int(random, -3, 12) : RANDOM_PICK(random, edges);
}

static float pick_float(test_random *random) {
    static const float edges[] = {0, 1, -1, 0.5F, 2, 1e-4F, 1e4F, 1e-38F, 3e38F, INFINITY, -INFINITY, NAN};
    return RANDOM_PICK(random, edges);
}

// The name of an operator, an attribute or a tensor of some case.
static char *pick_word(test_random *random) {
    static const char separators[] = " ;=,:[]{}";
    int64_t count = 1;
    while (onnx_cases[count].name) count++;
    const char *text = onnx_cases[random_int(random, 0, count - 1)].model;
    text += random_int(random, 0, (int64_t)strlen(text) - 1);
    text += strcspn(text, separators);
    text += strspn(text, separators);
    size_t length = strcspn(text, separators);
    char *word = allocate(NULL, length + 1);
    return word ? memcpy(word, text, length) : "";
}

static void change_element(ProtobufCBinaryData *raw, test_random *random) {
    size_t size = random_chance(random, 60) ? sizeof(int64_t) : sizeof(float);
    if (raw->len < size) return;
    uint8_t *element = raw->data + size * (size_t)random_int(random, 0, (int64_t)(raw->len / size) - 1);
    memcpy(element,
           size == sizeof(float) ? (void *)&(float){pick_float(random)} : &(int64_t){pick_integer(random)},
           size);
}

static size_t size_of(ProtobufCType type) {
    if (type == PROTOBUF_C_TYPE_INT32 || type == PROTOBUF_C_TYPE_FLOAT) return 4;
    if (type == PROTOBUF_C_TYPE_BYTES) return sizeof(ProtobufCBinaryData);
    return type == PROTOBUF_C_TYPE_STRING || type == PROTOBUF_C_TYPE_MESSAGE ? sizeof(void *) : 8;
}

// Drops an entry of the list, or repeats it.
static void resize_list(char **list, size_t *count, size_t index, size_t size, test_random *random) {
    char *longer = allocate(NULL, (*count + 1) * size);
    if (!longer) return;
    *list = memcpy(longer, *list, *count * size);
    if (random_chance(random, 50))
        memcpy(longer + size * (*count)++, longer + size * index, size);
    else
        memmove(longer + size * index, longer + size * --*count, size);
}

// Returns the message to go on with, or NULL once something has changed.
static ProtobufCMessage *visit(ProtobufCMessage *message, test_random *random) {
    const ProtobufCFieldDescriptor *field =
        &message->descriptor->fields[random_int(random, 0, message->descriptor->n_fields - 1)];
    char *value = (char *)message + field->offset, *quantifier = (char *)message + field->quantifier_offset;
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        size_t *count = (size_t *)quantifier, size = size_of(field->type);
        if (!*count) return message;
        size_t index = (size_t)random_int(random, 0, (int64_t)*count - 1);
        if (random_chance(random, 12)) {
            resize_list((char **)value, count, index, size, random);
            return NULL;
        }
        value = *(char **)value + index * size;
    } else if (field->quantifier_offset && !*(protobuf_c_boolean *)quantifier) {
        return message;
    }
    switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE: return *(ProtobufCMessage **)value ? *(ProtobufCMessage **)value : message;
    case PROTOBUF_C_TYPE_STRING:
        if (random_chance(random, 80)) return message;
        *(char **)value = pick_word(random);
        break;
    case PROTOBUF_C_TYPE_BYTES: change_element((ProtobufCBinaryData *)value, random); break;
    case PROTOBUF_C_TYPE_FLOAT: *(float *)value = pick_float(random); break;
    case PROTOBUF_C_TYPE_INT32: *(int32_t *)value = (int32_t)pick_integer(random); break;
    default: *(int64_t *)value = pick_integer(random);
    }
    return NULL;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    test_random random = {seed};
    arena_used = 0;
    VxkOnnx__Model *model = vxk_onnx__model__unpack(&(ProtobufCAllocator){allocate, leave, NULL}, size, data);
    if (!model || !model->graph || random_chance(&random, 15)) return LLVMFuzzerMutate(data, size, capacity);
    for (int64_t changes = random_int(&random, 1, 2); changes > 0; changes--) {
        ProtobufCMessage *message = random_chance(&random, 5) ? &model->base : &model->graph->base;
        for (int steps = 0; message && steps < 100; steps++) message = visit(message, &random);
    }
    return vxk_onnx__model__get_packed_size(model) <= capacity ? vxk_onnx__model__pack(model, data) : size;
}
