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
 * writes rising <em>marks</em> on it. A stream is only ever made to wait for a mark that is already in its writer's
 * stream, so the waits cannot deadlock, however the driver maps streams to the GPU's queues. And since the page is the
 * host's, a failed job can end those waits without the driver.
 *
 * <p>The thread that runs the calls owns it, but shares {@link #lagging}, {@link #progress} and what follows them.
 */
public final class SignalPage {
    private static final int LINE_BYTES = 64;

    /** How long a kernel that started before the veto is given to finish. */
    private static final Duration GRACE = Duration.ofSeconds(1);

    /** Far enough to pass whatever any rank waits for, and not so far as to wrap around. */
    private static final int LEAP = 1 << 29;

    private final int self;
    private final PinnedCounter abortFlag;

    // By the ranks' places on the host.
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

    /** Puts this rank's next mark in a stream. */
    public void signal(GpuStream stream) {
        int value = lastSignal() + 1;
        stream.write(written[self].address(), value);
        needed.set(self, value);
    }

    public int lastSignal() {
        return needed.get(self);
    }

    /** Says that the signal which this rank is about to send stands for its last mark. */
    public void announce() {
        announced[self].set(lastSignal());
    }

    /** Notes that what this rank does next must follow a peer's mark. */
    public void need(int peer, int value) {
        if (value - needed.get(peer) > 0) {
            needed.set(peer, value);
        }
    }

    /** The peer may have announced a later mark since its signal, but none of a later call. */
    public void needAnnounced(int peer) {
        need(peer, announced[peer].get());
    }

    /** Makes a stream wait for the peers' marks that are needed, and returns whether any had yet to be written. */
    public boolean enqueueWaits(GpuStream stream) {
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

    /** Returns where kernels look whether the job has failed. */
    public long abortFlagAddress() {
        return abortFlag.address();
    }

    /** Returns whether a rank has called off the kernels. Marks then no longer mean that their work was done. */
    public boolean isAborted() {
        return abortFlag.get() != 0;
    }

    /** Returns whether all needed marks are written, this rank's own among them. */
    public boolean isCaughtUp() {
        for (int rank = 0; rank < written.length; rank++) {
            if (!written[rank].hasReached(needed.get(rank))) {
                return false;
            }
        }
        return true;
    }

    /** Returns a condition, for any thread, that holds once this rank's stream has come as far as it was filled. */
    public BooleanSupplier passingOfLastSignal() {
        int value = lastSignal();
        return () -> {
            synchronized (this) {
                return retired || written[self].hasReached(value);
            }
        };
    }

    /** Returns the ranks whose needed marks are not yet written. */
    public List<Integer> lagging() {
        return IntStream.range(0, written.length)
                .filter(rank -> !written[rank].hasReached(needed.get(rank)))
                .boxed()
                .toList();
    }

    /** Returns a number that changes whenever any stream gets on. */
    int progress() {
        int sum = 0;
        for (PinnedCounter values : written) {
            sum += values.get();
        }
        return sum;
    }

    /** Calls off all kernels that have not started, lets the others finish, and ends this rank's waits. */
    public void abort() {
        abortFlag.set(1);
        new Deadline(GRACE)
                .poll(() -> IntStream.range(0, written.length)
                        .allMatch(rank -> rank == self || written[rank].hasReached(announced[rank].get())));
        endWaits();
    }

    /** A live peer's stream may yet write a lower mark over this, so it must be repeated until the stream is free. */
    public void endWaits() {
        for (int peer : lagging()) {
            if (peer != self) {
                written[peer].set(needed.get(peer) + LEAP);
            }
        }
    }

    /** Says that the page is about to go. */
    synchronized void retire() {
        retired = true;
    }

    private static PinnedCounter[] counters(Pinned page, int ranks, int firstLine) {
        return IntStream.range(0, ranks)
                .mapToObj(rank -> new PinnedCounter(page, (firstLine + 2L * rank) * LINE_BYTES))
                .toArray(PinnedCounter[]::new);
    }
}
