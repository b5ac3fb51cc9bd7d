/* The selection, the measured range, and the ways of moving them and the view. */
#ifndef GAPSCOPE_TUI_NAVIGATION_NAVIGATION_H
#define GAPSCOPE_TUI_NAVIGATION_NAVIGATION_H

#include "tui/timeline/timeline.h"

struct viewer;

/* A view to come back to. It survives the reloading of a growing trace. */
struct place {
    struct period shown;
    uint32_t row_id;
    uint32_t item_offset; /* within the row, or NONE */
    int64_t item_start;
    int64_t time;
};

typedef VEC(struct place) place_list;

struct places {
    place_list back;
    place_list forward;
    place_list bookmarks; /* by time */
};

/* selection.c */

const struct row *selected_row(const struct viewer *viewer);
struct track selected_track(const struct viewer *viewer);
/* The selected item, where the selected row is of that kind; else NONE. */
uint32_t selected_item(const struct viewer *viewer, const struct row_kind *kind);
/* The event that goes with the selected item, or NONE. */
uint32_t selected_partner(const struct viewer *viewer);
/* The call stack of an item of the selected row, or NONE. The item may be NONE. */
uint32_t item_stack(const struct viewer *viewer, uint32_t item);
/* The selected item's time, else the cursor's instant. */
struct period selected_period(const struct viewer *viewer);
/* The device of the selected row, or else the one that it is nearest to; NONE without any. */
uint32_t selected_device(const struct viewer *viewer);
/* The cursor if it is on screen, else the middle of the screen. */
int64_t cursor_time(const struct viewer *viewer);
/* What the panels cover: the range, else everything. */
struct period scope_period(const struct viewer *viewer);
/* The loop that the figures are about: NULL with a range, or with --whole-run. */
const struct loop *scope_loop(const struct viewer *viewer);

/* Shows the row, and leaves the time on screen as it is. */
void select_in_place(struct viewer *viewer, struct selection selection);
/* Selects what is at or nearest to a time, if that lies within `reach`. */
void select_near(struct viewer *viewer, uint32_t row, int64_t time, struct period reach);
void selection_keep_in_sight(struct viewer *viewer);

enum arrival {
    KEEP_ZOOM, /* unless the item would be lost in a crowd */
    ZOOM_TO_FIT,
};

/* These remember where they came from. */
void jump_to_item(struct viewer *viewer, uint32_t row, uint32_t item, enum arrival arrival);
void jump_to_event(struct viewer *viewer, uint32_t event, enum arrival arrival);
void jump_to_gap(struct viewer *viewer, uint32_t gap);
void jump_to_time(struct viewer *viewer, int64_t time);

void range_set(struct viewer *viewer, struct period period);
void range_clear(struct viewer *viewer);

/* moves.c: actions. A direction is -1 or 1. */

void move_along_lane(struct viewer *viewer, int direction);
void move_across_lanes(struct viewer *viewer, int lanes);
void move_to_lane_end(struct viewer *viewer, int direction);
void move_to_partner(struct viewer *viewer, int unused);
void move_to_hazard(struct viewer *viewer, int unused);
void view_pan(struct viewer *viewer, int direction);
void view_zoom(struct viewer *viewer, int direction);
void view_zoom_at(struct viewer *viewer, int64_t pivot, double factor);
void view_fit_selection(struct viewer *viewer, int unused);
void view_fit_all(struct viewer *viewer, int unused);
void view_show_activity(struct viewer *viewer);
void view_ask_time(struct viewer *viewer, int unused);
void range_toggle_growing(struct viewer *viewer, int unused);
void range_set_to_screen(struct viewer *viewer, int unused);

/* Moves the view to the newest events, if it is following them. */
void view_keep_up(struct viewer *viewer);
void view_stop_following(struct viewer *viewer);

/* range_findings.c */

/* Call when the range changes, and before the document does. */
void range_findings_forget(struct viewer *viewer);
void range_findings_prepare(struct viewer *viewer);
/* The document whose findings count: the range's, which is NULL until it is ready, else the run's.
 */
const struct document *findings_document(const struct viewer *viewer);
/* The same for a gap in the range; for any other, the run's. */
const struct document *document_of_gap(const struct viewer *viewer, uint32_t gap);

/* step_walk.c. The first three need a loop. */

const char *why_no_steps(const struct document *document);

void view_show_step(struct viewer *viewer, uint32_t step);
void jump_to_step(struct viewer *viewer, uint32_t step);
/* The selected step, else the one that is nearest to the cursor. */
uint32_t current_step(const struct viewer *viewer);
void step_walk_next(struct viewer *viewer, int direction);
void step_walk_slowest(struct viewer *viewer, int unused);
void step_walk_typical(struct viewer *viewer, int unused);

/* ranks.c */

/* Selects the late kernel, and shows what its rank did before it. */
void jump_to_delay(struct viewer *viewer, const struct delay *delay);
void move_to_late_rank(struct viewer *viewer, int unused);

/* places.c */

struct place place_here(const struct viewer *viewer);
void place_restore(struct viewer *viewer, struct place place);
void places_remember(struct viewer *viewer);
/* Moves every remembered time, and `also`. */
void places_shift(struct viewer *viewer, struct place *also, int64_t shift);
void places_free(struct places *places);
void places_retrace(struct viewer *viewer, int direction);
void bookmark_toggle(struct viewer *viewer, int unused);
void bookmark_visit_next(struct viewer *viewer, int unused);

#endif
