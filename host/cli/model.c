#include "model.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ASSUMED_EXTENT = 128, WIDEST_NAME = 40 };

int cli_load_model(vxk_device *device, const cli_arguments *arguments, const char *path,
                   bool keeps_unsupported, vxk_model **model) {
    int precision = VXK_PRECISION_F32;
    TRY(cli_choice(arguments, "precision", &precision));
    vxk_model_params params = {.plan.precision = (vxk_precision)precision,
                               .keeps_unsupported = keeps_unsupported};
    return cli_check(vxk_model_load(device, path, &params, model));
}

const char *cli_read_extents(const char *text, vxk_shape *shape) {
    for (shape->rank = 0; shape->rank < VXK_MAX_RANK && isdigit((unsigned char)*text); text++) {
        char *end = NULL;
        int64_t extent = shape->extents[shape->rank++] = strtoll(text, &end, 10);
        if (extent < 1 || extent > INT32_MAX) return NULL;
        if (*end != 'x' && *end != 'X') return end;
        text = end;
    }
    return NULL;
}

static vxk_tensor input_like(const vxk_port *port, vxk_layout layout, const vxk_shape *given) {
    vxk_tensor x = {.dtype = port->dtype, .rank = port->rank < 0 ? given->rank : port->rank};
    for (int i = 0; i < x.rank; i++) {
        int place = i - (x.rank - given->rank);
        x.shape[i] = place >= 0 ? given->extents[place] : port->shape[i];
        if (x.shape[i] < 0) x.shape[i] = i == 0 || (i == 1 && layout == VXK_NCDHW) ? 1 : ASSUMED_EXTENT;
    }
    return x;
}

int cli_model_inputs(const cli_arguments *arguments, const vxk_model *model, vxk_tensor **inputs) {
    const vxk_model_info *info = vxk_model_get_info(model);
    const char *shapes = cli_value(arguments, "shape"), *text = shapes ? shapes : "";
    *inputs = calloc(info->input_count + 1, sizeof **inputs);
    if (!*inputs) return cli_fail("out of memory");
    for (size_t i = 0; i < info->input_count && text; i++) {
        const vxk_port *port = &info->inputs[i];
        vxk_shape given = {0};
        if (*text) text = cli_read_extents(text + (i > 0 && *text == ','), &given);
        if (port->rank >= 0 && given.rank > port->rank)
            return cli_usage(arguments, "--shape gives %d axes, but the input '%s' has %d", given.rank,
                             port->name, port->rank);
        (*inputs)[i] = input_like(port, vxk_layout_of_model(info), &given);
    }
    if (text && !*text) return 0;
    return cli_usage(arguments, "--shape is '%s'; it takes one shape such as 1x1x96x96x96 for each input",
                     shapes);
}

void cli_print_extents(const int64_t *extents, int count) {
    for (int i = 0; i < count; i++) printf("%s%" PRId64, i ? "x" : "", extents[i]);
}

// The limit that binds is the one that allows the longer time.
void cli_print_share(const vxk_limits *limits, double flops, double bytes, double seconds) {
    if (limits->flops == 0 || seconds == 0) {
        printf(" %16s", "-");
        return;
    }
    double compute = flops / limits->flops, memory = bytes / limits->bandwidth;
    printf(" %5.0f%% %-9s", 100 * fmax(compute, memory) / seconds,
           compute > memory ? "compute" : "bandwidth");
}

int cli_measure_limits(vxk_device *device, vxk_limits *limits) {
    *limits = (vxk_limits){0};
    cli_print_device(device);
    if (vxk_device_get_info(device)->kind == VXK_DEVICE_REFERENCE) return 0;
    TRY(cli_check(vxk_measure_limits(device, limits)));
    printf("limits: %.0f GFLOP/s in f32, %.1f GB/s\n", limits->flops / 1e9, limits->bandwidth / 1e9);
    return 0;
}

static void print_times(const vxk_layer *layer, double seconds, double total, size_t runs,
                        const vxk_limits *limits) {
    double flops = layer->flops * (double)runs, bytes = layer->bytes * (double)runs,
           rate = seconds > 0 ? 1e-9 / seconds : 0;
    printf(" %10.3f %5.1f%% %8.1f %7.2f", seconds * 1e3, total > 0 ? 100 * seconds / total : 0, flops * rate,
           bytes * rate);
    cli_print_share(limits, flops, bytes, seconds);
}

// Exporters put what tells names apart at their end.
static const char *name_of(const vxk_layer *layer) {
    const char *name = layer->name;
    while (strlen(name) > WIDEST_NAME || (*name & 0xc0) == 0x80) name++;
    return name;
}

void cli_print_layers(const vxk_plan_info *plan, const double *seconds, size_t runs,
                      const vxk_limits *limits) {
    vxk_layer all = {0};
    double total = 0;
    int names = (int)strlen("layer"), operators = (int)strlen("operators");
    for (size_t i = 0; i < plan->layer_count; i++) {
        all.flops += plan->layers[i].flops;
        all.bytes += plan->layers[i].bytes;
        total += seconds[i];
        names = (int)fmax(names, (double)strlen(name_of(&plan->layers[i])));
        operators = (int)fmax(operators, (double)strlen(plan->layers[i].operators));
    }
    printf("\n%-*s %-*s %10s %6s %8s %7s %16s  kernel\n", names, "layer", operators, "operators", "ms",
           "time", "GFLOP/s", "GB/s", "share of limit");
    for (size_t i = 0; i < plan->layer_count; i++) {
        const vxk_layer *layer = &plan->layers[i];
        printf("%-*s %-*s", names, name_of(layer), operators, layer->operators);
        print_times(layer, seconds[i], total, runs, limits);
        printf("  %s%s%s\n", layer->kernel, *layer->problem ? "  " : "", layer->problem);
    }
    printf("%-*s", names + 1 + operators, "all");
    print_times(&all, total, total, runs, limits);
    printf("\n");
}
