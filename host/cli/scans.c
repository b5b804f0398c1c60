#include "scans.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// The last two only stand for themselves; in a folder, a pair counts by its header.
static const char *const endings[] = {".nii.gz", ".nii", ".npy", ".hdr.gz", ".hdr", ".img.gz", ".img"};
enum { WRITABLE_ENDINGS = 3, LISTED_ENDINGS = 5 };

static size_t find_ending(const char *path) {
    size_t i = 0, length = strlen(path);
    while (i < COUNT(endings) &&
           (length < strlen(endings[i]) || strcasecmp(path + length - strlen(endings[i]), endings[i]) != 0))
        i++;
    return i;
}

static bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool is_pattern(const char *path) { return strstr(path, "{name}") || strstr(path, "{folder}"); }

static const char *file_name(const char *path) { return strrchr(path, '/') ? strrchr(path, '/') + 1 : path; }

static int out_of_memory(void) {
    cli_fail("out of memory");
    return EXIT_FAILURE;
}

// Takes over `path`, which is NULL if there was no memory for it.
static int add_path(cli_paths *paths, char *path) {
    char **items = path ? reallocarray(paths->items, paths->count + 1, sizeof *items) : NULL;
    if (!items) {
        free(path);
        return out_of_memory();
    }
    paths->items = items;
    items[paths->count++] = path;
    return 0;
}

static void free_paths(cli_paths *paths) {
    for (size_t i = 0; i < paths->count; i++) free(paths->items[i]);
    free(paths->items);
}

static char *join(const char *folder, const char *name) {
    char *path = NULL;
    return asprintf(&path, "%s%s%s", folder, *file_name(folder) ? "/" : "", name) < 0 ? NULL : path;
}

static int is_listed(const struct dirent *entry) {
    return *entry->d_name != '.' && find_ending(entry->d_name) < LISTED_ENDINGS;
}

static int add_folder(cli_paths *paths, const char *folder) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_listed, alphasort), result = 0;
    if (count < 0) return cli_fail("cannot read %s: %s", folder, strerror(errno));
    for (int i = 0; i < count; i++) {
        if (result == 0) result = add_path(paths, join(folder, entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return count > 0 ? result : cli_fail("the folder %s has no .nii, .nii.gz, .hdr or .npy file", folder);
}

// Commas part the channels, unless they belong to the name of a file.
static int add_channels(cli_paths *paths, const char *text) {
    if (access(text, F_OK) == 0) return add_path(paths, strdup(text));
    for (;; text++) {
        size_t length = strcspn(text, ",");
        TRY(add_path(paths, strndup(text, length)));
        text += length;
        if (!*text) return 0;
    }
}

// `ending` follows the name in a folder.
static char *name_after(const char *target, const char *input, const char *ending) {
    const char *name = file_name(input);
    size_t known = find_ending(name), size = 0;
    int stem = (int)(strlen(name) - (known < COUNT(endings) ? strlen(endings[known]) : 0));
    if (!ending) ending = known < WRITABLE_ENDINGS ? name + stem : endings[0];
    char *path = NULL;
    FILE *text = open_memstream(&path, &size);
    if (!text) return NULL;
    for (const char *c = target; *c; c++) {
        if (strncmp(c, "{name}", strlen("{name}")) == 0) {
            fprintf(text, "%.*s", stem, name);
        } else if (strncmp(c, "{folder}", strlen("{folder}")) == 0) {
            fprintf(text, "%.*s", name > input ? (int)(name - input - 1) : 1, name > input ? input : ".");
        } else {
            fputc(*c, text);
            continue;
        }
        c = strchr(c, '}');
    }
    if (!is_pattern(target) || !*file_name(target))
        fprintf(text, "%s%.*s%s", *file_name(target) ? "/" : "", stem, name, ending);
    fclose(text);
    return path;
}

// Where there are many scans, a name without an ending is a folder too.
static bool names_many(const char *target, bool has_many) {
    const char *name = file_name(target);
    return *target && (is_pattern(target) || !*name || is_folder(target) || (has_many && !strchr(name, '.')));
}

static int name_outputs(const cli_arguments *arguments, const cli_scans *scans, cli_scan *scan) {
    const char *output = cli_value(arguments, "output"), *preview = cli_value(arguments, "preview"),
               *input = scan->inputs.items[0];
    if (output) scan->output = scans->are_named ? name_after(output, input, NULL) : strdup(output);
    if (preview)
        scan->preview =
            names_many(preview, scans->are_named) ? name_after(preview, input, ".png") : strdup(preview);
    if ((output && !scan->output) || (preview && !scan->preview)) return out_of_memory();
    if (output && find_ending(scan->output) >= WRITABLE_ENDINGS)
        return cli_usage(arguments,
                         "the output '%s' ends in none of .npy, .nii and .nii.gz, nor in / for a folder",
                         output);
    if (preview && (!strrchr(scan->preview, '.') || strcasecmp(strrchr(scan->preview, '.'), ".png") != 0))
        return cli_usage(arguments, "the preview '%s' does not end in .png, nor in / for a folder", preview);
    return 0;
}

// One name for every way to spell a path, also where its end does not exist yet.
static char *resolve(const char *path) {
    char known[PATH_MAX], *real = NULL;
    snprintf(known, sizeof known, "%s", path);
    size_t length = strlen(known);
    while (!(real = realpath(length ? known : ".", NULL)) && length > 0) {
        do length--;
        while (length > 0 && known[length - 1] != '/');
        known[length] = '\0';
    }
    if (!real || !path[length]) return real ? real : strdup(path);
    char *resolved = join(real, path + length);
    free(real);
    return resolved;
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static int check_overlap(const cli_arguments *arguments, const cli_scans *scans, cli_paths *read,
                         cli_paths *written) {
    TRY(add_path(read, resolve(arguments->operands[0])));
    for (const cli_scan *scan = scans->items; scan < scans->items + scans->count; scan++) {
        for (size_t i = 0; i < scan->inputs.count; i++) TRY(add_path(read, resolve(scan->inputs.items[i])));
        if (scan->output) TRY(add_path(written, resolve(scan->output)));
        if (scan->preview) TRY(add_path(written, resolve(scan->preview)));
    }
    if (written->count == 0) return 0;
    qsort(read->items, read->count, sizeof *read->items, compare_paths);
    qsort(written->items, written->count, sizeof *written->items, compare_paths);
    for (size_t i = 0; i < written->count; i++) {
        const char *path = written->items[i];
        if (bsearch(&path, read->items, read->count, sizeof *read->items, compare_paths))
            return cli_usage(arguments, "the output %s would replace an input", path);
        if (i > 0 && strcmp(path, written->items[i - 1]) == 0)
            return cli_usage(
                arguments, "two scans would write %s; {name} and {folder} in its name tell them apart", path);
    }
    return 0;
}

static int group_inputs(const cli_arguments *arguments, const cli_paths *inputs, cli_scans *scans) {
    size_t count = scans->are_named || inputs->count == 0 ? inputs->count : 1;
    scans->items = calloc(inputs->count + 1, sizeof *scans->items);
    if (!scans->items) return out_of_memory();
    scans->count = count;
    for (size_t i = 0; i < inputs->count; i++)
        TRY(add_channels(&scans->items[scans->are_named ? i : 0].inputs, inputs->items[i]));
    for (size_t i = 0; i < count; i++) TRY(name_outputs(arguments, scans, &scans->items[i]));
    return 0;
}

int cli_scans_gather(const cli_arguments *arguments, cli_scans *scans) {
    const char *output = cli_value(arguments, "output");
    cli_paths inputs = {0}, read = {0}, written = {0};
    int result = 0;
    for (int i = 1; i < arguments->operand_count && result == 0; i++) {
        const char *operand = arguments->operands[i];
        result = is_folder(operand) ? add_folder(&inputs, operand) : add_path(&inputs, strdup(operand));
    }
    bool has_many = inputs.count > 1 || is_folder(arguments->operands[1]);
    // Without an output, a classifier's scans are told apart by commas alone.
    *scans = (cli_scans){.are_named = !output || names_many(output, has_many)};
    if (result == 0) result = group_inputs(arguments, &inputs, scans);
    if (result == 0) result = check_overlap(arguments, scans, &read, &written);
    free_paths(&inputs);
    free_paths(&read);
    free_paths(&written);
    return result;
}

void cli_scans_free(cli_scans *scans) {
    for (size_t i = 0; i < scans->count; i++) {
        free_paths(&scans->items[i].inputs);
        free(scans->items[i].output);
        free(scans->items[i].preview);
    }
    free(scans->items);
}

// Writing reports a folder that could not be made.
static void create_folders_of(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, ACCESSPERMS);
        *slash = '/';
    }
}

void cli_scan_create_folders(const cli_scan *scan) {
    if (access(scan->inputs.items[0], F_OK) != 0) return;
    if (scan->output) create_folders_of(scan->output);
    if (scan->preview) create_folders_of(scan->preview);
}
