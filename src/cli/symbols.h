/* Storing the names and lines of native frames in a recording, so that it reads the same anywhere.
 */
#ifndef GAPSCOPE_CLI_SYMBOLS_H
#define GAPSCOPE_CLI_SYMBOLS_H

#include "base/error.h"

/* Appends the names that this machine's binaries can give. Reading the file warns of the rest. */
bool symbols_append(const char *trace_path, struct error *error);

#endif
