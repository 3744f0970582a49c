package io.jccl.internal.ib;

import io.jccl.internal.ib.verbs.MemoryRegion;
import org.jspecify.annotations.Nullable;

/**
 * A user's buffer, and its memory regions.
 *
 * @param regionsByPort null for a port on which it is not registered
 */
@SuppressWarnings("ArrayRecordComponent") // Nobody compares registrations.
record Registration(
        long address, long bytes, Kind kind, @Nullable MemoryRegion[] regionsByPort) implements AutoCloseable {
    /** Where a buffer lies, which decides when a copy is worth saving. */
    enum Kind {
        HOST,
        GPU,
        /** On a GPU whose kernels might not see an adapter's writes in time. */
        GPU_READ_ONLY
    }

    Registration(long address, long bytes, Kind kind, int ports) {
        this(address, bytes, kind, new MemoryRegion[ports]);
    }

    boolean holds(long start, long length) {
        return start >= address && start + length <= address + bytes;
    }

    void add(IbPort port, MemoryRegion region) {
        regionsByPort[port.index()] = region;
    }

    @Nullable
    MemoryRegion regionOn(IbPort port) {
        return regionsByPort[port.index()];
    }

    @Override
    public void close() {
        for (MemoryRegion region : regionsByPort) {
            if (region != null) {
                region.deregistration().run();
            }
        }
    }
}
