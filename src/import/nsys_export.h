/* Nsight Systems' own reports, which only its nsys command can read. */
#ifndef GAPSCOPE_IMPORT_NSYS_EXPORT_H
#define GAPSCOPE_IMPORT_NSYS_EXPORT_H

#include "base/error.h"
#include "base/progress.h"

/* The heap path of the report's SQLite export in the cache, made if need be. NULL on failure. */
char *nsys_export(const char *report, struct progress *progress, struct error *error);

#endif
