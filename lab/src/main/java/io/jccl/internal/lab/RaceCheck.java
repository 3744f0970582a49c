package io.jccl.internal.lab;

import io.jccl.internal.model.StepFormat;
import io.jccl.schedule.Place;
import io.jccl.schedule.Place.Local;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Checks that each access to a cell follows its last write, and that each write follows the reads since then. */
record RaceCheck(Cells cells, HappensBefore happensBefore, Map<Integer, History> histories) {

    static final class History {
        @Nullable
        StepEvent write;

        final List<StepEvent> reads = new ArrayList<>();
    }

    static void check(CallGraph call, List<StepEvent> order, Cells cells, HappensBefore happensBefore) {
        int[] lanesOfRank = new int[call.ranks];
        call.lanes.forEach(lane -> lanesOfRank[lane.getFirst().rank]++);
        RaceCheck races = new RaceCheck(cells, happensBefore, new HashMap<>());
        for (StepEvent event : order) {
            // Without windows, a rank's only lane has its memory to itself.
            if (call.hasWindows || lanesOfRank[event.rank] > 1) {
                event.step.sources().forEach(source -> races.access(event, source, false));
                event.step.sinks().forEach(sink -> races.access(event, sink, true));
            }
        }
    }

    private void access(StepEvent event, Place place, boolean writes) {
        if (place instanceof Place.Link || place == Local.SCRATCH) {
            return;
        }
        for (int chunk : event.chunks) {
            History history = histories.computeIfAbsent(cells.cell(event, place, chunk), _ -> new History());
            if (history.write != null) {
                requireOrder(history.write, event, place, chunk);
            }
            if (writes) {
                history.reads.forEach(read -> requireOrder(read, event, place, chunk));
                history.reads.clear();
                history.write = event;
            } else {
                history.reads.add(event);
            }
        }
    }

    private void requireOrder(StepEvent earlier, StepEvent later, Place place, int chunk) {
        if (earlier.lane != later.lane && !happensBefore.orders(earlier, later, chunk)) {
            throw cells.flaw(
                    Flaw.RACE,
                    "Two steps race for chunk %d of rank %d's %s: %s and %s."
                            .formatted(
                                    chunk, later.owner(place), StepFormat.of(StepEvent.buffer(place)), earlier, later));
        }
    }
}
