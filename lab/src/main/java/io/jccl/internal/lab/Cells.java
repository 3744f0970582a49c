package io.jccl.internal.lab;

import io.jccl.schedule.Collective;
import io.jccl.schedule.Place;
import io.jccl.schedule.Place.Local;
import java.util.List;

/**
 * Numbers the memory cells: one for each chunk of each rank's input and output. In an in-place call, the two buffers
 * share their cells. Checking all ranks in place and all out of place also covers calls that mix the two.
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
        boolean transposed = call.collective == Collective.ALL_TO_ALL && place instanceof Place.Window;
        return cell(event.owner(place), StepEvent.buffer(place), transposed ? event.rank : chunk);
    }

    /** Returns a counterexample, with a remark if it was found in the in-place call. */
    Counterexample flaw(Flaw flaw, String text) {
        return new Counterexample(flaw, inPlace ? text + " This happens in place." : text);
    }
}
