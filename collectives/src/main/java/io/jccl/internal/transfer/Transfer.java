package io.jccl.internal.transfer;

import io.jccl.internal.call.Call;
import io.jccl.internal.call.CallDescriptor;
import io.jccl.internal.call.Region;
import io.jccl.internal.control.message.CallRecord.Kind;
import io.jccl.internal.progress.Blockers;
import io.jccl.internal.progress.Pollable;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A send or a receive, from its posting to its end. Blocking calls reuse one. {@link Transfers} owns it. */
public final class Transfer implements Pollable {
    /** Later transfers that cannot start before this one has ended. */
    final List<Transfer> followers = new ArrayList<>();

    public final Call call;
    final TransferBatch batch;

    /** Its place among all that this rank has posted. */
    long order;

    /** Its index in the call history. */
    long entry;

    /** The number of a send's message, once that is announced. */
    long number;

    /** Whether it waits for an earlier transfer. */
    boolean held;

    /** Whether a receive has its message. */
    boolean matched;

    /** Whether a later call waits for it. */
    public boolean required;

    private boolean ended;

    // Each new transfer is compared with all posted ones, so the fields for that are cached here.
    private boolean send;
    private int peer;
    private int tag;
    private long start;
    private long end;

    /** It is null if the buffer does not reveal its array. */
    private @Nullable Object addressSpace;

    Transfer(Call call, TransferBatch batch) {
        this.call = call;
        this.batch = batch;
    }

    /** Starts on the arguments that its call now has. */
    void begin(boolean reused) {
        matched = false;
        ended = false;
        send = descriptor().kind() == Kind.SEND;
        peer = descriptor().rank();
        tag = descriptor().tag();
        Region buffer = buffer();
        start = buffer.address();
        end = start + buffer.bytes();
        // Asking a segment for its array allocates, which a blocking call must not.
        addressSpace = reused || buffer.isReadOnlyOnHeap() ? null : buffer.addressSpace();
    }

    /** Ends the transfer, and drops the references to the program's memory. */
    void finish() {
        ended = true;
        addressSpace = null;
        call.clear();
    }

    @Override
    public boolean advance(@Nullable Blockers blockers) {
        return batch.advance(blockers);
    }

    @Override
    public boolean isDone() {
        return ended;
    }

    CallDescriptor descriptor() {
        return call.descriptor();
    }

    public boolean isSend() {
        return send;
    }

    /** Returns the peer, which is {@link CallDescriptor#ANY_SOURCE} until a receive from any rank is matched. */
    int peer() {
        return peer;
    }

    void setSource(int source) {
        peer = source;
        descriptor().setSource(source);
    }

    int tag() {
        return tag;
    }

    public Region buffer() {
        return send ? call.input() : call.output();
    }

    /**
     * Returns whether it must wait for an earlier transfer that has not ended. Sends with one peer and tag go one by
     * one, so that they end in order and a receiver holds at most one request for each tag.
     */
    boolean mustFollow(Transfer earlier) {
        return ((send || earlier.held) && tag == earlier.tag && descriptor().competesWith(earlier.descriptor()))
                || (mayConflictWith(earlier) && call.conflictsWith(earlier.call));
    }

    @SuppressWarnings("ReferenceEquality") // Arrays have no other equality.
    private boolean mayConflictWith(Transfer other) {
        return !(send && other.send)
                && start < other.end
                && other.start < end
                && (addressSpace == other.addressSpace || addressSpace == null || other.addressSpace == null);
    }
}
