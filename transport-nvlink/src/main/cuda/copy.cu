// Copies one source into every sink.
#include "step.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) run(const Step step) {
    Share share = shareOfThread(step, 1);
    if (share.bytes > 0 && !isAborted(step)) {
        storeToSinks(step, share, load(step.sources[0], share));
    }
}
