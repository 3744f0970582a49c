package io.jccl.internal.kernel;

import static io.jccl.DataType.BFLOAT16;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.internal.api.BuiltInOp;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

/** Tests the decision, on kernels that compute nothing. */
class TieredKernelTest {
    private static final KernelSpec SPEC = new KernelSpec(BFLOAT16, BuiltInOp.SUM, BFLOAT16, BFLOAT16, false, false);
    private static final Duration DEADLINE = Duration.ofSeconds(60);
    private static final int MANY_PASSES = 2000;

    private final Thread caller = Thread.currentThread();
    private final CompletableFuture<Thread> warmupThread = new CompletableFuture<>();

    @Test
    void aShortJobStartsNoWarmup() {
        StandIn plain = new StandIn(true);
        try (Arena lifetime = Arena.ofShared()) {
            pass(understudy(plain, new StandIn(false), lifetime), 100);
            assertThat(warmupThread).failsWithin(Duration.ofMillis(200));
        }
        assertThat(plain.callersPasses).isEqualTo(100);
    }

    @Test
    void aVectorKernelThatWinsTakesOver() throws Exception {
        StandIn vector = new StandIn(false);
        try (Arena lifetime = Arena.ofShared()) {
            Kernel kernel = understudy(new StandIn(true), vector, lifetime);
            pass(kernel, MANY_PASSES);
            awaitEndOfWarmup();
            vector.callersPasses = 0;
            pass(kernel, 10);
        }
        assertThat(vector.callersPasses).isEqualTo(10);
    }

    @Test
    void aVectorKernelThatLosesNeverServesAndItsWarmupEndsWithTheLifetime() throws Exception {
        StandIn vector = new StandIn(true);
        Kernel kernel;
        try (Arena lifetime = Arena.ofShared()) {
            kernel = understudy(new StandIn(false), vector, lifetime);
            pass(kernel, MANY_PASSES);
            assertThat(warmupThread.get(DEADLINE.toSeconds(), TimeUnit.SECONDS).join(Duration.ofMillis(200)))
                    .isFalse();
        }
        awaitEndOfWarmup();
        pass(kernel, 10);
        assertThat(vector.callersPasses).isZero();
    }

    private Kernel understudy(Kernel plain, Kernel vector, Arena lifetime) {
        return new TieredKernel(
                SPEC,
                () -> plain,
                () -> {
                    warmupThread.complete(Thread.currentThread());
                    return vector;
                },
                lifetime.scope());
    }

    private void awaitEndOfWarmup() throws Exception {
        assertThat(warmupThread.get(DEADLINE.toSeconds(), TimeUnit.SECONDS).join(DEADLINE))
                .isTrue();
    }

    private static void pass(Kernel kernel, int times) {
        for (int i = 0; i < times; i++) {
            kernel.combine(MemorySegment.NULL, 0, MemorySegment.NULL, 0, MemorySegment.NULL, 0, 0, new Weights(2));
        }
    }

    private final class StandIn extends Kernel {
        private final boolean slow;
        private int callersPasses;

        StandIn(boolean slow) {
            this.slow = slow;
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
            if (Thread.currentThread().equals(caller)) {
                callersPasses++;
            } else if (slow) {
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(5));
            }
        }
    }
}
