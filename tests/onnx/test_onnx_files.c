// Files as users have them, and weights in files beside the model.
#include "onnx/running.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const float stored[] = {1, 2, 3, 4};

static void write_file(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    fclose(file);
}

// The model's folder is net/. The same weights lie inside it, below it, above it and in a namesake.
static int make_folders(void **state) {
    (void)state;
    assert_int_equal(
        chdir(scratch_folder().text) | mkdir("net", 0700) | mkdir("net/sub", 0700) | mkdir("net2", 0700), 0);
    const char *paths[] = {"net/w.bin", "net/sub/w..bin", "w.bin", "net2/w.bin"};
    for (size_t i = 0; i < VXK_COUNT(paths); i++) write_file(paths[i], stored, sizeof stored);
    return 0;
}

static void write_model(const char *path, const char *entries) {
    char text[2048];
    snprintf(text, sizeof text, "const y f32[2] %s; output y;", entries);
    write_onnx(path, text);
}

static void assert_gives(vxk_model *model, float first) {
    results outputs;
    assert_ok(run_model(model, NULL, &outputs));
    assert_true(get_element(&outputs.views[0], 0) == first && get_element(&outputs.views[0], 1) == first + 1);
    free_results(&outputs);
    vxk_model_destroy(model);
}

static vxk_model *load(const char *path) {
    vxk_model *model = NULL;
    assert_ok(vxk_model_load(named_device("reference"), path, NULL, &model));
    return model;
}

#define assert_not_loaded(path, status, text)                                                                \
    assert_fails(vxk_model_load(named_device("reference"), path, NULL, &(vxk_model *){NULL}), status, text)

static void assert_refused(const char *entries, const char *text) {
    write_model("net/m.onnx", entries);
    assert_not_loaded("net/m.onnx", VXK_ERROR_FILE, text);
}

static void weights_come_from_the_folder(void **state) {
    (void)state;
    write_model("net/m.onnx", "location=w.bin offset=8 length=8");
    assert_gives(load("net/m.onnx"), 3);
    write_model("net/m.onnx", "location=./sub/w..bin checksum=0");
    assert_gives(load("net/m.onnx"), 1);
    assert_int_equal(symlink("sub/w..bin", "net/inside") | symlink("net", "alias"), 0);
    write_model("net/m.onnx", "location=inside");
    assert_gives(load("alias/m.onnx"), 1);
    write_file("net/odd.bin", (char[]){9, 0, 0, 0, 0x40, 0, 0, 0x40, 0x40}, 9);
    write_model("net/m.onnx", "location=odd.bin offset=1");
    assert_int_equal(chdir("net"), 0);
    assert_gives(load("m.onnx"), 2);
}

static void weights_cannot_leave_the_folder(void **state) {
    (void)state;
    char *outside = realpath("w.bin", NULL), entries[1200];
    snprintf(entries, sizeof entries, "location=%s", outside);
    assert_refused(entries, "must stay inside");
    assert_refused("location=../w.bin", "must stay inside");
    assert_refused("location=sub/../../w.bin", "must stay inside");
    assert_int_equal(symlink(outside, "net/absolute") | symlink("../net2/w.bin", "net/namesake") |
                         symlink("..", "net/up"),
                     0);
    free(outside);
    assert_refused("location=absolute", "leaves the model's folder");
    assert_refused("location=namesake", "leaves the model's folder");
    assert_refused("location=up/w.bin", "leaves the model's folder");
}

static void a_download_cache_links_both_files(void **state) {
    (void)state;
    assert_int_equal(mkdir("snapshot", 0700) | symlink("../net/m.onnx", "snapshot/model.onnx") |
                         symlink("../net/w.bin", "snapshot/data") |
                         symlink("../net2/w.bin", "snapshot/other"),
                     0);
    write_model("net/m.onnx", "location=data");
    assert_gives(load("snapshot/model.onnx"), 1);
    write_model("net/m.onnx", "location=other");
    assert_not_loaded("snapshot/model.onnx", VXK_ERROR_FILE, "leaves the model's folder");
}

static void weights_must_all_be_there(void **state) {
    (void)state;
    assert_refused("location=gone.bin", "tensor 'y': external file 'gone.bin': cannot read it: No such file");
    assert_refused("offset=0", "no location");
    assert_refused("location=w.bin offset=12", "it has 16 bytes, too few for 8 at offset 12");
    assert_refused("location=w.bin offset=9223372036854775807", "too few");
    assert_refused("location=w.bin offset=-4", "not a count");
    assert_refused("location=w.bin length=4", "the shape needs 8");
    assert_int_equal(mkfifo("net/pipe", 0600), 0);
    assert_refused("location=pipe", "not a regular file");
    assert_refused("location=sub", "not a regular file");
    assert_not_loaded("net/pipe", VXK_ERROR_FILE, "net/pipe: it is not a regular file");
}

static void one_file_is_not_read_without_end(void **state) {
    (void)state;
    char text[1 << 14] = "output w0;";
    assert_int_equal(truncate("net/w.bin", 20000000), 0);
    for (int i = 0; i < 300; i++) snprintf(strchr(text, 0), 50, "const w%d f32[5000000] location=w.bin;", i);
    write_onnx("net/m.onnx", text);
    assert_not_loaded("net/m.onnx", VXK_ERROR_UNSUPPORTED, "more than the limit");
}

static void serializing_takes_the_weights_in(void **state) {
    (void)state;
    vxk_device *device = named_device("reference");
    vxk_model *model = NULL;
    assert_fails(parse_text(device, "const y f32[2] location=w.bin; output y;", NULL, &model), VXK_ERROR_FILE,
                 "no folder");
    write_onnx("net/m.onnx",
               "const a f32[2] location=w.bin; const b f32[1]{5} typed; y = Add a b; output y;");
    model = load("net/m.onnx");
    uint8_t bytes[256];
    size_t size = 0;
    assert_ok(vxk_model_serialize(model, NULL, 0, &size));
    assert_in_range(size, 1, sizeof bytes);
    assert_ok(vxk_model_serialize(model, bytes, size, &size));
    vxk_model_destroy(model);
    assert_ok(vxk_model_parse(device, bytes, size, NULL, &model));
    assert_gives(model, 6);
}

static void other_files_are_named(void **state) {
    (void)state;
    const char *contents[][2] = {{"", "it is empty"},
                                 {"version https://git-lfs.github.com/spec/v1\n", "Git LFS"},
                                 {"PK\3\4\1", "torch.onnx.export"},
                                 {"<!DOCTYPE html>", "not an ONNX model"}};
    for (size_t i = 0; i < VXK_COUNT(contents); i++) {
        write_file("m.onnx", contents[i][0], strlen(contents[i][0]));
        assert_not_loaded("m.onnx", VXK_ERROR_FILE, contents[i][1]);
    }
    assert_not_loaded("gone.onnx", VXK_ERROR_FILE, "gone.onnx: cannot read it");
    assert_int_equal(truncate("m.onnx", INT64_C(3) << 30), 0);
    assert_not_loaded("m.onnx", VXK_ERROR_FILE, "under 2 GiB");
}

static void a_field_without_a_number_is_damage(void **state) {
    (void)state;
    // A graph that holds a field 0, in two bytes, and an opset.
    static const uint8_t bytes[] = {0x3a, 3, 0x80, 0, 1, 0x42, 2, 0x10, 13};
    write_file("m.onnx", bytes, sizeof bytes);
    assert_not_loaded("m.onnx", VXK_ERROR_FILE, "damaged");
}

static void every_shorter_start_is_refused(void **state) {
    (void)state;
    built_onnx built = build_onnx("input x f32[1,1,3]; y = Conv x f32[1,1,2] strides=[1]; output y;");
    for (size_t size = 0; size < built.file.size; size++)
        assert_fails(
            vxk_model_parse(named_device("reference"), built.file.data, size, NULL, &(vxk_model *){NULL}),
            VXK_ERROR_FILE, "model: it ");
    free_onnx(&built);
}

// Two bytes make an empty initializer, which unpacks to about two hundred.
static void a_small_file_cannot_take_much_memory(void **state) {
    (void)state;
    enum { SIZE = 1 << 22 };
    const uint8_t graph[] = {7 << 3 | 2, 0x80, 0x80, 0x80, SIZE >> 21};
    uint8_t *bytes = calloc(sizeof graph + SIZE, 1);
    memcpy(bytes, graph, sizeof graph);
    for (size_t i = 0; i < SIZE; i += 2) bytes[sizeof graph + i] = 5 << 3 | 2;
    assert_fails(
        vxk_model_parse(named_device("reference"), bytes, sizeof graph + SIZE, NULL, &(vxk_model *){NULL}),
        VXK_ERROR_UNSUPPORTED, "more than the limit");
    free(bytes);
}

#define IN_FOLDERS(test) cmocka_unit_test_setup(test, make_folders)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDERS(weights_come_from_the_folder),
        IN_FOLDERS(weights_cannot_leave_the_folder),
        IN_FOLDERS(a_download_cache_links_both_files),
        IN_FOLDERS(weights_must_all_be_there),
        IN_FOLDERS(one_file_is_not_read_without_end),
        IN_FOLDERS(serializing_takes_the_weights_in),
        IN_FOLDERS(other_files_are_named),
        cmocka_unit_test(a_field_without_a_number_is_damage),
        cmocka_unit_test(every_shorter_start_is_refused),
        cmocka_unit_test(a_small_file_cannot_take_much_memory),
    };
    return RUN_TESTS(tests);
}
