/* Storing the names and lines of native frames in a recording, so that it reads the same anywhere.
 */
#ifndef GAPSCOPE_CLI_SYMBOLS_H
#define GAPSCOPE_CLI_SYMBOLS_H

#include "base/error.h"

/* Appends what the file lacks and this machine's binaries can tell. Reading it warns of the rest.
 */
bool symbols_append(const char *trace_path, struct error *error);

int command_resolve(int argc, char **argv);

#endif
