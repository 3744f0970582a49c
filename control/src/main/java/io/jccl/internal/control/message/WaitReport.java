package io.jccl.internal.control.message;

import java.util.List;

/**
 * Says that a rank's program is blocked, and that only other ranks can let it go on. The rank repeats it for as long as
 * that holds.
 *
 * @param number changes whenever the rank has made progress
 * @param call what the program waits for, such as {@code receive(8 x FLOAT32, from rank 1)}
 * @param inTransfer whether that includes a send or a receive
 * @param awaited every peer that could bring progress
 * @param links all that the rank has used
 */
public record WaitReport(long number, String call, boolean inTransfer, List<Integer> awaited, List<LinkState> links)
        implements ControlMessage {
    /**
     * One end of a link. Comparing both ends shows whether a slot is still on its way.
     *
     * @param reading whether the rank would take the next slot if it came
     */
    public record LinkState(int peer, int channel, long sentSlots, long receivedSlots, boolean reading) {}
}
