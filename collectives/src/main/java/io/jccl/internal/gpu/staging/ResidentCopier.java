package io.jccl.internal.gpu.staging;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jccl.internal.device.CopyQueueLayout;
import io.jccl.internal.device.GpuReduction;
import io.jccl.internal.device.GpuStream;
import io.jccl.internal.device.Pinned;
import java.lang.foreign.MemorySegment;
import java.util.stream.IntStream;

/**
 * The host's end of a kernel that stays in the program's stream for one staged call, called a <em>session</em>. The
 * proxy thread writes copy requests to pinned memory, and the kernel carries them out.
 *
 * <p>Only {@link #launch} and {@link #pause} call the driver, on the thread that makes the call. The proxy must not: a
 * thread that waits for the stream inside the driver, as {@code cuMemFree} does, can hold a lock that every other
 * driver call needs.
 */
public final class ResidentCopier implements Copier {
    private final Pinned queue;
    private final GpuWaits waits;
    private final PinnedCounter posted;
    private final PinnedCounter endedSession;
    private final PinnedCounter startedSession;
    private final PinnedCounter[] served;
    private int sessions;

    /** Takes memory that starts with a zeroed {@link CopyQueueLayout}. */
    ResidentCopier(Pinned queue, GpuWaits waits) {
        this.queue = queue;
        this.waits = waits;
        posted = new PinnedCounter(queue, CopyQueueLayout.POSTED);
        endedSession = new PinnedCounter(queue, CopyQueueLayout.ENDED_SESSION);
        startedSession = new PinnedCounter(queue, CopyQueueLayout.STARTED_SESSION);
        served = IntStream.range(0, CopyQueueLayout.WORKERS)
                .mapToObj(worker -> new PinnedCounter(queue, CopyQueueLayout.SERVED + (long) worker * Integer.BYTES))
                .toArray(PinnedCounter[]::new);
    }

    /** Puts the kernel in a stream, and returns the number of its session. */
    public int launch(GpuStream stream) {
        stream.launchCopier(queue.address(), ++sessions);
        return sessions;
    }

    /** Starts a session without the kernel, in which the stream only waits for {@link #end}. */
    public int pause(GpuStream stream) {
        stream.write(startedSession.address(), ++sessions);
        stream.await(endedSession.address(), sessions);
        return sessions;
    }

    /** Returns whether the stream has reached a session. */
    public boolean hasStarted(int session) {
        return startedSession.hasReached(session);
    }

    /** Lets the stream go on, once the session has started and its requests have been served. */
    public void end(int session) {
        endedSession.set(session);
    }

    /** Posts a request, which must be a plain copy to one sink. */
    @Override
    public synchronized int start(GpuReduction reduction, long[] sinks, long bytes, long abortFlag) {
        int request = posted.get();
        await(request + 1 - CopyQueueLayout.REQUESTS);
        long from = reduction.sources()[0];
        long to = sinks[0];
        boolean toHost = to - queue.address() >= 0
                && to - queue.address() < queue.memory().byteSize();
        long[] fields = {from, to, bytes, toHost ? from : to};
        long at = CopyQueueLayout.FIRST_REQUEST
                + Integer.remainderUnsigned(request, CopyQueueLayout.REQUESTS) * CopyQueueLayout.REQUEST_BYTES;
        MemorySegment.copy(fields, 0, queue.memory(), JAVA_LONG, at, fields.length);
        posted.set(request + 1);
        return request + 1;
    }

    @Override
    public boolean isDone(int ticket) {
        for (PinnedCounter worker : served) {
            if (!worker.hasReached(ticket)) {
                return false;
            }
        }
        return true;
    }

    private void await(int ticket) {
        waits.until(() -> isDone(ticket), "a copy on the GPU");
    }
}
