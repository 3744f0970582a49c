package io.jccl.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.jccl.CommBuffer;
import io.jccl.CommException;
import io.jccl.CommTimeoutException;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.system.pretend.PretendHost;
import io.jccl.system.support.Gpu;
import io.jccl.system.support.LocalRanks;
import io.jccl.system.support.Threads;
import io.jccl.system.support.UserStream;
import io.jccl.system.support.Wiring;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;

/** A call on a GPU that is stuck, and the {@code free} and {@code close} after it, take one timeout together. */
class StuckGpuTest {
    private static final Duration TIMEOUT = Duration.ofSeconds(8);
    private static final int COUNT = 1 << 17;

    private record Route(String transport, int gpus, int stagingThreads, boolean inStream) {}

    /** Two ranks that have made a first call, so that all is loaded. */
    private record Job(Route route, LocalRanks ranks, List<CommBuffer> buffers, List<Long> streams) {
        static Job start(Route route) {
            LocalRanks ranks = LocalRanks.start(
                    2,
                    rank -> Wiring.SHM
                            .builder(rank)
                            .transport(route.transport())
                            .stagingThreads(route.stagingThreads())
                            .timeout(TIMEOUT));
            List<CommBuffer> buffers = ranks.comms().stream()
                    .map(comm -> comm.allocateOnDevice(comm.rank() % route.gpus(), DataType.INT32, COUNT))
                    .toList();
            PretendHost host = PretendHost.current();
            Job job = new Job(
                    route, ranks, buffers, route.inStream() ? List.of(host.newStream(), host.newStream()) : List.of());
            ranks.run(job::call);
            return job;
        }

        void call(Communicator comm) {
            (route.inStream() ? comm.onStream(streams.get(comm.rank())) : comm)
                    .using(route.stagingThreads() == 1 ? "auto" : "ring")
                    .allReduce(buffers.get(comm.rank()), ReduceOp.SUM);
            comm.synchronize();
        }

        Duration timeToFailAndClose() {
            long start = System.nanoTime();
            ranks.run(comm -> {
                assertThatThrownBy(() -> call(comm)).isInstanceOf(CommException.class);
                Throwable ofFree = catchThrowable(() -> comm.free(buffers.get(comm.rank())));
                assertThat(ofFree == null || ofFree instanceof CommTimeoutException)
                        .as("free threw %s", ofFree)
                        .isTrue();
                comm.close();
            });
            return Duration.ofNanos(System.nanoTime() - start);
        }
    }

    /** No real GPU can be made to stop JCCL's own stream. */
    @Test
    @Tag("heavy")
    void onEveryPathOfAPretendedGpu() {
        try (PretendHost host = PretendHost.open(2)) {
            List<Job> jobs = List.of(
                    Job.start(new Route("socket", 2, 1, false)),
                    Job.start(new Route("socket", 2, 2, false)),
                    Job.start(new Route("nvlink", 1, 1, false)),
                    Job.start(new Route("nvlink", 2, 1, false)),
                    Job.start(new Route("nvlink", 2, 1, true)),
                    Job.start(new Route("socket", 2, 1, true)));
            try {
                host.hang();
                List<Duration> times =
                        Threads.results(jobs.size(), job -> jobs.get(job).timeToFailAndClose());
                assertThat(times).allSatisfy(StuckGpuTest::assertIsOneTimeout);
            } finally {
                host.resume();
                host.forgiveLeaks();
            }
        }
    }

    @Test
    @Tag("gpu")
    @EnabledIf(value = Gpu.IS_PRESENT, disabledReason = "there is no GPU")
    void behindARealDefaultStream() {
        List<Job> jobs =
                List.of(Job.start(new Route("nvlink", 1, 1, false)), Job.start(new Route("socket", 1, 1, false)));
        try (UserStream stream = new UserStream(0, true)) {
            stream.hold();
            // Otherwise a free that waits inside the driver would hang the test for good.
            CompletableFuture<Void> rescue = CompletableFuture.runAsync(
                    stream::release, CompletableFuture.delayedExecutor(3 * TIMEOUT.toSeconds(), TimeUnit.SECONDS));
            List<Duration> times =
                    Threads.results(jobs.size(), job -> jobs.get(job).timeToFailAndClose());
            rescue.cancel(false);
            assertThat(times).allSatisfy(StuckGpuTest::assertIsOneTimeout);
        }
    }

    private static void assertIsOneTimeout(Duration time) {
        assertThat(time).isBetween(TIMEOUT, TIMEOUT.multipliedBy(2));
    }
}
