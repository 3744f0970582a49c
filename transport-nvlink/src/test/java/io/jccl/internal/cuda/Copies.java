package io.jccl.internal.cuda;

import io.jccl.internal.device.Gpu;
import io.jccl.internal.device.Pinned;
import io.jccl.internal.util.Deadline;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.time.Duration;

/** Blocking copies to and from a GPU, after all that is in its own stream. */
final class Copies {
    static final Duration TIMEOUT = Duration.ofSeconds(60);

    private Copies() {}

    static void write(Gpu gpu, long address, MemorySegment from) {
        try (Pinned pinned = gpu.allocatePinned((int) from.byteSize())) {
            pinned.memory().copyFrom(from);
            gpu.ownStream().copy(pinned.address(), address, from.byteSize());
            drain(gpu);
        }
    }

    static MemorySegment read(Gpu gpu, long address, long bytes) {
        try (Pinned pinned = gpu.allocatePinned((int) bytes)) {
            gpu.ownStream().copy(address, pinned.address(), bytes);
            drain(gpu);
            return MemorySegment.ofArray(new byte[(int) bytes]).copyFrom(pinned.memory());
        }
    }

    static void writeLong(Gpu gpu, long address, long value) {
        write(gpu, address, MemorySegment.ofArray(new long[] {value}));
    }

    static long readLong(Gpu gpu, long address) {
        return read(gpu, address, Long.BYTES).get(ValueLayout.JAVA_LONG_UNALIGNED, 0);
    }

    static void drain(Gpu gpu) {
        new Deadline(TIMEOUT).pollOrThrow(gpu.ownStream()::isIdle, "the GPU");
    }
}
