package io.jccl.internal.lab;

import io.jccl.schedule.Collective;
import io.jccl.schedule.Place;
import java.util.List;

/** Checks that no rank returns too soon. A rank returns when all its lanes have finished. */
final class ReturnCheck {
    private ReturnCheck() {}

    static void check(CallGraph call, HappensBefore happensBefore) {
        if (call.hasWindows) {
            call.events.forEach(event -> checkWindows(event, happensBefore));
        }
        for (int rank = 0; rank < call.ranks && call.collective == Collective.BARRIER; rank++) {
            checkBarrier(call, rank, happensBefore);
        }
    }

    private static void checkWindows(StepEvent event, HappensBefore happensBefore) {
        if (event.isSignal()) {
            return;
        }
        boolean[] waits = happensBefore.ranksWaitingFor(List.of(event));
        for (Place place : event.places) {
            if (place instanceof Place.Window window && !waits[window.peer()]) {
                throw new Counterexample(
                        Flaw.EARLY_RETURN,
                        "Rank %d can return before %s has used its window. It must await a signal sent after that step."
                                .formatted(window.peer(), event));
            }
        }
    }

    private static void checkBarrier(CallGraph call, int entering, HappensBefore happensBefore) {
        boolean[] waits = happensBefore.ranksWaitingFor(call.lanes.stream()
                .map(List::getFirst)
                .filter(event -> event.rank == entering)
                .toList());
        for (int rank = 0; rank < call.ranks; rank++) {
            if (rank != entering && !waits[rank]) {
                throw new Counterexample(
                        Flaw.EARLY_RETURN,
                        "Rank %d can leave the barrier before rank %d has entered it.".formatted(rank, entering));
            }
        }
    }
}
