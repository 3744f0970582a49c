package io.jccl.internal.gpu.staging;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.jccl.internal.device.Pinned;
import java.lang.invoke.VarHandle;

/** An int in pinned memory that CPUs and GPUs pass between them. It wraps around. Any thread may call it. */
public record PinnedCounter(Pinned pinned, long offset) {
    private static final VarHandle INT = JAVA_INT.varHandle();

    /** Returns where GPUs find it. */
    public long address() {
        return pinned.address() + offset;
    }

    public int get() {
        return (int) INT.getVolatile(pinned.memory(), offset);
    }

    public void set(int value) {
        INT.setVolatile(pinned.memory(), offset, value);
    }

    public boolean hasReached(int value) {
        return get() - value >= 0;
    }
}
