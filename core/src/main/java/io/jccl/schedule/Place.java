package io.jccl.schedule;

/** Where a step reads or writes its chunks. */
public sealed interface Place {
    /** This rank's own memory. */
    enum Local implements Place {
        /** The input is never written, but in an in-place call a write to the output changes the same chunk here. */
        INPUT,
        OUTPUT,
        /** Memory for one tile of any chunk. Each lane has its own, which is undefined at the start of each tile. */
        SCRATCH
    }

    /**
     * The next slot from a peer (as a source) or to it (as a sink). Each direction of a link is a queue of {@link
     * #SLOTS} slots, and only one lane may use each end. A slot's sender and receiver must name the same chunks.
     *
     * @param channel is below {@link #CHANNELS}, and separates lanes that talk to the same peer
     */
    record Link(int peer, int channel) implements Place {
        /** The number of slots that a sender can fill, on any transport, before the receiver takes one. */
        public static final int SLOTS = 4;

        /** The number of links between two ranks that schedules may use. */
        public static final int CHANNELS = 2;
    }

    /**
     * A peer's input or output, reached without a copy. Every rank has entered the call before a schedule with windows
     * starts. Signals must order all other accesses, and keep the peer in the call until the last one is over. In an
     * all-to-all, a step's chunk is the peer's number, and stands for the block that the peer has for this rank.
     *
     * @param inputs how many ranks' inputs the output holds, where a step reads an unfinished reduction from it
     */
    record Window(int peer, Local buffer, int inputs) implements Place {
        /** The value of {@code inputs} for every window from which no unfinished reduction is read. */
        public static final int WHOLE = 0;

        /** Makes a window on an input, or on an output that is written or holds a finished result. */
        public Window(int peer, Local buffer) {
            this(peer, buffer, WHOLE);
        }
    }
}
