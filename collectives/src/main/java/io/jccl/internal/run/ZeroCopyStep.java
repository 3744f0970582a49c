package io.jccl.internal.run;

import io.jccl.internal.call.Call;
import io.jccl.internal.call.Region;
import io.jccl.internal.transport.ZeroCopyLink;
import io.jccl.schedule.Place.Local;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Leaves the copies of a one-chunk step to network adapters. A zero-copy link can send straight from the step's buffer,
 * and can receive straight into the output where the step would only copy the slot there.
 */
final class ZeroCopyStep {
    private final Hazards.Around hazards;
    private final Operand[] sources;
    private final @Nullable Operand copiedBuffer;
    private final @Nullable ZeroCopyLink copiedLink;
    private final @Nullable Operand output;
    private final Operand[] onlyOutput;
    private final LinkOperand[] zeroCopySinks;
    /** The sinks left to the CPU, indexed by whether the receive was zero-copy and then by whether the send is. */
    private final Operand[][][] sinksLeft;

    // The chunk's address in the running call, for each zero-copy use that the call allows.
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

    /** Decides which zero-copy uses a call allows. The step's operands must point at the start of its chunk. */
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

    /** Returns where an adapter may write the chunk in the running call, or {@link Region#NO_ADDRESS}. */
    long receiveAddress() {
        return receiveAddress;
    }

    /** Returns whether adapters read the step's source themselves in the running call. */
    boolean sendsSource() {
        return sendableSource != Region.NO_ADDRESS;
    }

    /** Does the part of a move that adapters do not, and tells the zero-copy links where to send from. */
    void move(Call call, Mover mover, long tileStart, long bytes) {
        boolean received = copiedLink != null && copiedLink.isPlaced();
        long sendFrom = sendableSource;
        // A result that is already in host memory is sent from there, and not read back from the GPU.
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
