/* The records about devices; docs/file-format.md explains them. Notation as in core_records.h. */
#ifndef GAPSCOPE_FORMAT_DEVICE_RECORDS_H
#define GAPSCOPE_FORMAT_DEVICE_RECORDS_H

#include "format/record.h"

enum device_record {
    RECORD_DEVICE_PARAMS = RECORDS_DEVICES, /* lasting: device, each enum device_param */
    RECORD_COUNTER_SAMPLE,                  /* @start device, duration, each enum stored_counter */
    RECORD_MEMORY_CHANGE, /* @time device, -change, -the sum of the changes so far */
    RECORD_MEMORY_RESET,  /* @time device */
    RECORD_MIGRATION,     /* @start device, duration, enum stored_migration, bytes */
};

enum stored_counter {
    STORED_SM_ACTIVE,
    STORED_OCCUPANCY,
    STORED_TENSOR_ACTIVE,
    STORED_DRAM_BANDWIDTH,
    STORED_DRAM_SHARE,
    STORED_COUNTER_COUNT
};

enum stored_migration {
    STORED_MIGRATION_TO_DEVICE,
    STORED_MIGRATION_TO_HOST,
    STORED_MIGRATION_TO_PEER,
    STORED_GPU_FAULT,
    STORED_CPU_FAULT,
};

/* While a process holds memory, a change of 0 repeats the sum about this often. */
#define MEMORY_REPEAT_NS INT64_C(1000000000)

/* A counter is stored as 1 + a number of these, or as 0 where it was not sampled. */
static inline double stored_counter_unit(unsigned counter)
{
    return counter == STORED_DRAM_BANDWIDTH ? 1e6 : 1e-5;
}

#endif
