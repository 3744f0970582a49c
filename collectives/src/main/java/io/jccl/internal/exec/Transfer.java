package io.jccl.internal.exec;

import io.jccl.internal.control.message.CallRecord.Kind;
import java.util.ArrayList;
import java.util.List;

/** A send or a receive, from its posting to its end. Blocking calls reuse one. {@link Transfers} owns it. */
final class Transfer {
    /** Later transfers that cannot start before this one has ended. */
    final List<Transfer> followers = new ArrayList<>();

    final Call call;
    final TransferBatch batch;

    /** Its place among all that this rank has posted. */
    long order;

    /** Its place in the journal. */
    long entry;

    /** The number of a send's message, once that is announced. */
    long number;

    /** Whether it waits for an earlier transfer. */
    boolean held;

    /** Whether a receive has its message. */
    boolean matched;

    /** Whether a later call waits for it. */
    boolean required;

    boolean ended;

    Transfer(Call call, TransferBatch batch) {
        this.call = call;
        this.batch = batch;
    }

    Header header() {
        return call.header();
    }

    boolean isSend() {
        return header().kind() == Kind.SEND;
    }

    /** Returns {@link Header#ANY_SOURCE} for such a receive until it is matched. */
    int peer() {
        return header().rank();
    }

    Region buffer() {
        return isSend() ? call.input() : call.output();
    }

    /**
     * Returns whether it must wait for an earlier transfer that has not ended. Sends with one peer and tag go one by
     * one, so that they end in order and a receiver holds at most one request for each tag.
     */
    boolean mustFollow(Transfer earlier) {
        return call.conflictsWith(earlier.call)
                || ((isSend() || earlier.held) && header().competesWith(earlier.header()));
    }
}
