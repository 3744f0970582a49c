package io.jccl.internal.run;

import io.jccl.internal.call.Call;
import io.jccl.internal.call.Region;
import io.jccl.internal.transport.ZeroCopyLink;
import io.jccl.schedule.Place.Local;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The copies that a step of one chunk can leave to adapters. It <em>lends</em> a buffer to its direct links in place of
 * filling their slots, and lets a slot that it would only copy <em>land</em> in the output.
 */
final class ZeroCopyStep {
    private final Hazards.Around hazards;
    private final Operand[] sources;
    private final @Nullable Operand copiedBuffer;
    private final @Nullable ZeroCopyLink copiedLink;
    private final @Nullable Operand output;
    private final Operand[] onlyOutput;
    private final LinkOperand[] borrowers;
    /** The sinks that the CPU must still write: by whether the slot has landed, then by whether a buffer is lent. */
    private final Operand[][][] sinksLeft;

    // Where the running call has the chunk, for each use that it allows.
    private long lendableSource = Region.NO_ADDRESS;
    private long lendableOutput = Region.NO_ADDRESS;
    private long landing = Region.NO_ADDRESS;

    ZeroCopyStep(List<Operand> sources, List<Operand> sinks, Hazards.Around hazards) {
        this.hazards = hazards;
        this.sources = sources.toArray(Operand[]::new);
        Operand copied = sources.size() == 1 ? sources.getFirst() : null;
        copiedBuffer = copied != null && (copied.is(Local.INPUT) || copied.is(Local.OUTPUT)) ? copied : null;
        copiedLink = copied instanceof LinkOperand link ? link.direct() : null;
        onlyOutput = only(sinks, sink -> sink.is(Local.OUTPUT));
        output = onlyOutput.length == 0 ? null : onlyOutput[0];
        borrowers = sinks.stream().filter(ZeroCopyStep::isDirectLink).toArray(LinkOperand[]::new);
        List<Operand> others =
                sinks.stream().filter(sink -> !sink.is(Local.OUTPUT)).toList();
        sinksLeft = new Operand[][][] {
            {only(sinks, _ -> true), only(sinks, sink -> !isDirectLink(sink))},
            {only(others, _ -> true), only(others, sink -> !isDirectLink(sink))}
        };
    }

    static boolean isDirectLink(Operand operand) {
        return operand instanceof LinkOperand link && link.direct() != null;
    }

    /** Decides for a call. The step's operands must point at the start of its chunk. */
    void arm(Call call, long chunkBytes) {
        lendableSource = Region.NO_ADDRESS;
        lendableOutput = Region.NO_ADDRESS;
        landing = Region.NO_ADDRESS;
        if (chunkBytes < ZeroCopyLink.MIN_BYTES) {
            return;
        }
        if (copiedBuffer != null) {
            boolean neverWritten = copiedBuffer.is(Local.INPUT) && !call.isInPlace();
            lendableSource = lendable(copiedBuffer, chunkBytes, neverWritten || !hazards.outputWrittenAfter());
        }
        if (output != null) {
            lendableOutput = lendable(output, chunkBytes, !hazards.outputWrittenAfter());
            boolean untouched = !hazards.outputUsedBefore() && !(call.isInPlace() && hazards.inputReadBefore());
            if (untouched && copiedLink != null && copiedLink.canReceiveInto(output.address(), chunkBytes)) {
                landing = output.address();
            }
        }
    }

    /** Returns where the chunk may land in the running call, or {@link Region#NO_ADDRESS}. */
    long landing() {
        return landing;
    }

    /** Returns whether adapters read the step's source themselves in the running call. */
    boolean lendsSource() {
        return lendableSource != Region.NO_ADDRESS;
    }

    /** Does what is left of a piece's move, and tells the direct links what to send. */
    void move(Call call, Mover mover, long tileStart, long bytes) {
        boolean landed = copiedLink != null && copiedLink.isPlaced();
        long lent = lendableSource;
        // A result that the host has at hand is not fetched back from a GPU.
        if (lent == Region.NO_ADDRESS && (landed || !call.output().isOnDevice())) {
            lent = lendableOutput;
        }
        Operand[] sinks = sinksLeft[landed ? 1 : 0][lent == Region.NO_ADDRESS ? 0 : 1];
        if (sinks.length > 0) {
            mover.move(call, landed ? onlyOutput : sources, sinks, bytes);
        }
        if (lendsSource() && copiedBuffer != null && copiedBuffer.is(Local.OUTPUT)) {
            // What an earlier step wrote there may still be on its way to a GPU.
            mover.settle();
        }
        if (lent != Region.NO_ADDRESS) {
            for (LinkOperand borrower : borrowers) {
                borrower.lend(lent + tileStart);
            }
        }
    }

    private long lendable(Operand buffer, long chunkBytes, boolean stays) {
        boolean allCan = stays && borrowers.length > 0;
        for (int i = 0; allCan && i < borrowers.length; i++) {
            ZeroCopyLink link = borrowers[i].direct();
            allCan = link != null && link.canSendFrom(buffer.address(), chunkBytes);
        }
        return allCan ? buffer.address() : Region.NO_ADDRESS;
    }

    private static Operand[] only(List<Operand> operands, Predicate<Operand> test) {
        return operands.stream().filter(test).toArray(Operand[]::new);
    }
}
