/*
 * Finds the places in which the program's libraries keep the addresses of the driver's functions.
 * The CUDA runtime, linked statically or not, calls the driver through a table of them.
 */
#ifndef GAPSCOPE_CAPTURE_ON_DEMAND_POINTERS_H
#define GAPSCOPE_CAPTURE_ON_DEMAND_POINTERS_H

#include <stdint.h>

/*
 * Replaces each address in the library of the function `neighbour` by what `stand_in_for` gives for
 * it, unless that is 0.
 */
void pointers_redirect(uintptr_t neighbour, uintptr_t (*stand_in_for)(uintptr_t function));

#endif
