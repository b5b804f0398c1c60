#include "cli.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_DEVICES = 80 };

// VOXKERN_FAMILY applies only once a device is open.
static void follow_family(vxk_device_info *info) {
    vxk_device *device = NULL;
    if (info->kind > VXK_DEVICE_OPENCL_CPU || *info->unusable || !getenv("VOXKERN_FAMILY")) return;
    if (vxk_device_open(&(vxk_device_params){.name = info->name}, &device) == VXK_OK)
        *info = *vxk_device_get_info(device);
    vxk_device_destroy(device);
}

static void print_info(vxk_device_info *info) {
    follow_family(info);
    printf("%-10s %s\n", info->name, info->description);
    if (*info->unusable)
        printf("%10s %s; unusable: %s\n", "", info->driver, info->unusable);
    else if (info->kind != VXK_DEVICE_REFERENCE)
        printf("%10s %s; %s kernels, %d compute units, %.1f GiB\n", "", info->driver, info->family,
               info->compute_units, (double)info->memory / (1 << 30));
}

static void print_choice(const char *name) {
    vxk_device *device = NULL;
    if (vxk_device_open(&(vxk_device_params){.name = name}, &device) == VXK_OK)
        printf("%s takes %s\n", name, vxk_device_get_info(device)->name);
    else
        printf("%s is not available: %s\n", name, vxk_last_error());
    vxk_device_destroy(device);
}

static int run(const cli_arguments *arguments) {
    (void)arguments;
    vxk_device_info infos[MAX_DEVICES];
    size_t count = 0;
    TRY(cli_check(vxk_device_list(infos, COUNT(infos), &count)));
    for (size_t i = 0; i < count && i < COUNT(infos); i++) print_info(&infos[i]);
    printf("\n");
    print_choice("auto");
    print_choice("opencl");
    return 0;
}

const cli_command devices_command = {
    .name = "devices",
    .summary = "List the devices, and which one is the default",
    .examples = "  voxkern devices\n",
    .run = run,
};
