package io.jccl.internal.kernel;

import io.jccl.internal.util.Log;
import java.lang.foreign.MemorySegment;
import java.util.function.Supplier;

/**
 * Stands in for a vector kernel with its plain twin, which gives the same results and is quick from a cold start. Once
 * it has been used much, it starts a {@link KernelWarmup} on a short-lived thread, and hands over if that goes well.
 */
final class TieredKernel extends Kernel {
    /** A rehearsal takes about half a second of CPU time, which a short job would not win back. */
    private static final int PASSES_BEFORE_REHEARSAL = 1 << 15;

    /** The twins of narrow floats take one element at a time, and so lose that much sooner. */
    private static final int NARROW_PASSES_BEFORE_REHEARSAL = 1 << 10;

    private final KernelSpec spec;
    private final Supplier<Kernel> plain;
    private final Supplier<Kernel> vector;
    private final MemorySegment.Scope lifetime;
    private volatile Kernel serving;
    private long passesLeft;

    /** The suppliers make new kernels. A rehearsal ends with the lifetime, if not before. */
    TieredKernel(KernelSpec spec, Supplier<Kernel> plain, Supplier<Kernel> vector, MemorySegment.Scope lifetime) {
        this.spec = spec;
        this.plain = plain;
        this.vector = vector;
        this.lifetime = lifetime;
        serving = plain.get();
        passesLeft = NarrowFloats.isNarrow(spec.type()) ? NARROW_PASSES_BEFORE_REHEARSAL : PASSES_BEFORE_REHEARSAL;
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
        serving.combine(left, leftOffset, right, rightOffset, out, outOffset, bytes, weights);
        if (--passesLeft == 0) {
            startRehearsal();
        }
    }

    private void startRehearsal() {
        try {
            Thread.ofPlatform().daemon().name("jccl-kernel-rehearsal").start(this::rehearse);
        } catch (OutOfMemoryError noThread) {
            reportNoHandOver("no thread could be started for it");
        }
    }

    private void rehearse() {
        Kernel rehearsed = vector.get();
        if (new KernelWarmup(spec).makesFaster(rehearsed, plain.get(), lifetime::isAlive)) {
            serving = rehearsed;
        } else if (lifetime.isAlive()) {
            reportNoHandOver("it was no faster");
        }
    }

    private void reportNoHandOver(String reason) {
        Log.debug(spec.op() + " of " + spec.type() + " goes on without its vector kernel, since " + reason + ".");
    }
}
