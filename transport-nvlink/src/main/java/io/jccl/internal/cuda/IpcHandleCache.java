package io.jccl.internal.cuda;

import io.jccl.internal.device.Allocation;
import java.lang.foreign.MemorySegment;
import java.util.LinkedHashMap;
import java.util.Optional;

/**
 * An LRU cache of allocations' IPC handles, and of the fact that one cannot be exported. Its key is the buffer id,
 * which the driver never reuses, so no entry goes stale. The device's caller owns it.
 */
final class IpcHandleCache {
    static final int CAPACITY = 1024;

    private final Context context;
    private final LinkedHashMap<Long, Optional<MemorySegment>> byBufferId = new LinkedHashMap<>(16, 0.75f, true);

    IpcHandleCache(Context context) {
        this.context = context;
    }

    /** Returns an allocation's handle, or nothing if it cannot be exported. */
    Optional<MemorySegment> of(Allocation allocation) {
        Optional<MemorySegment> handle = byBufferId.computeIfAbsent(allocation.bufferId(), _ -> export(allocation));
        if (byBufferId.size() > CAPACITY) {
            byBufferId.pollFirstEntry();
        }
        return handle;
    }

    private Optional<MemorySegment> export(Allocation allocation) {
        MemorySegment handle = MemorySegment.ofArray(new byte[Context.HANDLE_BYTES]);
        return context.exportHandle(allocation, handle) ? Optional.of(handle) : Optional.empty();
    }
}
