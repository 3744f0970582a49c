package io.jccl.schedule;

import java.util.AbstractList;
import java.util.List;
import java.util.Objects;
import java.util.RandomAccess;

/**
 * An immutable, compact list of a lane's steps. A step that repeats another on a new chunk is stored as only that
 * chunk. Nearly all steps of a large ring are such repeats, and the simulator builds the schedules of all ranks.
 */
final class Steps extends AbstractList<Step> implements RandomAccess {
    /** Stands in the place of a chunk if the step is its pattern, unchanged. */
    static final int SAME_AS_PATTERN = Integer.MIN_VALUE;

    private final List<Step> patterns;
    private final int[] entries;
    private final int size;

    /** Each step has two entries: the index of its pattern, and its chunk. Entries in use must never change. */
    Steps(List<Step> patterns, int[] entries, int size) {
        this.patterns = List.copyOf(patterns);
        this.entries = entries;
        this.size = size;
    }

    @Override
    public Step get(int index) {
        int chunk = entries[2 * Objects.checkIndex(index, size) + 1];
        Step pattern = patterns.get(entries[2 * index]);
        return chunk == SAME_AS_PATTERN ? pattern : new Step(List.of(chunk), pattern.sources(), pattern.sinks());
    }

    @Override
    public int size() {
        return size;
    }
}
