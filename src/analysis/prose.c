#include "analysis/prose.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void say(struct prose *prose, const char *format, ...)
{
    va_list arguments;
    char *text = NULL;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        fatal("out of memory");
    say_and_free(prose, text);
}

void say_and_free(struct prose *prose, char *text)
{
    char *joined = xasprintf("%s%s", prose->text ? prose->text : "", text);
    free(prose->text);
    free(text);
    prose->text = joined;
}

void say_count(struct prose *prose, int64_t count, const char *noun)
{
    int length = (int)strlen(noun);
    const char *ending = count == 1 ? "" : strchr("hs", noun[length - 1]) ? "es" : "s";
    if (count != 1 && noun[length - 1] == 'y') {
        length--;
        ending = "ies";
    }
    say(prose, "%s %.*s%s", show_count((uint64_t)count).text, length, noun, ending);
}

char *prose_finish(struct prose *prose)
{
    return prose->text ? prose->text : xstrdup("");
}
