package io.jccl.spark;

import io.jccl.CommAbortedException;
import io.jccl.CommException;
import io.jccl.CommTimeoutException;
import io.jccl.Communicator;
import io.jccl.RankFailedException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.util.TaskCompletionListener;
import org.apache.spark.util.TaskFailureListener;
import org.apache.spark.util.TaskInterruptListener;
import org.jspecify.annotations.Nullable;

/** Ties a communicator's life to a task's. The task's thread owns it, but another thread calls {@link #cancel}. */
final class TaskMembership {
    private static final Duration TIME_FOR_THE_CULPRIT_TO_REPORT = Duration.ofSeconds(5);

    /** Causes can form a cycle. */
    private static final int MOST_CAUSES = 16;

    private final CountDownLatch cancelled = new CountDownLatch(1);

    /** How to get the task out of JCCL's waits, which changes as it joins. Guarded by this. */
    private Runnable release = Thread.currentThread()::interrupt;

    private TaskMembership() {}

    /** Returns when all of the stage's tasks have joined. The communicator closes when the task ends. */
    static Communicator join(BarrierTaskContext task, String secret) {
        AbsentTasks.requireNone(task);
        TaskMembership membership = new TaskMembership();
        task.addTaskInterruptListener((TaskInterruptListener) (_, _) -> membership.cancel());
        Communicator comm = membership.connect(task, secret);
        task.addTaskFailureListener((TaskFailureListener) (_, failure) -> membership.fail(comm, failure));
        // Not when the user's function returns: its iterator may be lazy, and still make calls or read buffers.
        task.addTaskCompletionListener((TaskCompletionListener) _ -> comm.close());
        return comm;
    }

    private Communicator connect(BarrierTaskContext task, String secret) {
        BarrierStore store = new BarrierStore(task);
        Communicator comm = null;
        try {
            comm = Communicator.builder()
                    .rank(task.partitionId())
                    .size(task.numPartitions())
                    .secret(secret)
                    .connect(store, "spark");
            return comm;
        } catch (CommException e) {
            throw store.abandon() && e instanceof CommTimeoutException ? othersAreLate(task) : e;
        } finally {
            stopInterrupting(comm);
        }
    }

    /** JCCL's own message would blame all tasks, since an all-gather gives nothing until it gives everything. */
    private static CommTimeoutException othersAreLate(BarrierTaskContext task) {
        return new CommTimeoutException(("The task of partition %d has waited for all of JCCL_TIMEOUT, and not all of"
                        + " the %d tasks of stage %d have reached JCCL's function. Spark's web page shows which are"
                        + " still running. If their input takes that long, raise spark.executorEnv.JCCL_TIMEOUT.")
                .formatted(task.partitionId(), task.numPartitions(), task.stageId()));
    }

    /** The user's code may not expect an interrupt, and from here on an abort serves instead. */
    private synchronized void stopInterrupting(@Nullable Communicator comm) {
        release = comm == null ? () -> {} : comm::abort;
        if (cancelled.getCount() == 0) {
            Thread.interrupted();
            release.run();
        }
    }

    /** Spark itself only sets a flag, which a task that waits for its peers would never read. */
    private synchronized void cancel() {
        cancelled.countDown();
        release.run();
    }

    private void fail(Communicator comm, Throwable failure) {
        comm.abort();
        if (isCausedByAPeer(failure)) {
            letTheCulpritReportFirst();
        }
    }

    private static boolean isCausedByAPeer(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .limit(MOST_CAUSES)
                .anyMatch(cause -> cause instanceof CommAbortedException || cause instanceof RankFailedException);
    }

    /** The job's error is the first that the driver hears of, and it then cancels the other tasks. */
    private void letTheCulpritReportFirst() {
        try {
            var _ = cancelled.await(TIME_FOR_THE_CULPRIT_TO_REPORT.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }
}
