// What the test programs share.
#pragma once

#include <cstdio>
#include <cstdlib>

#define CHECK(call)                                                       \
    do {                                                                  \
        if (int status = (int)(call)) {                                   \
            fprintf(stderr, "%s failed with status %d\n", #call, status); \
            exit(99);                                                     \
        }                                                                 \
    } while (0)

__device__ inline void spin(long long nanoseconds)
{
    long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    while (now - start < nanoseconds);
}
