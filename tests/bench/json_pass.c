/* `json_pass bare FILE` runs yajl over a file with no callbacks; `import` builds its trace. */
#include "import/load.h"

#include <stdio.h>
#include <string.h>
#include <yajl/yajl_parse.h>

static bool bare_pass(const char *path)
{
    static unsigned char piece[256 << 10];
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    yajl_handle parser = yajl_alloc(NULL, NULL, NULL);
    bool valid = true;
    while (valid && !feof(file) && !ferror(file))
        valid = yajl_parse(parser, piece, fread(piece, 1, sizeof piece, file)) == yajl_status_ok;
    valid = valid && yajl_complete_parse(parser) == yajl_status_ok;
    yajl_free(parser);
    fclose(file);
    return valid;
}

static bool import(const char *path)
{
    struct error error;
    struct trace *trace = load_trace(&path, 1, NULL, &error);
    if (!trace)
        fatal("%s", error.message);
    printf("%zu\n", trace->start.count);
    bool complete = trace->totals.complete;
    trace_free(trace);
    return complete;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        fatal("usage: json_pass bare|import FILE");
    return (strcmp(argv[1], "bare") == 0 ? bare_pass(argv[2]) : import(argv[2])) ? 0 : 1;
}
