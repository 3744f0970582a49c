package io.jccl.internal.kernel;

import io.jccl.internal.util.Log;
import java.lang.foreign.MemorySegment;
import java.util.function.Supplier;

/**
 * Starts with the plain kernel, which gives the same results and is quick from a cold start. After many passes it runs
 * a {@link KernelWarmup} on a short-lived thread, and switches to the vector kernel once that is faster.
 */
final class TieredKernel extends Kernel {
    /** A warm-up takes about half a second of CPU time, which a short job would not win back. */
    private static final int PASSES_BEFORE_WARMUP = 1 << 15;

    /** The plain kernels of narrow floats take one element at a time, so a warm-up pays off much sooner. */
    private static final int NARROW_PASSES_BEFORE_WARMUP = 1 << 10;

    private final KernelSpec spec;
    private final Supplier<Kernel> plain;
    private final Supplier<Kernel> vector;
    private final MemorySegment.Scope lifetime;
    private volatile Kernel current;
    private long passesLeft;

    /** Each supplier must make a new kernel. A warm-up stops when the lifetime ends. */
    TieredKernel(KernelSpec spec, Supplier<Kernel> plain, Supplier<Kernel> vector, MemorySegment.Scope lifetime) {
        this.spec = spec;
        this.plain = plain;
        this.vector = vector;
        this.lifetime = lifetime;
        current = plain.get();
        passesLeft = NarrowFloats.isNarrow(spec.type()) ? NARROW_PASSES_BEFORE_WARMUP : PASSES_BEFORE_WARMUP;
    }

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
        current.combine(left, leftOffset, right, rightOffset, out, outOffset, bytes, weights);
        if (--passesLeft == 0) {
            startWarmup();
        }
    }

    private void startWarmup() {
        try {
            Thread.ofPlatform().daemon().name("jccl-kernel-warmup").start(this::warmUp);
        } catch (OutOfMemoryError noThread) {
            logNoSwitch("no thread could be started for it");
        }
    }

    private void warmUp() {
        Kernel warmed = vector.get();
        if (new KernelWarmup(spec).makesFaster(warmed, plain.get(), lifetime::isAlive)) {
            current = warmed;
        } else if (lifetime.isAlive()) {
            logNoSwitch("it was no faster");
        }
    }

    private void logNoSwitch(String reason) {
        Log.debug(spec.op() + " of " + spec.type() + " goes on without its vector kernel, since " + reason + ".");
    }
}
