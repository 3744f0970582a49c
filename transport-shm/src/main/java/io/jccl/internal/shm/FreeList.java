package io.jccl.internal.shm;

import java.util.Comparator;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeMap;
import java.util.TreeSet;

/** The unused ranges of a heap. It takes from the shortest that fits, so that freed pages are used again first. */
final class FreeList {
    static final long FULL = -1;

    private record Range(long start, long bytes) {
        long end() {
            return start + bytes;
        }
    }

    private final TreeMap<Long, Range> byStart = new TreeMap<>();
    private final NavigableSet<Range> shortestFirst =
            new TreeSet<>(Comparator.comparingLong(Range::bytes).thenComparingLong(Range::start));

    FreeList(long bytes) {
        add(0, bytes);
    }

    /** Returns the start of a range, or {@link #FULL}. */
    long take(long bytes, int alignment) {
        for (Range range : shortestFirst.tailSet(new Range(0, bytes))) {
            long start = Math.ceilDiv(range.start(), alignment) * alignment;
            if (start + bytes <= range.end()) {
                remove(range);
                add(range.start(), start);
                add(start + bytes, range.end());
                return start;
            }
        }
        return FULL;
    }

    void give(long start, long bytes) {
        long first = start;
        long end = start + bytes;
        Map.Entry<Long, Range> before = byStart.lowerEntry(start);
        if (before != null && before.getValue().end() == start) {
            first = before.getKey();
            remove(before.getValue());
        }
        Range following = byStart.get(end);
        if (following != null) {
            end = following.end();
            remove(following);
        }
        add(first, end);
    }

    private void add(long start, long end) {
        if (start < end) {
            Range range = new Range(start, end - start);
            byStart.put(start, range);
            shortestFirst.add(range);
        }
    }

    private void remove(Range range) {
        byStart.remove(range.start());
        shortestFirst.remove(range);
    }
}
