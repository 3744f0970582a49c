package io.jccl.internal.gpu.peer;

import static io.jccl.internal.transport.Block.PAGE_BYTES;

import io.jccl.internal.device.GpuStream;
import io.jccl.internal.device.Pinned;
import io.jccl.internal.gpu.staging.PinnedCounter;
import io.jccl.internal.util.Deadline;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/**
 * The page of shared, pinned memory through which the streams of a host's ranks wait for each other. Each rank's stream
 * writes rising <em>signal values</em> to it. A stream only ever waits for a value that is already enqueued in its
 * writer's stream, so the waits cannot deadlock, however the driver maps streams to the GPU's queues. Since the page is
 * host memory, a failed job can end those waits without the driver.
 *
 * <p>The thread that runs the calls owns it. The watchdog may call {@link #lagging} and the methods after it.
 */
final class SignalPage {
    private static final int LINE_BYTES = 64;

    /** How long a kernel that started before the abort flag was set gets to finish. */
    private static final Duration GRACE = Duration.ofSeconds(1);

    /** An increment that passes whatever value any rank waits for, but does not wrap around. */
    private static final int LEAP = 1 << 29;

    private final int self;
    private final PinnedCounter abortFlag;

    // These are indexed by a rank's position on its host.
    private final PinnedCounter[] written;
    private final PinnedCounter[] announced;
    private final AtomicIntegerArray needed;
    private final int[] enqueued;

    private boolean retired;

    SignalPage(Pinned page, int self, int ranks) {
        this.self = self;
        abortFlag = new PinnedCounter(page, 0);
        written = counters(page, ranks, 1);
        announced = counters(page, ranks, 2);
        needed = new AtomicIntegerArray(ranks);
        enqueued = new int[ranks];
    }

    static int bytes(int ranks) {
        return Math.ceilDiv((2 * ranks + 1) * LINE_BYTES, PAGE_BYTES) * PAGE_BYTES;
    }

    /** Makes a stream write this rank's next signal value. */
    public void signal(GpuStream stream) {
        int value = lastSignal() + 1;
        stream.write(written[self].address(), value);
        needed.set(self, value);
    }

    int lastSignal() {
        return needed.get(self);
    }

    /** Tells the peers that the signal which this rank is about to send stands for its latest value. */
    public void announce() {
        announced[self].set(lastSignal());
    }

    /** Records that this rank's further work must wait for a peer's signal value. */
    public void need(int peer, int value) {
        if (value - needed.get(peer) > 0) {
            needed.set(peer, value);
        }
    }

    /** Does so for the value that a peer has announced. That may be later than its signal, but not of a later call. */
    void needAnnounced(int peer) {
        need(peer, announced[peer].get());
    }

    /** Makes a stream wait for the peers' values that are needed, and returns whether any had yet to be written. */
    boolean enqueueWaits(GpuStream stream) {
        boolean any = false;
        for (int peer = 0; peer < written.length; peer++) {
            int value = needed.get(peer);
            if (peer != self && value != enqueued[peer] && !written[peer].hasReached(value)) {
                stream.await(written[peer].address(), value);
                any = true;
            }
            enqueued[peer] = value;
        }
        return any;
    }

    /** Returns the address of the flag that kernels check before they start. */
    long abortFlagAddress() {
        return abortFlag.address();
    }

    /** Returns whether a rank has cancelled the kernels. Signal values then no longer mean that work was done. */
    public boolean isAborted() {
        return abortFlag.get() != 0;
    }

    /** Returns whether all needed values have been written, including this rank's own. */
    boolean isCaughtUp() {
        for (int rank = 0; rank < written.length; rank++) {
            if (!written[rank].hasReached(needed.get(rank))) {
                return false;
            }
        }
        return true;
    }

    /** Returns a test, for any thread, of whether this rank's stream has written its latest value so far. */
    BooleanSupplier passingOfLastSignal() {
        int value = lastSignal();
        return () -> {
            synchronized (this) {
                return retired || written[self].hasReached(value);
            }
        };
    }

    /** Returns the ranks whose needed values have not been written yet. */
    List<Integer> lagging() {
        return IntStream.range(0, written.length)
                .filter(rank -> !written[rank].hasReached(needed.get(rank)))
                .boxed()
                .toList();
    }

    /** Returns a number that changes whenever any stream makes progress. */
    int progress() {
        int sum = 0;
        for (PinnedCounter values : written) {
            sum += values.get();
        }
        return sum;
    }

    /** Cancels all kernels that have not started, lets the others finish, and ends this rank's waits. */
    public void abort() {
        abortFlag.set(1);
        new Deadline(GRACE)
                .poll(() -> IntStream.range(0, written.length)
                        .allMatch(rank -> rank == self || written[rank].hasReached(announced[rank].get())));
        endWaits();
    }

    /**
     * Writes the missing values itself. A live peer may yet write a lower one, so repeat it until the stream is idle.
     */
    void endWaits() {
        for (int peer : lagging()) {
            if (peer != self) {
                written[peer].set(needed.get(peer) + LEAP);
            }
        }
    }

    /** Records that the page is about to be unmapped. */
    synchronized void retire() {
        retired = true;
    }

    private static PinnedCounter[] counters(Pinned page, int ranks, int firstLine) {
        return IntStream.range(0, ranks)
                .mapToObj(rank -> new PinnedCounter(page, (firstLine + 2L * rank) * LINE_BYTES))
                .toArray(PinnedCounter[]::new);
    }
}
