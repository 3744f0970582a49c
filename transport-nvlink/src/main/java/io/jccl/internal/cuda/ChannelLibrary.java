package io.jccl.internal.cuda;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.US_ASCII;

import java.lang.foreign.Arena;

/**
 * The channel kernels, as a CUDA library that the process loads once and never unloads. With a copy for each
 * communicator, kernels that run side by side would evict each other from the instruction caches. Immutable.
 *
 * @param result the driver's code for loading it. Compiling the PTX for a context is a later step, which can be
 *     tried again
 */
record ChannelLibrary(int result, long handle) {
    private static final class ForVolta {
        static final ChannelLibrary LIBRARY = load("channels");
    }

    private static final class ForHopper {
        static final ChannelLibrary LIBRARY = load("channels-hopper");
    }

    static ChannelLibrary of(boolean isHopperOrNewer) {
        return isHopperOrNewer ? ForHopper.LIBRARY : ForVolta.LIBRARY;
    }

    private static ChannelLibrary load(String file) {
        DriverCalls raw = new DriverCalls(DriverLoader.findDriver());
        try (Arena arena = Arena.ofConfined()) {
            int result = raw.loadLibrary(arena.allocateFrom(CudaKernels.readPtx(file), US_ASCII));
            return new ChannelLibrary(result, raw.output().get(JAVA_LONG, 0));
        }
    }
}
