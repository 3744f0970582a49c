package io.jccl.internal.gpu.staging;

import io.jccl.internal.device.GpuReduction;
import io.jccl.internal.device.GpuStream;

/** Puts requests in JCCL's own stream, and learns of their end from pinned memory without asking the driver. */
final class StreamCopier implements Copier {
    private static final int POLLS_PER_CHECK = 1024;

    /** Each report of progress is a driver call. Fetches run further ahead than this, so none has to wait for one. */
    private static final int REQUESTS_PER_REPORT = 8;

    private final GpuStream stream;
    private final PinnedCounter done;
    private int tickets;
    private int reported;

    /** A count that is lost between two threads only delays a check. */
    private int idlePolls;

    StreamCopier(GpuStream stream, PinnedCounter done) {
        this.stream = stream;
        this.done = done;
    }

    @Override
    public synchronized int start(GpuReduction reduction, long[] sinks, long bytes, long abortFlag) {
        if (reduction.isCopy() && sinks.length == 1) {
            stream.copy(reduction.sources()[0], sinks[0], bytes);
        } else {
            stream.reduce(reduction, sinks, bytes, abortFlag);
        }
        if (++tickets - reported >= REQUESTS_PER_REPORT) {
            expect(tickets);
        }
        return tickets;
    }

    @Override
    public synchronized void expect(int ticket) {
        if (ticket - reported > 0) {
            stream.write(done.address(), tickets);
            reported = tickets;
        }
    }

    @Override
    public boolean isDone(int ticket) {
        // A GPU that has failed writes nothing more, and only the driver tells why.
        return done.hasReached(ticket) || (++idlePolls % POLLS_PER_CHECK == 0 && isIdle());
    }

    private synchronized boolean isIdle() {
        return stream.isIdle();
    }
}
