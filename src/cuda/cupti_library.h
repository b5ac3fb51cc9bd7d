/* Finding and loading CUPTI, which the shim never links. `doctor` uses this too. */
#ifndef GAPSCOPE_CUDA_CUPTI_LIBRARY_H
#define GAPSCOPE_CUDA_CUPTI_LIBRARY_H

#include <cupti.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct cupti_attachment {
    CUpti_SubscriberHandle subscriber;
    char path[PATH_MAX];
    char name[32];              /* "CUPTI 13.0" */
    char problem[PATH_MAX * 2]; /* on failure: the cause and the remedy */
};

/* Loads the best CUPTI that works with the driver, and subscribes to it. */
bool cupti_attach(CUpti_CallbackFunc callback, struct cupti_attachment *attachment);
void cupti_explain_refusal(CUptiResult result, struct cupti_attachment *attachment);

/* These give NULL where the library lacks the function: CUPTI_FUNCTION(cuptiActivityEnable)(kind)
 */
#define CUPTI_FUNCTION(name) ((__typeof__(&(name)))cupti_symbol(#name))
#define DRIVER_FUNCTION(name) ((__typeof__(&(name)))driver_symbol(DRIVER_SYMBOL_NAME(name)))
#define DRIVER_SYMBOL_NAME(versioned_name) #versioned_name
void *cupti_symbol(const char *name);
void *driver_symbol(const char *name);

/* For a list of functions in an X macro: a struct's members, and whether `driver` got them all. */
#define FUNCTION_MEMBER(name) __typeof__ (&(name))(name);
#define FILL_DRIVER_TABLE(LIST) (LIST(FILL_DRIVER_MEMBER) true)
#define FILL_DRIVER_MEMBER(name) (driver.name = DRIVER_FUNCTION(name)) &&
/* 18 to 28 for CUPTI 12, then 130000 and up. */
uint32_t cupti_version(void);
const char *cupti_result_name(CUptiResult result);

/* The folders in which a CUDA toolkit may be installed, the likeliest first. */
void cuda_visit_toolkits(void (*visit)(const char *root, void *context), void *context);

/* A function of the CUPTI that the program itself has loaded, or NULL. */
void *cupti_program_symbol(const char *name);

#endif
