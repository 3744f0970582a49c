package io.jccl.internal.run;

import io.jccl.internal.call.Region;
import io.jccl.internal.transport.ZeroCopyLink;
import java.util.List;

/** Posts zero-copy receives on one link ahead of a lane, so that the peer can write straight into the output. */
final class ReceivePoster {
    private final ZeroCopyLink link;
    private final LoweredStep[] steps;
    private final long tileBytes;
    /** The length of the longest chunk that can be received without a copy in the running call. */
    private long end;

    private long tileStart;
    private int next;
    private long slot;

    /** Takes all steps of the lane that read from the link, in order. */
    ReceivePoster(ZeroCopyLink link, List<LoweredStep> steps, long tileBytes) {
        this.link = link;
        this.steps = steps.toArray(LoweredStep[]::new);
        this.tileBytes = tileBytes;
    }

    /** Starts on a new call, which the steps must already have measured. */
    void start() {
        end = 0;
        for (LoweredStep step : steps) {
            if (step.receiveAddress() != Region.NO_ADDRESS) {
                end = Math.max(end, step.bytes(0, Long.MAX_VALUE));
            }
        }
        tileStart = 0;
        next = 0;
        slot = link.nextSlot();
    }

    void advance() {
        while (tileStart < end) {
            LoweredStep step = steps[next];
            int bytes = (int) step.bytes(tileStart, tileBytes);
            boolean zeroCopy = step.receiveAddress() != Region.NO_ADDRESS && bytes >= ZeroCopyLink.MIN_BYTES;
            if (zeroCopy && !link.postReceive(slot, step.receiveAddress() + tileStart, step.slotSignature(), bytes)) {
                return;
            }
            slot += LoweredStep.isSkipped(bytes, tileStart) ? 0 : 1;
            if (++next == steps.length) {
                next = 0;
                tileStart += tileBytes;
            }
        }
    }
}
