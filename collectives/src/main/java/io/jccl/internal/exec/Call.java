package io.jccl.internal.exec;

import io.jccl.ReduceOp;
import io.jccl.internal.BuiltInOp;
import io.jccl.internal.CustomOp;
import io.jccl.internal.device.Allocation;
import io.jccl.internal.device.GpuStream;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** One call with its arguments checked. Blocking calls reuse one. Whoever binds or runs it owns it. */
public final class Call {
    /** The stream of a call that was given none. */
    public static final long NO_STREAM = -1;

    private final Header header = new Header();
    private final Region input = new Region();
    private final Region output = new Region();
    private final Blocks inputBlocks = new Blocks();
    private final Blocks outputBlocks = new Blocks();
    private ReduceOp op = ReduceOp.SUM;
    private Choice choice;
    private boolean inPlace;
    private long stream = NO_STREAM;
    private boolean unchecked;
    private @Nullable IntConsumer sourceListener;

    // How far a call with a stream has come. Those are never reused.
    private @Nullable GpuStream enqueuedIn;
    private boolean pumped;
    private boolean deferred;
    private long deferredSignature;

    public Call(Choice choice) {
        this.choice = choice;
    }

    public Header header() {
        return header;
    }

    public Region input() {
        return input;
    }

    public Region output() {
        return output;
    }

    /** Returns the lengths of the blocks. Only all-to-all has others in its output. */
    public Blocks inputBlocks() {
        return inputBlocks;
    }

    public Blocks outputBlocks() {
        return outputBlocks;
    }

    ReduceOp op() {
        return op;
    }

    Choice choice() {
        return choice;
    }

    boolean isInPlace() {
        return inPlace;
    }

    /** Returns whether any of its bytes are on a GPU. */
    boolean isOnDevice() {
        return input.hasBytesOnDevice() || output.hasBytesOnDevice();
    }

    /** Returns whether one of two calls writes memory that the other uses. */
    boolean conflictsWith(Call other) {
        return output.overlaps(other.output) || output.overlaps(other.input) || input.overlaps(other.output);
    }

    /** Takes what is to learn the source of a recorded receive from any rank. */
    public void setSourceListener(IntConsumer listener) {
        sourceListener = listener;
    }

    boolean hasSourceListener() {
        return sourceListener != null;
    }

    /** Only the first time does anything. */
    void reportSource() {
        IntConsumer listener = sourceListener;
        if (listener != null) {
            sourceListener = null;
            listener.accept(header.rank());
        }
    }

    /** Returns whether the call, which has been admitted, has bytes on one GPU and nowhere else. */
    boolean isWhollyOnOneGpu() {
        if (input.bytes() == 0 || output.bytes() == 0) {
            Region only = input.bytes() == 0 ? output : input;
            return only.hasBytesOnDevice();
        }
        return input.isOnDevice()
                && output.isOnDevice()
                && input.allocation().ordinal() == output.allocation().ordinal();
    }

    /** Returns an allocation of such a call. */
    Allocation anyAllocation() {
        return (input.bytes() == 0 ? output : input).allocation();
    }

    /** Returns the length of all blocks of a collective together. */
    long totalBytes(int ranks) {
        return inputBlocks.start(header.collective().blocks(ranks));
    }

    /** Returns whether a collective's result depends on the order of the ranks' inputs. */
    boolean dependsOnOrder() {
        return header.collective().reduces()
                && (op instanceof CustomOp
                        || (header.type().isFloatingPoint() && op != BuiltInOp.MIN && op != BuiltInOp.MAX));
    }

    boolean isIntegerAverage() {
        return op == BuiltInOp.AVG
                && header.collective().reduces()
                && !header.type().isFloatingPoint();
    }

    /** Returns the handle of the program's CUDA stream, or {@link #NO_STREAM}. */
    public long stream() {
        return stream;
    }

    public void setStream(long handle) {
        stream = handle;
    }

    /** Returns whether the wait for the default stream has been put off until the ranks have met. */
    boolean isUnchecked() {
        return unchecked;
    }

    void setUnchecked(boolean putOff) {
        unchecked = putOff;
    }

    /** Returns the program's stream while the call's kernels are being put in it. */
    @Nullable
    GpuStream enqueuedIn() {
        return enqueuedIn;
    }

    void enqueueIn(GpuStream programsStream) {
        enqueuedIn = programsStream;
    }

    /** Says that the call has its number, and that the ranks have found no kernels for it. */
    void defer(long signature) {
        enqueuedIn = null;
        deferred = true;
        deferredSignature = signature;
    }

    boolean isDeferred() {
        return deferred;
    }

    long deferredSignature() {
        return deferredSignature;
    }

    /** Says that the call has been admitted, and that whoever runs it must keep out of the driver. */
    void leaveToPump() {
        pumped = true;
    }

    boolean isPumped() {
        return pumped;
    }

    /** Cuts both buffers into blocks of one length. */
    public void setEvenBlocks(long bytesEach) {
        inputBlocks.setEven(bytesEach);
        outputBlocks.setEven(bytesEach);
    }

    @SuppressWarnings("ReferenceEquality") // As in Header, unchanged references are not stored again.
    public void setMode(ReduceOp newOp, Choice newChoice, boolean newInPlace) {
        if (op != newOp) {
            op = newOp;
        }
        if (choice != newChoice) {
            choice = newChoice;
        }
        inPlace = newInPlace;
    }

    /** Lets go of the caller's memory. */
    public void clear() {
        input.clear();
        output.clear();
    }
}
