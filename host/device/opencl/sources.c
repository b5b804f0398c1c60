#include "device/opencl/sources.h"

#include "base/error.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NOLINTNEXTLINE(misc-no-recursion): as deep as the includes of our own kernels
static vxk_status expand(FILE *out, const char *path, size_t path_length) {
    const vxk_source *source = vxk_sources, *end = vxk_sources + vxk_source_count;
    while (source < end && (strncmp(source->path, path, path_length) != 0 || source->path[path_length]))
        source++;
    if (source == end) return VXK_FAIL(VXK_ERROR_BUILD, "no kernel file %.*s", (int)path_length, path);

    static const char directive[] = "#include \"";
    fprintf(out, "#line 1 \"%s\"\n", source->path);
    int number = 1;
    for (const char *line = source->text; *line; number++) {
        size_t length = strcspn(line, "\n");
        if (strncmp(line, directive, strlen(directive)) == 0) {
            const char *included = line + strlen(directive);
            VXK_TRY(expand(out, included, strcspn(included, "\"")));
            fprintf(out, "#line %d \"%s\"\n", number + 1, source->path);
        } else {
            fprintf(out, "%.*s\n", (int)length, line);
        }
        line += length + (line[length] == '\n');
    }
    return VXK_OK;
}

vxk_status vxk_source_expand(const char *path, char **text) {
    size_t size = 0;
    *text = NULL;
    FILE *out = open_memstream(text, &size);
    vxk_status status = out ? expand(out, path, strlen(path)) : VXK_OK;
    if (!out || (ferror(out) | fclose(out)) || !*text)
        status = VXK_FAIL(VXK_ERROR_MEMORY, "out of host memory for the source of %s", path);
    if (status != VXK_OK) {
        free(*text);
        *text = NULL;
    }
    return status;
}
