package io.jccl.internal.call;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/** Refuses a group in which one call writes memory that another uses, as the result would depend on timing. */
final class AliasCheck {
    private record Span(long start, long end, boolean written, int call) {}

    private AliasCheck() {}

    static void refuse(List<Call> calls) {
        if (calls.size() < 2) {
            return;
        }
        IdentityHashMap<Object, List<Span>> bySpace = new IdentityHashMap<>();
        for (int i = 0; i < calls.size(); i++) {
            Call call = calls.get(i);
            add(bySpace, call.input(), false, i);
            add(bySpace, call.output(), true, i);
        }
        bySpace.values().forEach(spans -> sweep(spans, calls));
    }

    private static void add(Map<Object, List<Span>> bySpace, Region region, boolean written, int call) {
        if (region.bytes() > 0) {
            bySpace.computeIfAbsent(region.addressSpace(), _ -> new ArrayList<>())
                    .add(new Span(region.address(), region.address() + region.bytes(), written, call));
        }
    }

    private static void sweep(List<Span> spans, List<Call> calls) {
        spans.sort(Comparator.comparingLong(Span::start));
        List<Span> open = new ArrayList<>();
        for (Span span : spans) {
            open.removeIf(earlier -> earlier.end() <= span.start());
            for (Span earlier : open) {
                if (earlier.call() != span.call() && (earlier.written() || span.written())) {
                    throw new IllegalArgumentException(
                            "In this group, %s and %s overlap in memory that one of them writes."
                                    .formatted(
                                            calls.get(earlier.call()).descriptor(),
                                            calls.get(span.call()).descriptor()));
                }
            }
            open.add(span);
        }
    }
}
