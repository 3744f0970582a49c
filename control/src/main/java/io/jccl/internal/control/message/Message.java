package io.jccl.internal.control.message;

import java.util.List;

/** Anything that travels on a control connection. */
public sealed interface Message
        permits Failure,
                Report,
                Wait,
                Vote,
                Message.Join,
                Message.Welcome,
                Message.Ask,
                Message.Gather,
                Message.Envelope {
    /** A rank's request to the rendezvous, or a newcomer's to a running job, which then picks its rank. */
    record Join(int rank, int size, Card card) implements Message {}

    /** A roster that has been settled: everyone's card, in rank order. */
    record Welcome(List<Card> cards) implements Message {}

    /** Asks for a rank's {@link Report}. To the rendezvous, it says that this rank will wait no longer. */
    record Ask(int rank) implements Message {}

    /** A start-up all-gather: one rank's part on the way to rank 0, and all parts on the way back. */
    record Gather(List<byte[]> parts) implements Message {}

    /** A message between ranks, with the number of the sender's roster, which gives its ranks their meaning. */
    record Envelope(long epoch, Message body) implements Message {}
}
