/* Loading in the background, following a growing trace, and watching the program that makes it. */
#ifndef GAPSCOPE_TUI_LOADING_H
#define GAPSCOPE_TUI_LOADING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct viewer;

enum { TICK_MS = 125 };

struct loading {
    bool is_following;     /* the view keeps to the newest events; they load either way */
    int64_t follow_length; /* of the view, once the user has zoomed; else 0 */
    int ticks_to_poll;
    int ticks_loading;
    bool has_stopped; /* nothing more will be read */
    bool program_ended;
    int exit_status;
};

void loading_start(struct viewer *viewer);
/* Whether loading_tick() is to be called every TICK_MS. Otherwise the viewer sleeps. */
bool loading_needs_ticks(const struct viewer *viewer);
/* Returns whether the screen may have changed. */
bool loading_tick(struct viewer *viewer);

/* Moves the view to the newest events, if it is following them. */
void loading_keep_up(struct viewer *viewer);
void loading_pause(struct viewer *viewer);

/* "LIVE", "PAUSED", "exited 1" and so on; empty for a plain file. */
void loading_describe(const struct viewer *viewer, char *text, size_t size);

/* Actions. */
void loading_toggle_follow(struct viewer *viewer, int unused);
void loading_quit(struct viewer *viewer, int unused);

#endif
