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
                Message.Watch,
                Message.Goodbye,
                Message.Envelope {
    /** A rank's request to the rendezvous, or a newcomer's to a running job, which then picks its rank. */
    record Join(int rank, int size, Card card) implements Message {}

    /** A roster that has been settled: everyone's card, in rank order. */
    record Welcome(List<Card> cards) implements Message {}

    /** Asks for a rank's {@link Report}. To the rendezvous, it says that this rank will wait no longer. */
    record Ask(int rank) implements Message {}

    /** A start-up all-gather: one rank's part on the way to rank 0, and all parts on the way back. */
    record Gather(int round, List<byte[]> parts) implements Message {}

    /** Opens a watch, or confirms one, with the sender's card and the number of its roster. */
    record Watch(long epoch, Card card) implements Message {}

    /** The sender leaves the job. A report of its leaving may also come from another rank, but this may not. */
    record Goodbye(Report last) implements Message {}

    /** A message between ranks, with the number of the sender's roster, which gives its ranks their meaning. */
    record Envelope(long epoch, Message body) implements Message {}
}
