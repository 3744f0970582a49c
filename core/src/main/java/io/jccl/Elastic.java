package io.jccl;

import io.jccl.internal.api.Splits;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes each step of a job all or nothing across its ranks, while ranks die and join.
 *
 * <p>A call can finish on some ranks and fail on others, so catching the exception and trying again would let them
 * drift apart. Here a step only computes, and the caller applies its result. Either all surviving ranks get the result
 * of the same attempt, or none does and the survivors try again.
 *
 * {@snippet :
 * try (Elastic job = new Elastic(Communicator.fromEnvironment(), comm -> comm.broadcast(state, 0))) {
 *     while (!model.isTrained()) {
 *         float[] gradients = job.step(comm -> {
 *             float[] mine = model.gradients(comm.rank(), comm.size());
 *             comm.allReduce(mine, ReduceOp.AVG);
 *             return mine;
 *         });
 *         model.apply(gradients);
 *     }
 *     job.finish();
 * }
 * }
 *
 * <p>The job's communicator and all that are {@linkplain Communicator#split split} from it fail together. When the
 * job shrinks or grows, it closes the old splits, and a callback makes new ones.
 *
 * <p>An instance belongs to one thread. Every rank of the job must use one, including those that join later.
 */
public final class Elastic implements AutoCloseable {
    private static final long NO_STATE = -1;
    /** Without a limit, a failure that removes no rank, such as a deadlock in the step, would be retried for ever. */
    private static final int MAX_RETRIES_WITHOUT_LOSS = 3;
    /** The causes of an exception can form a cycle. */
    private static final int MAX_CAUSES = 16;

    private final Consumer<Communicator> shareState;
    private final Consumer<Communicator> rebuild;
    /** They stay open until the next attempt, because a step's result may lie in their memory. */
    private final List<Splits> oldSplits = new ArrayList<>();

    private Communicator comm;
    private Splits splits;
    private long steps;
    private boolean hasShared;
    private boolean hasRebuilt;
    private boolean inAttempt;
    private int retriesWithoutLoss;

    /**
     * Takes over a communicator, and gives this rank the job's state. The example above shows its use.
     *
     * @param shareState sends rank 0's state, including its position in the work, to all other ranks. It runs on all
     *     ranks at the start and whenever ranks have joined, and may run again if that fails
     */
    public Elastic(Communicator comm, Consumer<Communicator> shareState) {
        this(comm, shareState, _ -> {});
    }

    /**
     * Takes over a communicator, for a job that has splits or anything else that depends on who its ranks are.
     *
     * {@snippet :
     * Communicator[] row = new Communicator[1];
     * Elastic job = new Elastic(
     *         Communicator.fromEnvironment(),
     *         comm -> comm.broadcast(state, 0),
     *         comm -> row[0] = comm.split(comm.rank() / 4, comm.rank()));
     * }
     *
     * @param shareState as for {@link #Elastic(Communicator, Consumer)}
     * @param rebuild runs on all ranks before the first step with each new communicator, and so before the job's first
     *     step too. By then the state is shared and the old splits are closed
     */
    public Elastic(Communicator comm, Consumer<Communicator> shareState, Consumer<Communicator> rebuild) {
        this.comm = comm;
        this.shareState = Objects.requireNonNull(shareState, "shareState");
        this.rebuild = Objects.requireNonNull(rebuild, "rebuild");
        splits = superviseSplits(comm);
        steps = comm.rank() == 0 ? 0 : NO_STATE;
        try {
            CommException failure = attempt(this::reconcile);
            if (failure != null) {
                recover(failure);
            }
        } catch (Exception | Error e) {
            close();
            throw e;
        }
    }

    /** Returns the current communicator, as in {@code job.communicator().invitation()}. Make calls only in steps. */
    public Communicator communicator() {
        return comm;
    }

    /**
     * Admits any new ranks, and runs a step until it has succeeded on all surviving ranks. The example above shows its
     * use. It throws if this rank is left out, or for any failure other than a lost rank or a timeout. It also recovers
     * from those two if another exception wraps them, as a future's {@code join()} does.
     *
     * @param step may run several times, so it must have no lasting effects. The calls that it starts are part of
     *     it, whether it waits for them or not: all have ended before this returns or runs it again
     */
    public <T extends @Nullable Object> T step(Function<Communicator, T> step) {
        List<T> latestResult = new ArrayList<>();
        while (true) {
            CommException failure = attempt(() -> {
                prepare();
                latestResult.addFirst(step.apply(comm));
                // The step may have left calls pending or caught a failure, which the barrier alone would not notice.
                splits.synchronize();
                comm.synchronize();
                // A rank that passes the barrier knows that every rank holds its result.
                comm.barrier();
            });
            if (failure == null || recover(failure) > steps) {
                break;
            }
            latestResult.clear();
        }
        steps++;
        retriesWithoutLoss = 0;
        return latestResult.getFirst();
    }

    /** Waits until all ranks have the last step's result. Otherwise a rank could exit while it is still needed. */
    public void finish() {
        var _ = step(_ -> true);
    }

    /** Closes the communicator and its splits. The example above shows its use. */
    @Override
    public void close() {
        try (Communicator last = comm;
                Splits _ = splits) {
            if (inAttempt) {
                // A step has thrown. Closing would wait for its futures, while the other ranks wait for this one.
                splits.spreadFailure();
                last.abort();
            }
            closeOldSplits();
        }
    }

    /** Returns the failure from which the job can recover, or null if there was none. It throws any other. */
    private @Nullable CommException attempt(Runnable calls) {
        inAttempt = true;
        try {
            calls.run();
            inAttempt = false;
            return null;
        } catch (Exception | Error thrown) { // Other languages of the JVM throw checked exceptions from any function.
            CommException failure = Stream.iterate(thrown, Objects::nonNull, Throwable::getCause)
                    .limit(MAX_CAUSES)
                    .filter(CommException.class::isInstance)
                    .map(CommException.class::cast)
                    .findFirst()
                    .orElse(null);
            if (failure instanceof RankFailedException || failure instanceof CommTimeoutException) {
                return failure;
            }
            throw thrown;
        }
    }

    private void prepare() {
        while (replace(comm.grow())) {
            reconcile();
        }
        if (!hasRebuilt) {
            closeOldSplits();
            rebuild.accept(comm);
            hasRebuilt = true;
        }
    }

    /** Shrinks until the survivors have reconciled, and returns the most steps that any of them has completed. */
    private long recover(CommException cause) {
        CommException failure = cause;
        long[] mostSteps = {0};
        while (failure != null) {
            // This ends the pending futures, and frees the ranks that wait for this one, in whichever communicator.
            splits.fail(failure);
            if (retriesWithoutLoss > MAX_RETRIES_WITHOUT_LOSS) {
                throw failure;
            }
            shrink(failure);
            failure = attempt(() -> mostSteps[0] = reconcile());
        }
        return mostSteps[0];
    }

    private void shrink(CommException cause) {
        int sizeBefore = comm.size();
        try {
            replace(comm.shrink());
        } catch (CommException e) {
            if (!e.equals(cause)) {
                e.addSuppressed(cause);
            }
            throw e;
        }
        retriesWithoutLoss = comm.size() == sizeBefore ? retriesWithoutLoss + 1 : 0;
    }

    /** Shares the state if a rank lacks it, and returns the highest step count. Ranks join only between steps. */
    private long reconcile() {
        long[] most = {steps, hasShared ? 0 : 1, comm.rank() == 0 && steps == NO_STATE ? 1 : 0};
        comm.allReduce(most, ReduceOp.MAX);
        if (most[2] == 1) {
            throw new CommException("The ranks that had the job's state were lost before they had passed it on.");
        }
        if (most[1] == 1) {
            shareState.accept(comm);
            steps = most[0];
            hasShared = true;
        }
        return most[0];
    }

    @SuppressWarnings("ReferenceEquality") // grow() returns the same object when nobody has joined.
    private boolean replace(Communicator next) {
        if (next == comm) {
            return false;
        }
        oldSplits.add(splits);
        comm = next;
        splits = superviseSplits(next);
        hasRebuilt = false;
        return true;
    }

    private void closeOldSplits() {
        while (!oldSplits.isEmpty()) {
            oldSplits.removeLast().close();
        }
    }

    private static Splits superviseSplits(Communicator comm) {
        return ((Splits.Parent) comm).superviseSplits();
    }
}
