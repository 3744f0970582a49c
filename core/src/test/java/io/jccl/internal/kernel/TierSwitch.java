package io.jccl.internal.kernel;

import io.jccl.DataType;
import io.jccl.internal.api.BuiltInOp;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.SplittableRandom;

/** A program that checks sums of the types in its arguments until their vector kernels have taken over, and after. */
final class TierSwitch {
    private static final Duration DEADLINE = Duration.ofSeconds(50);
    private static final int VECTOR_PASSES = 1000;

    private final Thread caller = Thread.currentThread();
    private int vectorPasses;

    public static void main(String[] args) {
        for (String type : args) {
            new TierSwitch().check(DataType.valueOf(type));
            System.out.println(type + " was handed over");
        }
    }

    private void check(DataType type) {
        try (Arena arena = Arena.ofShared()) {
            Reducer reducer = new Reducer(
                    arena,
                    2,
                    spec -> new TieredKernel(
                            spec, () -> Kernels.plain(spec), () -> counted(Kernels.vector(spec)), arena.scope()));
            Trial trial = new Trial(type, BuiltInOp.SUM, 2, new int[] {1, 1}, 1027, new SplittableRandom(1));
            long start = System.nanoTime();
            while (vectorPasses < VECTOR_PASSES) {
                trial.check(reducer);
                if (System.nanoTime() - start > DEADLINE.toNanos()) {
                    throw new AssertionError("The vector kernel of " + type + " has not taken over.");
                }
            }
        }
    }

    private Kernel counted(Kernel kernel) {
        return new Kernel() {
            @Override
            void combine(
                    MemorySegment left,
                    long leftOffset,
                    MemorySegment right,
                    long rightOffset,
                    MemorySegment out,
                    long outOffset,
                    int bytes,
                    Weights weights) {
                kernel.combine(left, leftOffset, right, rightOffset, out, outOffset, bytes, weights);
                if (Thread.currentThread().equals(caller)) {
                    vectorPasses++;
                }
            }
        };
    }
}
