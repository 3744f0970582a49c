package io.jccl.internal.call;

import io.jccl.internal.control.message.CallRecord;
import io.jccl.internal.control.message.RankStatus;
import io.jccl.internal.control.message.RankStatus.State;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** Numbers a rank's calls and keeps the latest. The thread that runs calls writes it, and any thread may read it. */
public final class CallHistory {
    private static final int CAPACITY = 32;
    private static final List<State> STATES = List.of(State.values());

    private record Waiting(String call, List<Integer> peers) {}

    private final int rank;
    private final CallDescriptor[] entries = new CallDescriptor[CAPACITY];
    private final AtomicLong written = new AtomicLong();
    /** It holds an ordinal, because storing a reference costs a write barrier. */
    private final AtomicInteger state = new AtomicInteger(State.BETWEEN_CALLS.ordinal());

    private long collectives;
    private volatile Waiting waiting = new Waiting("", List.of());

    public CallHistory(int rank) {
        this.rank = rank;
        Arrays.setAll(entries, _ -> new CallDescriptor());
    }

    /** Advances the sequence number, so that tests can reach large ones. */
    void skip(long calls) {
        collectives += calls;
    }

    /** Gives a collective the next sequence number unless it has one, and returns its signature. */
    public long record(CallDescriptor descriptor) {
        if (!descriptor.isNumbered()) {
            descriptor.setSequence(++collectives);
            append(descriptor);
        }
        return descriptor.signature();
    }

    /** Records a transfer whose message number is not known yet, and returns the index of its entry. */
    public long recordTransfer(CallDescriptor descriptor) {
        descriptor.setSequence(CallRecord.UNNUMBERED);
        return append(descriptor);
    }

    /** Gives a transfer's entry its message. The peer is stored first, as reports ignore entries without a number. */
    public void number(long entry, int peer, long message) {
        if (written.getPlain() - entry <= CAPACITY) {
            CallDescriptor descriptor = entries[(int) (entry % CAPACITY)];
            descriptor.setSource(peer);
            VarHandle.storeStoreFence();
            descriptor.setSequence(message);
        }
    }

    /** Describes the latest collective for an error message. */
    public String describeLatestCollective() {
        return report().calls().reversed().stream()
                .filter(CallRecord::isCollective)
                .findFirst()
                .map(CallRecord::describe)
                .orElse("call " + collectives);
    }

    private long append(CallDescriptor descriptor) {
        long index = written.getPlain();
        entries[(int) (index % CAPACITY)].copyFrom(descriptor);
        // This releases the entry to report(). The fence keeps the next overwrite behind the count that reveals it.
        written.setRelease(index + 1);
        VarHandle.storeStoreFence();
        return index;
    }

    public void setState(State value) {
        state.setRelease(value.ordinal());
    }

    public State state() {
        return STATES.get(state.getAcquire());
    }

    /** Records the call in which the rank is stalled. An empty text means that it no longer is. */
    public void setWait(String call, List<Integer> peers) {
        waiting = new Waiting(call, peers);
    }

    public RankStatus report() {
        long end = written.getAcquire();
        long start = Math.max(0, end - CAPACITY);
        List<CallDescriptor> copies = new ArrayList<>();
        for (long index = start; index < end; index++) {
            CallDescriptor copy = new CallDescriptor();
            copy.copyFrom(entries[(int) (index % CAPACITY)]);
            copies.add(copy);
        }
        VarHandle.acquireFence();
        long overwritten = Math.max(0, written.get() + 1 - CAPACITY - start);
        List<CallRecord> calls =
                copies.stream().skip(overwritten).map(CallDescriptor::toRecord).toList();
        Waiting now = waiting;
        return new RankStatus(rank, now.call().isEmpty() ? state() : State.IN_CALL, calls, now.call(), now.peers());
    }
}
