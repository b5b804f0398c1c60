#include "cli.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

static const cli_command *const commands[] = {&run_command,     &inspect_command,  &demo_command,
                                              &devices_command, &selftest_command, &op_command,
                                              &bench_command,   &tune_command,     &phantom_command};

static void print_help(FILE *to) {
    fprintf(to, "voxkern runs 3D neural networks on OpenCL devices and on the CPU.\n\n"
                "Usage: voxkern COMMAND [ARGUMENT...]\n\nCommands:\n");
    for (size_t i = 0; i < COUNT(commands); i++)
        fprintf(to, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    fprintf(to, "\nExamples:\n"
                "  voxkern demo\n"
                "  voxkern run unet.onnx t1.nii.gz -o labels.nii.gz --normalize zscore --fit --argmax\n"
                "  voxkern op conv3d x.npy w.npy b.npy -o y.npy --padding 1 --verify\n"
                "  voxkern bench conv3d:f32,in=64,cin=32,cout=32,kernel=3,pad=1\n\n"
                "voxkern COMMAND --help lists a command's options; voxkern --version prints the version.\n"
                "VOXKERN_DEVICE sets the default device. VOXKERN_LOG=info says what was chosen, and why.\n");
}

static int dispatch(int argc, char **argv) {
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    bool explains = argc > 2 && strcmp(argv[1], "help") == 0;
    char *word = argv[explains ? 2 : 1];
    for (size_t i = 0; i < COUNT(commands); i++) {
        if (strcmp(word, commands[i]->name) != 0) continue;
        return explains ? cli_run(commands[i], 2, (char *[]){word, "--help", NULL})
                        : cli_run(commands[i], argc - 1, argv + 1);
    }
    if (strcmp(word, "--version") == 0)
        printf("voxkern %s\n", vxk_version());
    else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0)
        print_help(stdout);
    else if (*word == '-')
        return cli_usage(NULL, "name a command before %s (see voxkern --help)", word);
    else
        return cli_usage(NULL, "unknown command '%s' (see voxkern --help)", word);
    return 0;
}

int main(int argc, char **argv) {
    // Long runs show their progress through a pipe too.
    setvbuf(stdout, NULL, _IOLBF, 0);
    // Over a limit on file sizes the write then fails, and its temporary file is removed.
    signal(SIGXFSZ, SIG_IGN);
    TRY(dispatch(argc, argv));
    if (fflush(stdout) == 0 && !ferror(stdout)) return 0;
    return cli_fail("cannot write to standard output: %s", strerror(errno));
}
