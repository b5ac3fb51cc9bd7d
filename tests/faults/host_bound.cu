/* A loader takes 80 ms between batches of 2 ms. The sync before each gap is not to blame. */
#include "fault.cuh"

#include <thread>

static void run(bool fixed)
{
    for (int batch = 0; batch < 8; batch++) {
        if (!fixed)
            std::this_thread::sleep_for(std::chrono::milliseconds(80));
        compute<<<FULL_GRID, BLOCK>>>(2000); /* fault */
        CHECK(cudaDeviceSynchronize());
    }
}
