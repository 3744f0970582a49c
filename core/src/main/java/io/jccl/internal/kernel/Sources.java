package io.jccl.internal.kernel;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The operands of one reduction, in order. They are all native memory, at any alignment: one heap segment would slow
 * the compiled kernels for all. Its owner refills it for each reduction, so that none allocates.
 */
public final class Sources {
    private final @Nullable MemorySegment[] segments;
    private final long[] offsets;
    private final int[] contributions;
    private int count;

    public Sources(int capacity) {
        segments = new MemorySegment[capacity];
        offsets = new long[capacity];
        contributions = new int[capacity];
    }

    public void clear() {
        count = 0;
    }

    /** Empties it, and drops its references to the callers' memory. */
    public void reset() {
        if (segments[0] != null) {
            Arrays.fill(segments, null);
        }
        count = 0;
    }

    /** Appends an operand that holds the reduction of {@code contributions} ranks' inputs; 1 is an input as given. */
    public void add(MemorySegment segment, long offset, int contributions) {
        segments[count] = segment;
        offsets[count] = offset;
        this.contributions[count++] = contributions;
    }

    public int count() {
        return count;
    }

    public MemorySegment segment(int index) {
        return Objects.requireNonNull(segments[index]);
    }

    public long offset(int index) {
        return offsets[index];
    }

    public int contributions(int index) {
        return contributions[index];
    }
}
