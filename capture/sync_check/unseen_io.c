#include "capture/sync_check/unseen_io.h"

#include "capture/sync_check/faults.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

struct survey {
    unsigned long long loads;
    char mpi_path[PATH_MAX];
};

static atomic_bool in_use;
static atomic_ullong surveyed_loads;
static int (*_Atomic mpi_initialized)(int *answer);

static bool is_library(const char *path, const char *prefix)
{
    return strncmp(basename(path), prefix, strlen(prefix)) == 0;
}

static int survey_library(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    struct survey *survey = context;
    survey->loads = library->dlpi_adds;
    if (survey->loads == surveyed_loads)
        return 1;
    const char *path = library->dlpi_name;
    if (is_library(path, "liburing") || is_library(path, "libaio"))
        in_use = true;
    if (is_library(path, "libmpi") && !survey->mpi_path[0])
        snprintf(survey->mpi_path, sizeof survey->mpi_path, "%s", path);
    return 0;
}

/* Frameworks link MPI and never start it, so being loaded is not enough. */
static bool mpi_has_started(void)
{
    int started = 0;
    if (mpi_initialized)
        mpi_initialized(&started);
    return started;
}

bool unseen_io_in_use(void)
{
    if (in_use || faults_lost_sight())
        return true;
    struct survey survey;
    survey.mpi_path[0] = '\0';
    dl_iterate_phdr(survey_library, &survey);
    void *mpi = survey.mpi_path[0] && !mpi_initialized
                    ? dlopen(survey.mpi_path, RTLD_LAZY | RTLD_NOLOAD)
                    : NULL;
    if (mpi)
        mpi_initialized = (int (*)(int *))dlsym(mpi, "MPI_Initialized");
    surveyed_loads = survey.loads;
    if (mpi_has_started())
        in_use = true;
    return in_use;
}
