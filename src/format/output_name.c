#include "format/output_name.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_NUMBERED_NAMES = 100000 };

/* Expands the escape at `*pattern` and moves past it. */
static const char *expand_escape(const char **pattern, char value[PATH_MAX])
{
    char letter = (*pattern)[1];
    *pattern += letter ? 2 : 1;
    if (letter == 'p') {
        snprintf(value, PATH_MAX, "%d", (int)getpid());
    } else if (letter == 'h') {
        gethostname(value, PATH_MAX - 1);
    } else if (letter == '%') {
        value[0] = '%';
    } else if (letter == 'q' && **pattern == '{' && strchr(*pattern, '}')) {
        int length = (int)strcspn(*pattern + 1, "}");
        snprintf(value, PATH_MAX, "%.*s", length, *pattern + 1);
        const char *variable = getenv(value);
        if (!variable)
            return "the variable in %q{...} is not set";
        snprintf(value, PATH_MAX, "%s", variable);
        *pattern += length + 2;
    } else {
        return "a % must begin %p, %h, %q{VAR} or %%";
    }
    return NULL;
}

const char *output_name_expand(const char *pattern, char path[PATH_MAX])
{
    size_t length = 0;
    while (*pattern) {
        char value[PATH_MAX] = "";
        const char *problem = NULL;
        if (*pattern == '%')
            problem = expand_escape(&pattern, value);
        else
            value[0] = *pattern++;
        if (problem)
            return problem;
        length += (size_t)snprintf(path + length, PATH_MAX - length, "%s", value);
        if (length >= PATH_MAX)
            return "it is too long";
    }
    return length ? NULL : "it is empty";
}

bool output_name_number(const char *wanted, int number, char path[PATH_MAX])
{
    const char *suffix = strrchr(wanted, '.');
    if (!suffix || strchr(suffix, '/'))
        suffix = strchr(wanted, '\0');
    int stem = (int)(suffix - wanted);
    return snprintf(path, PATH_MAX, "%.*s.%d%s", stem, wanted, number, suffix) < PATH_MAX;
}

int output_name_claim_free(char path[PATH_MAX], struct trace_claim claim)
{
    char wanted[PATH_MAX];
    snprintf(wanted, sizeof wanted, "%s", path);
    int cause = trace_file_claim(path, claim);
    for (int number = 1; cause == EEXIST && number < MAX_NUMBERED_NAMES; number++)
        cause =
            output_name_number(wanted, number, path) ? trace_file_claim(path, claim) : ENAMETOOLONG;
    return cause;
}

const char *output_remedy(int cause)
{
    if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG)
        return "Free some space, write elsewhere, or bound the trace with --keep-last";
    return "Name a regular file in a folder that you can write to (-o, or GAPSCOPE_OUTPUT)";
}
