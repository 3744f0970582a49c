package io.jccl.internal.lab;

import io.jccl.schedule.Collective;
import io.jccl.schedule.Place;
import io.jccl.schedule.Place.Local;
import java.util.List;

/**
 * Numbers the <em>cells</em>: one for each chunk of each rank's input and output. In place, a chunk that both buffers
 * hold has one cell. A call in which only some ranks are in place does nothing that one of the two placements does not.
 */
record Cells(CallGraph call, boolean inPlace) {
    static List<Cells> placements(CallGraph call) {
        Cells outOfPlace = new Cells(call, false);
        return call.collective == Collective.ALL_TO_ALL
                ? List.of(outOfPlace)
                : List.of(outOfPlace, new Cells(call, true));
    }

    int count() {
        return 2 * call.ranks * call.chunks;
    }

    int cell(int rank, Local buffer, int chunk) {
        return 2 * (rank * call.chunks + chunk) + (buffer == Local.OUTPUT && !inPlace ? 1 : 0);
    }

    /** Returns the cell that an event reaches through an input, an output or a window. */
    int cell(StepEvent event, Place place, int chunk) {
        return cell(event.owner(place), StepEvent.buffer(place), chunk);
    }

    /** Returns a counterexample that says if it needs an in-place call. */
    Counterexample flaw(Flaw flaw, String text) {
        return new Counterexample(flaw, inPlace ? text + " This happens in place." : text);
    }
}
