package io.jccl.internal.ib;

import io.jccl.internal.ib.verbs.MemoryRegion;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The keys of a registered buffer on each of a link's rails. Its owner reuses it, so that no call allocates. */
final class BufferKeys {
    private final IbPort[] ports;
    private @Nullable Registration buffer;
    private int rails;

    /** Takes each rail's port. */
    BufferKeys(List<IbPort> ports) {
        this.ports = ports.toArray(IbPort[]::new);
    }

    /** Points at a buffer or at none, and returns whether any rail reaches it. */
    boolean point(@Nullable Registration registration) {
        buffer = registration;
        rails = 0;
        for (int rail = 0; registration != null && rail < ports.length; rail++) {
            rails |= registration.regionOn(ports[rail]) == null ? 0 : 1 << rail;
        }
        return rails != 0;
    }

    /** Returns a bit for each rail that reaches the buffer. */
    int rails() {
        return rails;
    }

    MemoryRegion region(int rail) {
        return Objects.requireNonNull(Objects.requireNonNull(buffer).regionOn(ports[rail]));
    }
}
