/* A line on stderr that shows how far slow work has come, and is gone when it ends. */
#ifndef GAPSCOPE_CLI_PROGRESS_LINE_H
#define GAPSCOPE_CLI_PROGRESS_LINE_H

#include "base/progress.h"

/* NULL, which may be hidden too, where stderr is not a terminal. */
struct progress_line *progress_line_show(struct progress *progress);
void progress_line_hide(struct progress_line *line);

#endif
