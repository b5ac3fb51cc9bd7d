/* The first and last lines of the screen. */
#ifndef GAPSCOPE_TUI_FRAME_H
#define GAPSCOPE_TUI_FRAME_H

#include "tui/viewer.h"

void draw_header(const struct viewer *viewer, struct canvas *canvas);
void draw_footer(const struct viewer *viewer, struct canvas *canvas);
void draw_too_small(struct canvas *canvas);

#endif
