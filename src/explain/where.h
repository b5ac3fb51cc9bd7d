/*
 * Places in the user's program, as well as the trace knows them: a source line, else a range or
 * operator, else the neighbouring kernels. The strings are on the heap and quote the trace.
 */
#ifndef GAPSCOPE_EXPLAIN_WHERE_H
#define GAPSCOPE_EXPLAIN_WHERE_H

#include "analysis/diagnosis.h"
#include "explain/prose.h"

/* Of a call, or of the launch of an operation: "step (train.py:41)", "aten::item in forward". */
char *where_call(const struct trace *trace, const struct diagnosis *diagnosis, uint32_t event);

/* Of host work: "load_batch, before step (train.py:38)". `line` is what ends it, or NO_STRING. */
char *where_pause(const struct trace *trace, const struct diagnosis *diagnosis,
                  const struct pause *pause, uint32_t line);

/* Of whatever the launching thread spent most of the gap on. */
char *where_gap(const struct trace *trace, const struct diagnosis *diagnosis,
                const struct gap *gap);

/* A function of a library, "DataLoader._try_get_data", or an operator, "aten::index". */
char *frame_title(const struct trace *trace, const struct frame *frame);
/* That of the frame under the user's line, or NULL. `stack` may be NONE. */
char *stack_via(const struct trace *trace, uint32_t stack);
/* The user's line and that frame, or NULL where the stack has no such line. */
char *where_stack(const struct trace *trace, uint32_t stack);
/* Appends " > " and the heap string, and frees it. NULL says nothing. */
void say_via(struct prose *prose, char *via);

/* Its id, and then its name in quotes where the program gave it one. */
void say_thread(struct prose *prose, const struct trace *trace, uint32_t thread);

/* The stack that best shows the user's line during a spell, or NONE. */
uint32_t spell_stack(const struct trace *trace, const struct diagnosis *diagnosis,
                     const struct spell *spell);
void say_spell_place(struct prose *prose, const struct trace *trace,
                     const struct diagnosis *diagnosis, const struct spell *spell);

/* Of a thread's time that no call need end, from its samples or ranges; NULL if nothing shows. */
char *where_host_time(const struct trace *trace, const struct diagnosis *diagnosis, uint32_t thread,
                      int64_t from, int64_t to);

/* The same place, whether it was seen or guessed from a similar call. It points into `where`. */
const char *where_without_doubt(const char *where);

#endif
