/*
 * The Sanitizer API does not see stores through a tensor map, nor loads before CUDA 13.3. That is
 * how cuBLAS and cuDNN move their data from Hopper on. So we guess: a kernel that is given a map
 * touches its first bytes.
 */
#ifndef GAPSCOPE_CAPTURE_STREAM_CHECK_TENSOR_MAPS_H
#define GAPSCOPE_CAPTURE_STREAM_CHECK_TENSOR_MAPS_H

#include "capture/core/feature.h"
#include "capture/stream_check/device_tables.h"
#include "capture/sync_check/driver_calls.h"

struct guesses tensor_maps_in(const struct kernel_launch *launch, uint32_t device);

#endif
