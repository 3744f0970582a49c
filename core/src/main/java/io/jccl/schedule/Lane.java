package io.jccl.schedule;

import static io.jccl.schedule.Place.Local.INPUT;
import static io.jccl.schedule.Place.Local.OUTPUT;

import io.jccl.schedule.Place.Local;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Appends steps to a lane. In the names of the one-chunk methods, <em>recv</em> takes a slot from a peer,
 * <em>reduce</em> combines it with the input, <em>copy</em> writes the output, and <em>send</em> fills a slot for a
 * peer. All are shorthand for {@link #step}. A lane belongs to the thread that builds the schedule.
 */
public final class Lane {
    private final int channel;
    private final List<Step> patterns = new ArrayList<>();
    private int[] entries = new int[16];
    private int size;
    private @Nullable Relay lastRelay;

    /** The last step, if it passed a chunk on. A step that repeats it on another chunk is stored as only that chunk. */
    private record Relay(int from, int to, boolean reduces) {}

    Lane(int channel) {
        this.channel = channel;
    }

    /** Reduces the sources, in their order, into each sink. It adds no step if there are no chunks or no sinks. */
    public void step(List<Integer> chunks, List<? extends Place> sources, List<? extends Place> sinks) {
        if (!chunks.isEmpty() && !sinks.isEmpty()) {
            add(new Step(chunks, List.copyOf(sources), List.copyOf(sinks)));
        }
    }

    /** Returns the link with a peer on this lane's channel. */
    public Place link(int peer) {
        return new Place.Link(peer, channel);
    }

    /** Returns a list of the links with the given peers, followed by the given places of this rank. */
    public List<Place> links(List<Integer> peers, Local... own) {
        List<Place> places = new ArrayList<>(peers.size() + own.length);
        for (int peer : peers) {
            places.add(link(peer));
        }
        places.addAll(List.of(own));
        return places;
    }

    /** Copies a chunk of the input to the output. */
    public void copy(int chunk) {
        copy(List.of(chunk), INPUT, OUTPUT);
    }

    /** Copies chunks within this rank. It adds no step if the source is the sink. */
    public void copy(List<Integer> chunks, Local source, Local sink) {
        if (source != sink) {
            step(chunks, List.of(source), List.of(sink));
        }
    }

    /** Sends a chunk of the input. */
    public void send(int chunk, int to) {
        send(List.of(chunk), INPUT, to);
    }

    /** Sends chunks in one slot. */
    public void send(List<Integer> chunks, Local source, int to) {
        step(chunks, List.of(source), List.of(link(to)));
    }

    /** Receives a chunk into the output. */
    public void recv(int from, int chunk) {
        recv(from, List.of(chunk), OUTPUT);
    }

    /** Receives chunks from one slot. */
    public void recv(int from, List<Integer> chunks, Local sink) {
        step(chunks, List.of(link(from)), List.of(sink));
    }

    /** Copies a chunk of the input to the output, and sends it. */
    public void copySend(int chunk, int to) {
        step(List.of(chunk), List.of(INPUT), List.of(link(to), OUTPUT));
    }

    /** Receives a chunk into the output, and passes it on. */
    public void recvCopySend(int from, int chunk, int to) {
        relay(from, chunk, to, false);
    }

    /** Receives a chunk, combines it with the input, and passes the result on. */
    public void recvReduceSend(int from, int chunk, int to) {
        relay(from, chunk, to, true);
    }

    /** Receives a chunk, and combines it with the input into the output. */
    public void recvReduceCopy(int from, int chunk) {
        step(List.of(chunk), List.of(link(from), INPUT), List.of(OUTPUT));
    }

    /** Receives a chunk, combines it with the input into the output, and passes the result on. */
    public void recvReduceCopySend(int from, int chunk, int to) {
        step(List.of(chunk), List.of(link(from), INPUT), List.of(link(to), OUTPUT));
    }

    /** Signals to the given peers that this lane has reached this point. */
    public void signal(List<Integer> peers) {
        awaitSignal(List.of(), peers);
    }

    /** Waits for a signal from each of the given peers. */
    public void await(List<Integer> peers) {
        awaitSignal(peers, List.of());
    }

    /** Waits for a signal from each of {@code from}, and then signals {@code to}. It adds no step if both are empty. */
    public void awaitSignal(List<Integer> from, List<Integer> to) {
        if (!from.isEmpty() || !to.isEmpty()) {
            add(new Step(List.of(), links(from), links(to)));
        }
    }

    List<Step> steps() {
        return new Steps(patterns, entries, size);
    }

    private void relay(int from, int chunk, int to, boolean reduces) {
        Relay last = lastRelay;
        if (last != null && last.from == from && last.to == to && last.reduces == reduces && chunk >= 0) {
            append(chunk);
            return;
        }
        step(
                List.of(chunk),
                reduces ? List.of(link(from), INPUT) : List.of(link(from)),
                reduces ? List.of(link(to)) : List.of(link(to), OUTPUT));
        lastRelay = new Relay(from, to, reduces);
    }

    private void add(Step step) {
        patterns.add(step);
        append(Steps.SAME_AS_PATTERN);
        lastRelay = null;
    }

    private void append(int chunk) {
        if (2 * size == entries.length) {
            entries = Arrays.copyOf(entries, 2 * entries.length);
        }
        entries[2 * size] = patterns.size() - 1;
        entries[2 * size + 1] = chunk;
        size++;
    }
}
