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
 * The order of events that holds in every interleaving: along each lane, and from each send to its receive. A full link
 * orders nothing, because a transport may have more slots than it promises. The verifying thread owns it.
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
     * Returns whether one event's work on a chunk precedes another's on every tile. Later tiles skip signals and may
     * skip other chunks, so only messages with this chunk count. With windows there is one tile, so all count. In
     * all-to-all the two ends of a chunk number can differ in length, so none counts.
     */
    boolean orders(StepEvent earlier, StepEvent later, int chunk) {
        Predicate<StepEvent> counts = sender -> call.hasWindows
                || (call.collective != Collective.ALL_TO_ALL
                        && sender.step.chunks().contains(chunk));
        int[] first = known.computeIfAbsent(new Start(earlier, chunk), _ -> firstAfter(List.of(earlier), counts));
        return first[later.lane] <= later.index;
    }

    /** Returns for each rank whether it cannot return before one of the events has run on the first tile. */
    boolean[] ranksWaitingFor(List<StepEvent> events) {
        int[] first = firstAfter(events, _ -> true);
        boolean[] waits = new boolean[call.ranks];
        for (int lane = 0; lane < first.length; lane++) {
            waits[call.lanes.get(lane).getFirst().rank] |= first[lane] != NEVER;
        }
        return waits;
    }

    /** Returns for each lane the index of its first event that is one of the starts, or follows one. */
    private int[] firstAfter(List<StepEvent> starts, Predicate<StepEvent> ordersReceivers) {
        int[] first = new int[call.lanes.size()];
        Arrays.fill(first, NEVER);
        Deque<StepEvent> reached = new ArrayDeque<>(starts);
        while (!reached.isEmpty()) {
            StepEvent event = reached.remove();
            List<StepEvent> lane = call.lanes.get(event.lane);
            int end = Math.min(first[event.lane], lane.size());
            first[event.lane] = Math.min(first[event.lane], event.index);
            for (int index = event.index; index < end; index++) {
                if (ordersReceivers.test(lane.get(index))) {
                    reached.addAll(lane.get(index).receivers);
                }
            }
        }
        return first;
    }
}
