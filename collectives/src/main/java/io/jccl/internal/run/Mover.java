package io.jccl.internal.run;

import io.jccl.internal.call.Call;

/** Does the memory work of steps: on the host, on a GPU, or between them. */
public interface Mover {
    /** Reduces the sources' current pieces into each sink's. It may return before that is done. */
    void move(Call call, Operand[] sources, Operand[] sinks, long bytes);

    /** Returns how many steps ahead of the lanes, which share that number, it wants to {@link #prefetch}. */
    default int prefetchSteps() {
        return 0;
    }

    /** Learns of a move that is to come. */
    default void prefetch(Call call, Operand[] sources, Operand[] sinks, long bytes) {}

    /** Sees to it that whoever gets the signal that is about to be sent finds the moves so far done. */
    default void beforeSignal() {
        complete();
    }

    /** Sees to it that further moves follow those that a peer's signal stands for. */
    default void afterSignalFrom(int peer) {}

    /** Returns when all moves are done, or when their end will show. */
    default void complete() {}
}
