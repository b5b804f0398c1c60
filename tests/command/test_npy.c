// .npy files, and what writing any file promises.
#include "files.h"
#include "support/process.h"
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static void write_npy(int version, const char *header, const void *data, size_t size) {
    char file[512] = "\x93NUMPY";
    size_t start = version == 1 ? 10 : 12, length = strlen(header);
    file[6] = (char)version;
    file[8] = (char)length;
    memcpy(file + start, header, length + 1);
    memcpy(file + start + length, data, size);
    write_bytes("a.npy", file, start + length + size);
}

static void every_form_gives_the_same_array(void **state) {
    (void)state;
    static const uint16_t values[] = {1, 2, 3, 4, 5, 6}, fortran[] = {1, 4, 2, 5, 3, 6};
    static const uint8_t big_fortran[] = {0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 0, 6};
    static const struct {
        const char *header;
        const void *data;
    } forms[] = {
        {"{'descr': '<u2', 'fortran_order': False, 'shape': (2, 3), }  \n", values},
        {"{'descr': '=u2', 'fortran_order': True, 'shape': (2L, 3L), }\n", fortran},
        {"{\"shape\":(2,3,),\"fortran_order\" : True,\"descr\":\">u2\"}", big_fortran},
    };
    vxk_tensor expected = {VXK_U16, 2, {2, 3}, .data = (void *)values};
    for (int version = 1; version <= 3; version++) {
        for (size_t i = 0; i < VXK_COUNT(forms); i++) {
            write_npy(version, forms[i].header, forms[i].data, sizeof values);
            assert_file_holds("a.npy", &expected);
        }
    }
}

static void the_header_is_numpys(void **state) {
    (void)state;
    static const char expected[] =
        "\x93NUMPY\1\0\x76\0{'descr': '<f4', 'fortran_order': False, 'shape': (3,), } ";
    test_tensor tensor = write_random("a.npy", SHAPE(VXK_F32, 3), NULL);
    char file[256];
    assert_int_equal(read_bytes("a.npy", file, sizeof file), 128 + 12);
    assert_memory_equal(file, expected, sizeof expected - 1);
    assert_int_equal(file[127], '\n');
    free_tensor(&tensor);
}

static void every_type_and_view_comes_back(void **state) {
    (void)state;
    test_random random = {1};
    const vxk_tensor shapes[] = {{0}, SHAPE(0, 2, 0, 3), SHAPE(0, 2, 3, 1, 2, 1, 2, 2, 3)};
    for (vxk_dtype dtype = VXK_F32; vxk_dtype_name(dtype); dtype++) {
        for (size_t i = 0; i < VXK_COUNT(shapes); i++) {
            vxk_tensor like = shapes[i];
            like.dtype = dtype;
            test_tensor tensor = strided_tensor(like, &random);
            fill_random(&tensor.view, &random);
            assert_ok(vxk_file_write("Größe.NPY", &tensor.view, NULL));
            assert_file_holds("Größe.NPY", &tensor.view);
            free_tensor(&tensor);
        }
    }
}

static void bad_files_are_named(void **state) {
    (void)state;
    static const char *const refusals[][2] = {
        {"{'descr': '<c8', 'fortran_order': False, 'shape': (1,)}", "type '<c8'"},
        {"{'descr': '<f16', 'fortran_order': False, 'shape': (1,)}", "type '<f16'"},
        {"{'descr': '|O', 'fortran_order': False, 'shape': (1,)}", "type '|O'"},
        {"{'descr': [('a', '<f4')], 'fortran_order': False, 'shape': (1,)}", "records"},
        {"{'descr': '<f4', 'shape': (1,)}", "no 'fortran_order'"},
        {"{'descr': '<f4', 'fortran_order': 2, 'shape': (1,)}", "neither True nor False"},
        {"{'descr': '<f4', 'fortran_order': False, 'shape': (-1,)}", "not a tuple"},
        {"{'descr': '<f4', 'fortran_order': False, 'shape': (1,", "not a tuple"},
        {"{'descr': '<f4', 'fortran_order': False, 'shape': (1,1,1,1,1,1,1,1,1)}", "over 8 axes"},
        {"{'descr': '<f4', 'fortran_order': False, 'shape': (99999999999999999999,)}", "too large"},
        {"{'descr': '<f4', 'fortran_order': False, 'shape': (100000000,)}", "promises 400000000 bytes"},
    };
    for (size_t i = 0; i < VXK_COUNT(refusals); i++) {
        write_npy(1, refusals[i][0], "12345678", 8);
        assert_unreadable("a.npy", refusals[i][1]);
    }
    write_npy(4, "{}", "", 0);
    assert_unreadable("a.npy", "version 4.0");
    write_text("a.npz", "PK\3\4 and so on");
    assert_unreadable("a.npz", "zip archive");
    write_text("a.csv", "1,2,3\n4,5,6\n");
    assert_unreadable("a.csv", "neither");
    assert_unreadable("missing.npy", "No such file");
    assert_unreadable(".", "directory");

    test_tensor tensor = write_random("a.npy", SHAPE(VXK_F32, 2, 3), NULL);
    assert_truncations_fail("a.npy");
    free_tensor(&tensor);
}

static void write_to_a_full_disk(void *tensor) {
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, 1000}), 0);
    assert_fails(vxk_file_write("a.npy", tensor, NULL), VXK_ERROR_FILE, "cannot write a.npy: File too large");
}

static void a_failed_write_harms_nothing(void **state) {
    (void)state;
    test_tensor old = write_random("a.npy", SHAPE(VXK_U8, 5), NULL),
                large = dense_tensor(SHAPE(VXK_U8, 2000));
    run_in_child(write_to_a_full_disk, &large.view);
    assert_fails(vxk_file_write("no/a.npy", &old.view, NULL), VXK_ERROR_FILE, "the folder no does not exist");
    assert_fails(vxk_file_write("a.txt", &old.view, NULL), VXK_ERROR_ARGUMENT, "'a.txt' ends in none of");
    assert_file_holds("a.npy", &old.view);
    assert_int_equal(count_files(), 1);
    free_tensor(&old);
    free_tensor(&large);
}

static void replacing_keeps_permissions_and_links(void **state) {
    (void)state;
    write_text("private.npy", "old");
    assert_int_equal(chmod("private.npy", S_IRUSR | S_IWUSR), 0);
    assert_int_equal(symlink("private.npy", "link.npy"), 0);
    test_tensor tensor = write_random("link.npy", SHAPE(VXK_U8, 5), NULL);
    assert_file_holds("private.npy", &tensor.view);
    struct stat status;
    assert_int_equal(stat("private.npy", &status), 0);
    assert_int_equal(status.st_mode & ACCESSPERMS, S_IRUSR | S_IWUSR);
    free_tensor(&tensor);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH_FOLDER(every_form_gives_the_same_array),
        IN_SCRATCH_FOLDER(the_header_is_numpys),
        IN_SCRATCH_FOLDER(every_type_and_view_comes_back),
        IN_SCRATCH_FOLDER(bad_files_are_named),
        IN_SCRATCH_FOLDER(a_failed_write_harms_nothing),
        IN_SCRATCH_FOLDER(replacing_keeps_permissions_and_links),
    };
    return RUN_TESTS(tests);
}
