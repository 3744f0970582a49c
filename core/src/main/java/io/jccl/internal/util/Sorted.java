package io.jccl.internal.util;

import java.util.List;
import java.util.function.ToLongFunction;

/** Searches sorted lists without allocating. A tree map would box the key. */
public final class Sorted {
    private Sorted() {}

    /** Returns the index of the last item whose key is at most {@code limit}, or -1. */
    public static <T> int indexAtOrBelow(List<T> items, ToLongFunction<T> key, long limit) {
        int low = 0;
        int high = items.size();
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (key.applyAsLong(items.get(middle)) <= limit) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low - 1;
    }
}
