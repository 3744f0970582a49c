package io.jccl.internal.kernel;

import io.jccl.DataType;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * Runs a vector kernel on scratch memory until it is faster than the plain kernel. Until C2 has compiled it, a vector
 * kernel is a hundred times slower, and allocates ten times the bytes that it reduces, so no call should use it before
 * then. One thread owns it.
 */
final class KernelWarmup {
    private static final int VECTORS_PER_ROUND = 256;

    /** The compiler fits a loop to the lengths that it has seen. */
    private static final int VECTORS_PER_LONG_PASS = 32;

    /** C2 needs about this many rounds. After them it only needs time, and more rounds would only make garbage. */
    private static final int UNPAUSED_ROUNDS = 80;

    private static final int MOST_ROUNDS = 2000;
    private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    /** A single win may only mean that the thread was paused while it timed the plain kernel. */
    private static final int WINS_IN_A_ROW = 5;

    private final KernelSpec spec;
    private final Weights weights = new Weights(2);

    KernelWarmup(KernelSpec spec) {
        this.spec = spec;
    }

    /** Returns whether the vector kernel became faster within about a minute, and while it was still wanted. */
    boolean makesFaster(Kernel vector, Kernel plain, BooleanSupplier wanted) {
        // The JIT discards compiled code when that first meets another kind of arena. So the vector kernel sees both
        // kinds here. The plain kernel's code is in use by calls, so it sees only the kind that links have.
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment confined = scratch(arena);
            MemorySegment unconfined = scratch(Arena.ofAuto());
            int wins = 0;
            for (int round = 0; round < MOST_ROUNDS && wins < WINS_IN_A_ROW && wanted.getAsBoolean(); round++) {
                wins = nanos(vector, round % 2 == 0 ? confined : unconfined) < nanos(plain, unconfined) ? wins + 1 : 0;
                if (round >= UNPAUSED_ROUNDS && wins == 0) {
                    LockSupport.parkNanos(PAUSE_NANOS);
                }
            }
            return wins == WINS_IN_A_ROW;
        }
    }

    private long nanos(Kernel kernel, MemorySegment memory) {
        int vectors = spec.shortInput() ? 2 : VECTORS_PER_LONG_PASS;
        long start = System.nanoTime();
        for (int done = 0; done < VECTORS_PER_ROUND; done += vectors) {
            kernel.combine(memory, 0, memory, 0, memory, memory.byteSize() / 2, vectors * Kernels.BULK_BYTES, weights);
        }
        return System.nanoTime() - start;
    }

    /** Returns zeros for the inputs, and as much for the output. A float32 accumulator is up to four times as long. */
    private static MemorySegment scratch(Arena arena) {
        long bytes = (long) VECTORS_PER_LONG_PASS * Kernels.BULK_BYTES * DataType.FLOAT32.byteSize();
        return arena.allocate(2 * bytes, Kernels.BULK_BYTES);
    }
}
