/* The viewer for `record --live`. */
#ifndef GAPSCOPE_CLI_VIEW_H
#define GAPSCOPE_CLI_VIEW_H

#include "tui/tui.h"

/* Call before starting the program. Complains where the viewer could not run. */
bool view_check_terminal(void);

/* Returns an exit code when the user quits. The program may still be running. */
int view_live(const struct live_program *program);

#endif
