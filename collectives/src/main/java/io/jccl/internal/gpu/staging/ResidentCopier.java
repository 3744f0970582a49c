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
    private final Pinned mailbox;
    private final GpuWaits waits;
    private final PinnedCounter posted;
    private final PinnedCounter endedTurn;
    private final PinnedCounter startedTurn;
    private final PinnedCounter[] served;
    private int turns;

    /** Takes memory that starts with a zeroed {@link CopyQueueLayout}. */
    ResidentCopier(Pinned mailbox, GpuWaits waits) {
        this.mailbox = mailbox;
        this.waits = waits;
        posted = new PinnedCounter(mailbox, CopyQueueLayout.POSTED);
        endedTurn = new PinnedCounter(mailbox, CopyQueueLayout.ENDED_TURN);
        startedTurn = new PinnedCounter(mailbox, CopyQueueLayout.STARTED_TURN);
        served = IntStream.range(0, CopyQueueLayout.WORKERS)
                .mapToObj(worker -> new PinnedCounter(mailbox, CopyQueueLayout.SERVED + (long) worker * Integer.BYTES))
                .toArray(PinnedCounter[]::new);
    }

    /** Puts the kernel in a stream, behind that of the turn before, and returns its turn. */
    public int launch(GpuStream stream) {
        stream.pump(mailbox.address(), ++turns);
        return turns;
    }

    /** Takes a turn without the kernel: the stream just waits until it is ended. */
    public int pause(GpuStream stream) {
        stream.write(startedTurn.address(), ++turns);
        stream.await(endedTurn.address(), turns);
        return turns;
    }

    /** Returns whether the stream has come to a turn's kernel. */
    public boolean hasStarted(int turn) {
        return startedTurn.hasReached(turn);
    }

    /** Lets the stream go on, as soon as the kernel has started and served what was ordered. */
    public void end(int turn) {
        endedTurn.set(turn);
    }

    /** Takes only copies to one sink. */
    @Override
    public synchronized int start(GpuReduction fold, long[] sinks, long bytes, long veto) {
        int order = posted.get();
        await(order + 1 - CopyQueueLayout.ORDERS);
        long from = fold.sources()[0];
        long to = sinks[0];
        boolean toHost = to - mailbox.address() >= 0
                && to - mailbox.address() < mailbox.memory().byteSize();
        long[] fields = {from, to, bytes, toHost ? from : to};
        long at = CopyQueueLayout.FIRST_ORDER
                + Integer.remainderUnsigned(order, CopyQueueLayout.ORDERS) * CopyQueueLayout.ORDER_BYTES;
        MemorySegment.copy(fields, 0, mailbox.memory(), JAVA_LONG, at, fields.length);
        posted.set(order + 1);
        return order + 1;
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
