package io.jccl.schedule;

import java.util.List;

/**
 * Reduces the sources, in their order, into each of the sinks. With one source it copies. It runs when every link among
 * its sources has a slot to read and every link among its sinks has one free.
 *
 * <p>A step with no chunks is a <em>signal</em>: it waits for its sources and notifies its sinks, which are all links.
 *
 * @param chunks the chunks that the step works on. Their tiles share one slot, in this order
 */
public record Step(List<Integer> chunks, List<Place> sources, List<Place> sinks) {
    /** Keeps copies of the lists. */
    public Step {
        chunks = List.copyOf(chunks);
        sources = List.copyOf(sources);
        sinks = List.copyOf(sinks);
    }
}
