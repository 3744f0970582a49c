package io.jccl.internal.bench.page;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Groups items by a key, and keeps the order in which they come. */
final class Groups {
    private Groups() {}

    static <T> List<List<T>> by(List<T> items, Function<T, Object> key) {
        return new ArrayList<>(items.stream()
                .collect(Collectors.groupingBy(key, LinkedHashMap::new, Collectors.toList()))
                .values());
    }

    static <T> boolean differ(List<T> items, Function<T, Object> key) {
        return items.stream().map(key).distinct().count() > 1;
    }

    /** Returns, for each item, how many earlier items have the same key. */
    static <T> List<Integer> repeats(List<T> items, Function<T, Object> key) {
        Map<Object, Integer> seen = new HashMap<>();
        List<Integer> repeats = new ArrayList<>();
        for (T item : items) {
            repeats.add(seen.merge(key.apply(item), 1, Integer::sum) - 1);
        }
        return repeats;
    }
}
