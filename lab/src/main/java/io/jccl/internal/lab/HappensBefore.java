package io.jccl.internal.lab;

import io.jccl.schedule.Collective;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * The order that holds in every interleaving: along each lane, and from the step that fills a slot to the one that
 * takes it. A full link orders nothing, since a transport may have more slots than it promises. It belongs to the
 * thread that verifies its call.
 */
final class HappensBefore {
    private static final int NEVER = Integer.MAX_VALUE;

    private final CallGraph call;
    private final Map<Start, int[]> known = new HashMap<>();

    private record Start(StepEvent event, int chunk) {}

    HappensBefore(CallGraph call) {
        this.call = call;
    }

    /**
     * Returns whether one event's work on a chunk precedes another's on every tile. Later tiles skip signals, and
     * perhaps all other chunks, so only slots that carry this chunk count. With windows there are no later tiles. In
     * all-to-all one number names blocks of different lengths, so no slot counts.
     */
    boolean orders(StepEvent earlier, StepEvent later, int chunk) {
        Predicate<StepEvent> counts = sender -> call.hasWindows
                || (call.collective != Collective.ALL_TO_ALL
                        && sender.step.chunks().contains(chunk));
        int[] first = known.computeIfAbsent(new Start(earlier, chunk), _ -> firstAfter(List.of(earlier), counts));
        return first[later.lane] <= later.index;
    }

    /** Returns for each rank whether, on the first tile, it must wait for one of some events before it returns. */
    boolean[] ranksHeldBy(List<StepEvent> events) {
        int[] first = firstAfter(events, _ -> true);
        boolean[] held = new boolean[call.ranks];
        for (int lane = 0; lane < first.length; lane++) {
            held[call.lanes.get(lane).getFirst().rank] |= first[lane] != NEVER;
        }
        return held;
    }

    /** Returns for each lane the index of its first event that is one of the starts, or follows one. */
    private int[] firstAfter(List<StepEvent> starts, Predicate<StepEvent> slotsCount) {
        int[] first = new int[call.lanes.size()];
        Arrays.fill(first, NEVER);
        Deque<StepEvent> reached = new ArrayDeque<>(starts);
        while (!reached.isEmpty()) {
            StepEvent event = reached.remove();
            List<StepEvent> lane = call.lanes.get(event.lane);
            int end = Math.min(first[event.lane], lane.size());
            first[event.lane] = Math.min(first[event.lane], event.index);
            for (int index = event.index; index < end; index++) {
                if (slotsCount.test(lane.get(index))) {
                    reached.addAll(lane.get(index).receivers);
                }
            }
        }
        return first;
    }
}
