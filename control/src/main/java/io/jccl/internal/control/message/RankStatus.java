package io.jccl.internal.control.message;

import java.util.List;

/**
 * What a rank is doing.
 *
 * @param calls its latest calls, oldest first
 * @param waitingIn the call in which it has waited for a while, which need not be its latest; or empty
 * @param awaited the peers that have kept it waiting for a while
 */
public record RankStatus(int rank, State state, List<CallRecord> calls, String waitingIn, List<Integer> awaited)
        implements ControlMessage {
    /** Where the rank is. */
    public enum State {
        IN_CALL,
        BETWEEN_CALLS,
        /** It has closed its communicator, and this is its final status. */
        LEFT
    }

    /** Returns the status of a rank that has made no call. */
    public static RankStatus idle(int rank) {
        return new RankStatus(rank, State.BETWEEN_CALLS, List.of(), "", List.of());
    }

    /** Returns whether a call or a group is running. */
    public boolean isBusy() {
        return state == State.IN_CALL;
    }

    /** Returns this status as that of a rank that has left. */
    public RankStatus asFinal() {
        return new RankStatus(rank, State.LEFT, calls, "", List.of());
    }
}
