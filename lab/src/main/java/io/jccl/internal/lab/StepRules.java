package io.jccl.internal.lab;

import io.jccl.internal.model.StepFormat;
import io.jccl.schedule.Collective;
import io.jccl.schedule.Place;
import io.jccl.schedule.Place.Local;
import java.util.HashSet;
import java.util.List;

/** Checks the rules that apply to each step on its own. */
record StepRules(CallGraph call, StepEvent event, List<Place> sources, List<Place> sinks) {
    static void check(CallGraph call) {
        for (StepEvent event : call.events) {
            new StepRules(call, event, event.step.sources(), event.step.sinks()).check();
        }
    }

    private void check() {
        for (int chunk : event.chunks) {
            require(chunk >= 0 && chunk < call.chunks, "Chunks are numbered from 0 to below blocks times slices");
        }
        require(
                isDistinct(event.step.chunks()) && isDistinct(sources) && isDistinct(sinks),
                "A step names each chunk, source and sink once");
        for (Place place : event.places) {
            checkPlace(place);
        }
        if (event.isSignal()) {
            return;
        }
        require(!sources.isEmpty() && !sinks.isEmpty(), "A step with chunks needs a source and a sink");
        require(sources.size() == 1 || call.collective.reduces(), "Only a reduction has steps with several sources");
        sources.forEach(source -> checkAccess(source, false));
        sinks.forEach(sink -> checkAccess(sink, true));
        if (call.collective == Collective.GATHER
                || call.collective == Collective.SCATTER
                || call.collective == Collective.ALL_TO_ALL) {
            checkLengthIsKnown();
        }
    }

    private void checkPlace(Place place) {
        require(!event.isSignal() || place instanceof Place.Link, "A signal has only links");
        switch (place) {
            case Place.Link link -> {
                checkPeer(link.peer());
                require(link.channel() >= 0 && link.channel() < Place.Link.CHANNELS, "A link's channel is 0 or 1");
                require(
                        event.isSignal() || !call.hasWindows || call.endsLanesWithSignals,
                        "Where there are windows, links carry only signals, or else all signals end their lanes");
            }
            case Place.Window window -> {
                checkPeer(window.peer());
                require(window.buffer() != Local.SCRATCH, "A window is an input or an output");
            }
            case Local local ->
                require(local != Local.SCRATCH || !call.hasWindows, "Where there are windows, there is no scratch");
        }
    }

    private void checkPeer(int peer) {
        require(peer >= 0 && peer < call.ranks && peer != event.rank, "A peer is another rank of the job");
    }

    private void checkAccess(Place place, boolean writes) {
        if (place instanceof Place.Link || place == Local.SCRATCH) {
            return;
        }
        Local buffer = StepEvent.buffer(place);
        if (writes && buffer == Local.INPUT) {
            throw new Counterexample(Flaw.FORBIDDEN_ACCESS, "An input is written by " + event + ".");
        }
        for (int chunk : event.chunks) {
            if (!call.holds(event.owner(place), buffer, chunk)) {
                throw new Counterexample(
                        Flaw.FORBIDDEN_ACCESS,
                        "The %s of rank %d does not hold chunk %d, which %s %s there."
                                .formatted(
                                        StepFormat.of(buffer),
                                        event.owner(place),
                                        chunk,
                                        event,
                                        writes ? "writes" : "reads"));
            }
        }
    }

    /** In gather, scatter and all-to-all, a rank knows the lengths of only the blocks in its own buffers. */
    private void checkLengthIsKnown() {
        require(call.slices == 1 && event.chunks.length == 1, "This collective has one slice, and one chunk a step");
        int chunk = event.chunks[0];
        Place source = sources.getFirst();
        Place sink = sinks.getFirst();
        require(
                sinks.size() == 1 && (source == Local.INPUT || sink == Local.OUTPUT),
                "This collective forwards nothing: a step reads its rank's input or writes its output");
        require(source != Local.SCRATCH && sink != Local.SCRATCH, "This collective has no scratch");
        if (call.collective == Collective.ALL_TO_ALL) {
            Place far = source == Local.INPUT ? sink : source;
            int peer = far instanceof Place.Link link ? link.peer() : event.owner(far);
            require(chunk == peer, "In all-to-all a step's chunk is its peer's number");
        }
    }

    private static boolean isDistinct(List<?> list) {
        return list.size() < 2 || new HashSet<>(list).size() == list.size();
    }

    private void require(boolean holds, String rule) {
        if (!holds) {
            throw new Counterexample(Flaw.MALFORMED, "%s, but there is %s.".formatted(rule, event));
        }
    }
}
