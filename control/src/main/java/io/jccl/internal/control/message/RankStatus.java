package io.jccl.internal.control.message;

import java.util.List;

/**
 * What a rank is doing.
 *
 * @param calls its latest, oldest first
 * @param waitingIn what it has waited in for a while, which need not be its latest call; or empty
 * @param awaited the peers that have kept it waiting for a while
 */
public record RankStatus(int rank, State state, List<CallRecord> calls, String waitingIn, List<Integer> awaited)
        implements ControlMessage {
    /** Where the rank is. */
    public enum State {
        IN_CALL,
        BETWEEN_CALLS,
        /** It has closed its communicator: this is its goodbye. */
        LEFT
    }

    /** Returns the report of a rank that has made no call. */
    public static RankStatus idle(int rank) {
        return new RankStatus(rank, State.BETWEEN_CALLS, List.of(), "", List.of());
    }

    /** Returns whether a call or a group is running. */
    public boolean isBusy() {
        return state == State.IN_CALL;
    }

    /** Returns this report as the rank's last. */
    public RankStatus asFinal() {
        return new RankStatus(rank, State.LEFT, calls, "", List.of());
    }
}
