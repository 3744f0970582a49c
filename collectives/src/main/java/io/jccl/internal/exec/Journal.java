package io.jccl.internal.exec;

import io.jccl.internal.control.message.CallRecord;
import io.jccl.internal.control.message.Report;
import io.jccl.internal.control.message.Report.State;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** Numbers a rank's calls and remembers the latest. The thread that runs calls writes it; any may ask for a report. */
public final class Journal {
    private static final int CAPACITY = 32;
    private static final List<State> STATES = List.of(State.values());

    private final int rank;
    private final Header[] entries = new Header[CAPACITY];
    private final AtomicLong written = new AtomicLong();
    /** An ordinal, since the collector makes storing a reference dear. */
    private final AtomicInteger state = new AtomicInteger(State.BETWEEN_CALLS.ordinal());

    private final long[] sends;
    private final long[] receives;
    private long collectives;
    private volatile List<Integer> awaited = List.of();

    public Journal(int rank, int size) {
        this.rank = rank;
        sends = new long[size];
        receives = new long[size];
        Arrays.setAll(entries, _ -> new Header());
    }

    /** Counts as if so many collectives had been made. Tests reach large numbers by it. */
    void skip(long calls) {
        collectives += calls;
    }

    /** Gives a call its number, and returns its signature. */
    long record(Header header) {
        header.setSequence(
                switch (header.kind()) {
                    case COLLECTIVE, REJECTED -> ++collectives;
                    case SEND -> ++sends[header.rank()];
                    case RECEIVE -> ++receives[header.rank()];
                });
        long index = written.getPlain();
        entries[(int) (index % CAPACITY)].copyFrom(header);
        // Releases the entry to report(). The fence keeps the next overwrite behind the count that warns of it.
        written.setRelease(index + 1);
        VarHandle.storeStoreFence();
        return header.signature();
    }

    void setState(State value) {
        state.setRelease(value.ordinal());
    }

    State state() {
        return STATES.get(state.getAcquire());
    }

    void setAwaited(List<Integer> peers) {
        awaited = peers;
    }

    public Report report() {
        long end = written.getAcquire();
        long start = Math.max(0, end - CAPACITY);
        List<Header> copies = new ArrayList<>();
        for (long index = start; index < end; index++) {
            Header copy = new Header();
            copy.copyFrom(entries[(int) (index % CAPACITY)]);
            copies.add(copy);
        }
        VarHandle.acquireFence();
        long overwritten = Math.max(0, written.get() + 1 - CAPACITY - start);
        List<CallRecord> calls =
                copies.stream().skip(overwritten).map(Header::toRecord).toList();
        return new Report(rank, state(), calls, "", awaited);
    }
}
