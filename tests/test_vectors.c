// The inputs and expected outputs of other libraries' tests, from ../shared/vectors.
#include "base/text.h"
#include "support/harness.h"
#include "support/tensors.h"
#include <cjson/cJSON.h>
#include <dirent.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <voxkern/operator.h>

enum { MAX_TENSORS = 8 };

typedef struct tensor_list {
    test_tensor owners[MAX_TENSORS];
    vxk_tensor views[MAX_TENSORS];
    size_t count;
} tensor_list;

static const cJSON *member(const cJSON *object, const char *name) {
    const cJSON *found = cJSON_GetObjectItemCaseSensitive(object, name);
    if (!found) fail_test("there is no '%s'", name);
    return found;
}

static test_tensor read_tensor(const cJSON *json) {
    vxk_tensor like = {0};
    while (strcmp(vxk_dtype_name(like.dtype), member(json, "dtype")->valuestring) != 0) like.dtype++;
    for (const cJSON *extent = member(json, "shape")->child; extent; extent = extent->next)
        like.shape[like.rank++] = extent->valueint;
    test_tensor tensor = dense_tensor(like);
    assert_int_equal(cJSON_GetArraySize(member(json, "data")), count_elements(&like));
    int64_t index = 0;
    for (const cJSON *value = member(json, "data")->child; value; value = value->next)
        set_element(&tensor.view, index++, value->valuedouble);
    return tensor;
}

static tensor_list read_tensors(const cJSON *json) {
    tensor_list list = {0};
    assert_true(cJSON_GetArraySize(json) <= MAX_TENSORS);
    for (const cJSON *item = json->child; item; item = item->next, list.count++) {
        list.owners[list.count] = read_tensor(item);
        list.views[list.count] = list.owners[list.count].view;
    }
    return list;
}

static void free_tensors(tensor_list *list) {
    for (size_t i = 0; i < list->count; i++) free_tensor(&list->owners[i]);
}

// An attribute that the notation does not know fails the test, so none is ignored.
static void set_attribute(vxk_operator *op, const cJSON *attribute) {
    char key[64] = "", value[128] = "";
    const char *name = strcmp(attribute->string, "pad_before") == 0 ? "pad" : attribute->string;
    const char *suffix = strstr(name, "_point");
    vxk_append(key, sizeof key, "%.*s", suffix ? (int)(suffix - name) : (int)strlen(name), name);
    if (cJSON_IsString(attribute)) vxk_append(value, sizeof value, "%s", attribute->valuestring);
    if (cJSON_IsNumber(attribute)) vxk_append(value, sizeof value, "%.17g", attribute->valuedouble);
    for (const cJSON *item = attribute->child; item; item = item->next)
        vxk_append(value, sizeof value, "%d%s", item->valueint, item->next ? "x" : "");
    assert_ok(vxk_operator_set(op, key, value));
}

static void check_output(const char *name, const vxk_tensor *actual, const vxk_tensor *expected,
                         double atol) {
    for (int64_t i = 0; i < count_elements(expected); i++) {
        double value = get_element(actual, i), wanted = get_element(expected, i);
        if (!(fabs(value - wanted) <= atol))
            fail_test("%s: element %d is %.9g, expected %.9g within %g", name, (int)i, value, wanted, atol);
    }
}

static void check_vector(vxk_device *device, const char *name, const cJSON *json) {
    vxk_operator op;
    assert_ok(vxk_operator_init(member(json, "op")->valuestring, &op));
    for (const cJSON *attribute = member(json, "attrs")->child; attribute; attribute = attribute->next)
        set_attribute(&op, attribute);
    tensor_list inputs = read_tensors(member(json, "inputs")),
                expected = read_tensors(member(json, "outputs"));
    tensor_list outputs = read_tensors(member(json, "outputs"));
    for (size_t i = 0; i < outputs.count; i++) poison_tensor(&outputs.owners[i]);
    if (op.kind == VXK_OPERATOR_CONV3D) {
        op.conv3d.weights = &inputs.views[1];
        op.conv3d.bias = inputs.count > 2 ? &inputs.views[2] : NULL;
    }
    size_t x_count = op.kind == VXK_OPERATOR_STACK ? inputs.count : 1;
    assert_ok(vxk_operator_run(device, &op, inputs.views, x_count, outputs.views, outputs.count));
    for (size_t i = 0; i < outputs.count; i++) {
        check_output(name, &outputs.views[i], &expected.views[i], member(json, "atol")->valuedouble);
        assert_true(guards_are_intact(&outputs.owners[i]));
    }
    free_tensors(&inputs);
    free_tensors(&expected);
    free_tensors(&outputs);
}

static int is_json(const struct dirent *entry) { return strstr(entry->d_name, ".json") != NULL; }

static void every_vector_passes(void **state) {
    vxk_device *device = device_of(state);
    test_path folder = shared_path("vectors");
    struct dirent **entries = NULL;
    int count = scandir(folder.text, &entries, is_json, alphasort);
    assert_true(count > 0);
    for (int i = 0; i < count; i++) {
        char *text = read_whole_file(folder.text, entries[i]->d_name, &(size_t){0});
        cJSON *json = cJSON_Parse(text);
        assert_non_null(json);
        check_vector(device, entries[i]->d_name, json);
        cJSON_Delete(json);
        free(text);
        free(entries[i]);
    }
    free(entries);
    print_message("%d vectors pass\n", count);
}

int main(void) {
    const struct CMUnitTest tests[] = {ON_ALL_DEVICES(every_vector_passes)};
    return RUN_TESTS(tests);
}
