package io.jccl.internal.cuda;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.US_ASCII;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import jcuda.driver.CUresult;

/**
 * The channel kernels, as a CUDA library that the process loads once and never unloads. With a copy for each
 * communicator, kernels that run side by side would evict each other from the instruction caches. Immutable.
 *
 * @param result the driver's code for loading it
 */
record ChannelLibrary(String file, int result, long handle) {
    private static final class ForVolta {
        static final ChannelLibrary LIBRARY = load("channels");
    }

    private static final class ForHopper {
        static final ChannelLibrary LIBRARY = load("channels-hopper");
    }

    /** Returns the process's library. If loading that failed, perhaps for lack of memory, each caller gets its own. */
    static long handle(boolean isHopperOrNewer) {
        ChannelLibrary first = isHopperOrNewer ? ForHopper.LIBRARY : ForVolta.LIBRARY;
        ChannelLibrary library = first.result == CUresult.CUDA_SUCCESS ? first : load(first.file);
        CudaErrors.check("load the channel kernels, which need a driver for CUDA 12 or newer", library.result);
        return library.handle;
    }

    private static ChannelLibrary load(String file) {
        DriverCalls raw = new DriverCalls(DriverLoader.findDriver());
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment ptx = arena.allocateFrom(CudaKernels.readPtx(file), US_ASCII);
            int result = raw.besideCaptures(() -> raw.loadLibrary(ptx));
            return new ChannelLibrary(file, result, raw.output().get(JAVA_LONG, 0));
        }
    }
}
