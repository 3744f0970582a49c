package io.jccl.internal.ib;

import io.jccl.internal.ib.verbs.MemoryRegion;
import org.jspecify.annotations.Nullable;

/** A user's buffer, and its regions on the ports that have it. */
final class Registration implements AutoCloseable {
    /** Where a buffer lies, which decides when a copy is worth saving. */
    enum Kind {
        HOST,
        GPU,
        /** On a GPU whose kernels might not see an adapter's writes in time. */
        GPU_READ_ONLY
    }

    private final long address;
    private final long bytes;
    private final Kind kind;
    private final @Nullable MemoryRegion[] regionsByPort;

    Registration(long address, long bytes, Kind kind, int ports) {
        this.address = address;
        this.bytes = bytes;
        this.kind = kind;
        regionsByPort = new MemoryRegion[ports];
    }

    long address() {
        return address;
    }

    long bytes() {
        return bytes;
    }

    Kind kind() {
        return kind;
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
