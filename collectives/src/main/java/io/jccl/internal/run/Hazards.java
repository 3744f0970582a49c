package io.jccl.internal.run;

import io.jccl.schedule.Place;
import io.jccl.schedule.Place.Local;
import io.jccl.schedule.Schedule;
import io.jccl.schedule.Step;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Finds the other steps of a rank that use a step's chunk. If there are none, an adapter may read the chunk later or
 * write it earlier than the schedule says. The steps of other lanes count as both earlier and later.
 */
final class Hazards {
    /**
     * What other steps do with a step's chunk.
     *
     * @param outputWrittenAfter whether a step that may come later writes it in the output
     * @param outputUsedBefore whether a step that may come earlier reads or writes it in the output
     * @param inputReadBefore whether such a step reads it in the input, which matters in an in-place call
     */
    record Around(boolean outputWrittenAfter, boolean outputUsedBefore, boolean inputReadBefore) {}

    private record Access(int lane, int index, Step step) {}

    private final Map<Integer, List<Access>> byChunk = new HashMap<>();

    Hazards(Schedule schedule) {
        for (int lane = 0; lane < schedule.lanes().size(); lane++) {
            List<Step> steps = schedule.lanes().get(lane);
            for (int index = 0; index < steps.size(); index++) {
                Access access = new Access(lane, index, steps.get(index));
                for (int chunk : access.step.chunks()) {
                    byChunk.computeIfAbsent(chunk, _ -> new ArrayList<>()).add(access);
                }
            }
        }
    }

    Around around(int lane, int index, int chunk) {
        Predicate<Access> before = other -> other.lane != lane || other.index < index;
        Predicate<Access> after = other -> other.lane != lane || other.index > index;
        return new Around(
                any(chunk, after.and(writes(Local.OUTPUT))),
                any(chunk, before.and(writes(Local.OUTPUT).or(reads(Local.OUTPUT)))),
                any(chunk, before.and(reads(Local.INPUT))));
    }

    private boolean any(int chunk, Predicate<Access> test) {
        return byChunk.getOrDefault(chunk, List.of()).stream().anyMatch(test);
    }

    private static Predicate<Access> reads(Place place) {
        return access -> access.step.sources().contains(place);
    }

    private static Predicate<Access> writes(Place place) {
        return access -> access.step.sinks().contains(place);
    }
}
