package io.jccl.internal.control.message;

import java.util.List;

/** The messages by which ranks agree on their next roster. Ranks in them are those of the roster that is ending. */
public sealed interface Vote extends ControlMessage {
    /** Tells the expected leader that the sender is ready to vote, and which ballot it has promised. */
    record Present(long promised, List<Integer> dead) implements Vote {}

    /** A leader opens a ballot. */
    record Prepare(long ballot, List<Integer> dead) implements Vote {}

    /**
     * The sender takes no part in lower ballots.
     *
     * @param accepted the roster that it last accepted, under {@code acceptedBallot}; empty if none
     * @param newcomers those that it would admit
     */
    record Promise(long ballot, long acceptedBallot, List<PeerInfo> accepted, List<PeerInfo> newcomers)
            implements Vote {}

    /** The leader proposes a roster. */
    record Propose(long ballot, List<PeerInfo> roster) implements Vote {}

    /** The sender has accepted the ballot's roster. */
    record Accepted(long ballot) implements Vote {}
}
