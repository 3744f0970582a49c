package io.jccl.internal.gpu.staging;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jccl.internal.device.CopyQueueLayout;
import io.jccl.internal.device.GpuReduction;
import io.jccl.internal.device.GpuStream;
import io.jccl.internal.device.Pinned;
import java.lang.foreign.MemorySegment;
import java.util.stream.IntStream;

/**
 * The host's end of the kernel that stands in the program's stream during a staged call, for one <em>turn</em>. Only
 * {@link #launch} and {@link #pause} call the driver. The rest must not: a thread that waits for that stream inside the
 * driver, as {@code cuMemFree} does, can hold a lock that every other driver call needs.
 *
 * <p>The thread that makes calls owns those two, and those that run them share the rest.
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

    /** Puts the kernel in a stream, behind that of the turn before, and returns its turn. */
    public int launch(GpuStream stream) {
        stream.launchCopier(queue.address(), ++sessions);
        return sessions;
    }

    /** Takes a turn without the kernel: the stream just waits until it is ended. */
    public int pause(GpuStream stream) {
        stream.write(startedSession.address(), ++sessions);
        stream.await(endedSession.address(), sessions);
        return sessions;
    }

    /** Returns whether the stream has come to a turn's kernel. */
    public boolean hasStarted(int session) {
        return startedSession.hasReached(session);
    }

    /** Lets the stream go on, as soon as the kernel has started and served what was ordered. */
    public void end(int session) {
        endedSession.set(session);
    }

    /** Takes only copies to one sink. */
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
