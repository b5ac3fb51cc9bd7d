/* Telling the user's own code from CUDA's, the system's and frameworks'. */
#ifndef GAPSCOPE_MODEL_USER_CODE_H
#define GAPSCOPE_MODEL_USER_CODE_H

#include <stdbool.h>
#include <stdint.h>

/* A frame as text; see `struct frame`. stack_writer_frame() takes NULL for an unknown name. */
struct frame_text {
    const char *function;
    const char *file;
    const char *module;
    uint64_t address;
    uint32_t line;
    uint32_t flags; /* FRAME_PYTHON, FRAME_INLINED */
};

/* Unknown names must be empty here. */
bool is_user_code(const struct frame_text *frame);

#endif
