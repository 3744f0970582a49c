package io.jccl.internal.gpu.peer;

import io.jccl.internal.control.ControlPlane;
import io.jccl.internal.control.message.Failure;
import io.jccl.internal.gpu.staging.GpuWaits;
import io.jccl.internal.util.Formats;
import io.jccl.internal.util.Stalls;
import io.jccl.internal.util.Units;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Watches streams that wait on a signal page, since their calls may have returned. It applies the deadline to them, and
 * frees them when the job fails. It has a thread of its own, which never calls the driver.
 */
final class StreamWatchdog implements AutoCloseable {
    private static final Duration PERIOD = Duration.ofMillis(20);

    private final SignalPage signals;
    private final ControlPlane control;
    private final Duration timeout;
    private final GpuWaits waits;
    private boolean closed;
    private boolean aborted;
    private int lastProgress;
    private long progressedAtNanos = System.nanoTime();

    /** Periods are counted and not timed, so that a pause of this process is not blamed on its peers. */
    private long stalledPeriods;

    private StreamWatchdog(SignalPage signals, ControlPlane control, Duration timeout, GpuWaits waits) {
        this.signals = signals;
        this.control = control;
        this.timeout = timeout;
        this.waits = waits;
    }

    /** Starts watching the signal page of a job on one host. */
    public static StreamWatchdog start(SignalPage signals, ControlPlane control, Duration timeout, GpuWaits waits) {
        StreamWatchdog watch = new StreamWatchdog(signals, control, timeout, waits);
        Thread.ofPlatform().daemon().name("jccl-stream-watch-" + control.rank()).start(watch::run);
        return watch;
    }

    /** Returns once the watchdog no longer touches the page. */
    @Override
    public synchronized void close() {
        closed = true;
        notifyAll();
    }

    private synchronized void run() {
        try {
            while (!closed) {
                look();
                TimeUnit.NANOSECONDS.timedWait(this, PERIOD.toNanos());
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    private void look() {
        List<Integer> lagging = signals.lagging();
        int progress = signals.progress();
        stalledPeriods = lagging.isEmpty() || progress != lastProgress ? 0 : stalledPeriods + 1;
        lastProgress = progress;
        long now = System.nanoTime();
        progressedAtNanos = stalledPeriods == 0 ? now : progressedAtNanos;
        // After an abort, the values rise even if the streams are stuck.
        if (!signals.isAborted()) {
            waits.setStalledNanos(now - progressedAtNanos);
        }
        if (aborted) {
            signals.endWaits();
        } else if (control.failure() != null && !lagging.isEmpty()) {
            aborted = true;
            signals.abort();
        } else if (PERIOD.multipliedBy(stalledPeriods).compareTo(timeout) > 0) {
            control.fail(Failure.timeout(
                    List.of(),
                    ("Rank %d made no progress for %s (JCCL_TIMEOUT) in a call on GPUs. It waits for the"
                                    + " stream of %s. Work that was put there before may be stuck.")
                            .formatted(control.rank(), Units.duration(timeout), Formats.ranks(lagging))));
        } else if (stalledPeriods == Stalls.TIME_TO_WARN.dividedBy(PERIOD)) {
            Stalls.warn(
                    "Rank " + control.rank(), "in a call on GPUs for the stream of " + Formats.ranks(lagging), timeout);
        }
    }
}
