package io.jccl.internal.flat;

import io.jccl.internal.run.LinkOperand;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One chunk of the input or the output, or the current slot of a link. */
final class FlatOperand {
    private final @Nullable LinkOperand link;
    private final boolean isInput;
    private final int block;

    /** The sources of the earlier step that wrote this chunk of the output. */
    private final FlatOperand[] origins;

    private final int ownContributions;

    private FlatOperand(
            @Nullable LinkOperand link, boolean isInput, int block, List<FlatOperand> origins, int contributions) {
        this.link = link;
        this.isInput = isInput;
        this.block = block;
        this.origins = origins.toArray(FlatOperand[]::new);
        ownContributions = contributions;
    }

    static FlatOperand slot(LinkOperand link) {
        return new FlatOperand(link, false, 0, List.of(), 0);
    }

    /** Takes the number of blocks that precede the chunk's own in the buffer. */
    static FlatOperand input(int block) {
        return new FlatOperand(null, true, block, List.of(), 1);
    }

    /** A chunk that no earlier step of its lane has written holds a finished result, of all ranks. */
    static FlatOperand output(int block, List<FlatOperand> origins, int ranks) {
        return new FlatOperand(null, false, block, origins, origins.isEmpty() ? ranks : 0);
    }

    /** Returns how many ranks' inputs some operands hold together. */
    static int contributions(FlatOperand[] operands) {
        int total = 0;
        for (FlatOperand operand : operands) {
            total += operand.contributions();
        }
        return total;
    }

    int contributions() {
        return link != null ? link.contributions : ownContributions + contributions(origins);
    }

    boolean isLink() {
        return link != null;
    }

    LinkOperand link() {
        return Objects.requireNonNull(link);
    }

    MemorySegment memory(MemorySegment input, MemorySegment output) {
        return link != null ? link.region().segment() : buffer(input, output);
    }

    /** Returns the memory of an operand that is not a link. */
    MemorySegment buffer(MemorySegment input, MemorySegment output) {
        return isInput ? input : output;
    }

    /** Returns where the chunk starts in its {@link #memory}, given where it starts in its block. */
    long offset(long blockBytes, long start) {
        return link != null ? link.offset : block * blockBytes + start;
    }
}
