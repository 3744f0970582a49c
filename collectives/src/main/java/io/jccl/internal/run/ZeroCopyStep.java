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
    private final LinkOperand[] zeroCopySinks;
    /** The sinks that the CPU must still write: by whether the slot has landed, then by whether a buffer is lent. */
    private final Operand[][][] sinksLeft;

    // Where the running call has the chunk, for each use that it allows.
    private long sendableSource = Region.NO_ADDRESS;
    private long sendableOutput = Region.NO_ADDRESS;
    private long receiveAddress = Region.NO_ADDRESS;

    ZeroCopyStep(List<Operand> sources, List<Operand> sinks, Hazards.Around hazards) {
        this.hazards = hazards;
        this.sources = sources.toArray(Operand[]::new);
        Operand copied = sources.size() == 1 ? sources.getFirst() : null;
        copiedBuffer = copied != null && (copied.is(Local.INPUT) || copied.is(Local.OUTPUT)) ? copied : null;
        copiedLink = copied instanceof LinkOperand link ? link.zeroCopy() : null;
        onlyOutput = only(sinks, sink -> sink.is(Local.OUTPUT));
        output = onlyOutput.length == 0 ? null : onlyOutput[0];
        zeroCopySinks = sinks.stream().filter(ZeroCopyStep::isZeroCopyLink).toArray(LinkOperand[]::new);
        List<Operand> others =
                sinks.stream().filter(sink -> !sink.is(Local.OUTPUT)).toList();
        sinksLeft = new Operand[][][] {
            {only(sinks, _ -> true), only(sinks, sink -> !isZeroCopyLink(sink))},
            {only(others, _ -> true), only(others, sink -> !isZeroCopyLink(sink))}
        };
    }

    static boolean isZeroCopyLink(Operand operand) {
        return operand instanceof LinkOperand link && link.zeroCopy() != null;
    }

    /** Decides for a call. The step's operands must point at the start of its chunk. */
    void arm(Call call, long chunkBytes) {
        sendableSource = Region.NO_ADDRESS;
        sendableOutput = Region.NO_ADDRESS;
        receiveAddress = Region.NO_ADDRESS;
        if (chunkBytes < ZeroCopyLink.MIN_BYTES) {
            return;
        }
        if (copiedBuffer != null) {
            boolean neverWritten = copiedBuffer.is(Local.INPUT) && !call.isInPlace();
            sendableSource = sendable(copiedBuffer, chunkBytes, neverWritten || !hazards.outputWrittenAfter());
        }
        if (output != null) {
            sendableOutput = sendable(output, chunkBytes, !hazards.outputWrittenAfter());
            boolean untouched = !hazards.outputUsedBefore() && !(call.isInPlace() && hazards.inputReadBefore());
            if (untouched && copiedLink != null && copiedLink.canReceiveInto(output.address(), chunkBytes)) {
                receiveAddress = output.address();
            }
        }
    }

    /** Returns where the chunk may land in the running call, or {@link Region#NO_ADDRESS}. */
    long receiveAddress() {
        return receiveAddress;
    }

    /** Returns whether adapters read the step's source themselves in the running call. */
    boolean sendsSource() {
        return sendableSource != Region.NO_ADDRESS;
    }

    /** Does what is left of a piece's move, and tells the direct links what to send. */
    void move(Call call, Mover mover, long tileStart, long bytes) {
        boolean received = copiedLink != null && copiedLink.isPlaced();
        long sendFrom = sendableSource;
        // A result that the host has at hand is not fetched back from a GPU.
        if (sendFrom == Region.NO_ADDRESS && (received || !call.output().isOnDevice())) {
            sendFrom = sendableOutput;
        }
        Operand[] sinks = sinksLeft[received ? 1 : 0][sendFrom == Region.NO_ADDRESS ? 0 : 1];
        if (sinks.length > 0) {
            mover.move(call, received ? onlyOutput : sources, sinks, bytes);
        }
        if (sendsSource() && copiedBuffer != null && copiedBuffer.is(Local.OUTPUT)) {
            // What an earlier step wrote there may still be on its way to a GPU.
            mover.complete();
        }
        if (sendFrom != Region.NO_ADDRESS) {
            for (LinkOperand sink : zeroCopySinks) {
                sink.sendZeroCopy(sendFrom + tileStart);
            }
        }
    }

    private long sendable(Operand buffer, long chunkBytes, boolean stays) {
        boolean allCan = stays && zeroCopySinks.length > 0;
        for (int i = 0; allCan && i < zeroCopySinks.length; i++) {
            ZeroCopyLink link = zeroCopySinks[i].zeroCopy();
            allCan = link != null && link.canSendFrom(buffer.address(), chunkBytes);
        }
        return allCan ? buffer.address() : Region.NO_ADDRESS;
    }

    private static Operand[] only(List<Operand> operands, Predicate<Operand> test) {
        return operands.stream().filter(test).toArray(Operand[]::new);
    }
}
