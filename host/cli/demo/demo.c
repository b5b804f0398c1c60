#include "../cli.h"
#include "../progress.h"
#include "phantom.h"

#include <stdio.h>
#include <voxkern/segment.h>

#define DEFAULT_PREVIEW "voxkern-demo.png"

// The network is part of the command, so that the demo needs no file.
__asm__(".pushsection .rodata\n"
        "network_start: .incbin \"" DEMO_NETWORK "\"\n"
        "network_end:\n"
        ".popsection");
extern const char network_start[], network_end[];

static const char *const tissue_names[TISSUE_COUNT] = {"air",         "scalp",        "fluid",
                                                       "grey matter", "white matter", "lesion"};

typedef struct demo {
    phantom head;
    vxk_model *model;
    vxk_segmenter *segmenter;
    vxk_array labels;
} demo;

static int segment(demo *d, double *seconds) {
    vxk_array_free(&d->labels);
    double start = cli_seconds();
    TRY(cli_check(vxk_segmenter_run(d->segmenter, &d->head.scan, 1, &d->labels)));
    *seconds = cli_seconds() - start;
    return 0;
}

static void print_dice(const vxk_tensor *labels, const vxk_tensor *truth) {
    const uint8_t *found = labels->data, *wanted = truth->data;
    int64_t count = truth->shape[0] * truth->shape[1] * truth->shape[2];
    printf("\n%-12s %8s %6s\n", "tissue", "voxels", "Dice");
    for (int kind = 0; kind < TISSUE_COUNT; kind++) {
        long in_labels = 0, in_truth = 0, in_both = 0;
        for (int64_t i = 0; i < count; i++) {
            in_labels += found[i] == kind;
            in_truth += wanted[i] == kind;
            in_both += found[i] == kind && wanted[i] == kind;
        }
        printf("%-12s %8ld %6.3f\n", tissue_names[kind], in_truth,
               2 * (double)in_both / (double)(in_labels + in_truth));
    }
}

static int show(vxk_device *device, const cli_arguments *arguments, void *context) {
    demo *d = context;
    cli_print_device(device);
    size_t size = (uintptr_t)network_end - (uintptr_t)network_start;
    TRY(cli_check(phantom_create(0, &d->head)));
    TRY(cli_check(vxk_model_parse(device, network_start, size, NULL, &d->model)));
    TRY(cli_check(vxk_segmenter_create(d->model, &(vxk_segment_params){.argmax = true}, &d->segmenter)));
    const int64_t *shape = d->head.scan.tensor.shape;
    printf("scan: a generated noisy head of %dx%dx%d voxels, which training never saw\n", (int)shape[0],
           (int)shape[1], (int)shape[2]);
    printf("network: a U-Net of %zu KB\n", (size + 500) / 1000);

    double first = 0, second = 0;
    TRY(segment(d, &first));
    TRY(segment(d, &second));
    print_dice(&d->labels.tensor, &d->head.truth.tensor);
    printf("\ntime: %.0f ms for %.1f GFLOP (the first run, which also plans and compiles: %.0f ms)\n",
           second * 1e3, vxk_segmenter_get_report(d->segmenter)->plan->flops / 1e9, first * 1e3);

    const char *preview = cli_value(arguments, "preview");
    if (!preview) preview = DEFAULT_PREVIEW;
    TRY(cli_check(vxk_preview_write(preview, &d->head.scan, &d->labels)));
    printf("preview: %s\n", preview);
    return 0;
}

static int run(const cli_arguments *arguments) {
    demo d = {0};
    int result = cli_with_device(arguments, show, &d);
    vxk_array_free(&d.labels);
    vxk_segmenter_destroy(d.segmenter);
    vxk_model_destroy(d.model);
    phantom_free(&d.head);
    return result;
}

const cli_command demo_command = {
    .name = "demo",
    .summary = "Segment a generated scan with a tiny U-Net, and score the labels",
    .options = {DEVICE_OPTION, {"preview", "FILE", "where the picture goes; default " DEFAULT_PREVIEW, 0}},
    .examples = "  voxkern demo\n"
                "  voxkern demo --device opencl --preview head.png\n",
    .run = run,
};
