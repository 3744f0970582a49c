package io.jccl.internal.algorithm;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;

/** The lists of ranks, chunks and places that steps are made of. */
final class Lists {
    private Lists() {}

    /** Returns the numbers from {@code first} up to, but without, {@code end}. */
    static List<Integer> range(int first, int end) {
        return of(end - first, index -> first + index);
    }

    /** Returns the other ranks, starting with the next one, so that no two ranks start with the same peer. */
    static List<Integer> peers(int rank, int size) {
        return of(size - 1, index -> (rank + 1 + index) % size);
    }

    static <T> List<T> of(int size, IntFunction<T> element) {
        List<T> list = new ArrayList<>(size);
        for (int index = 0; index < size; index++) {
            list.add(element.apply(index));
        }
        return list;
    }

    static List<Integer> without(List<Integer> ranks, int rank) {
        return ranks.stream().filter(other -> other != rank).toList();
    }
}
