package io.jccl.internal.model;

import io.jccl.schedule.Place;
import io.jccl.schedule.Step;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** Writes steps as text, for counterexamples, tables and timelines. */
public final class StepFormat {
    private StepFormat() {}

    /** Returns, for example, "chunk 3: rank 1, input -> output". */
    public static String of(Step step) {
        String what = switch (step.chunks().size()) {
            case 0 -> "signal";
            case 1 -> "chunk " + step.chunks().getFirst();
            default -> "chunks " + step.chunks();
        };
        return what + ": " + (of(step.sources()) + " -> " + of(step.sinks())).strip();
    }

    public static String of(List<Place> places) {
        return places.stream().map(StepFormat::of).collect(Collectors.joining(", "));
    }

    public static String of(Place place) {
        return switch (place) {
            case Place.Local local -> local.name().toLowerCase(Locale.ROOT);
            case Place.Link link -> "rank " + link.peer() + (link.channel() == 0 ? "" : " channel " + link.channel());
            case Place.Window window -> "rank " + window.peer() + "'s " + of(window.buffer());
        };
    }
}
