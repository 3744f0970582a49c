package io.jccl.system.support;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Runs one piece of code for each rank, side by side. */
public final class Threads {
    private static final long TIMEOUT_SECONDS = 150L * Eventually.SLOWDOWN;

    private Threads() {}

    /** What a rank does. */
    public interface Task<T> {
        T run(int rank) throws Exception;
    }

    /** Returns the ranks' results, or fails with all their errors. */
    public static <T> List<T> results(int ranks, Task<T> task) {
        List<CompletableFuture<T>> ended = runToEnd(ranks, task);
        AssertionError failure = null;
        for (int rank = 0; rank < ranks; rank++) {
            if (ended.get(rank).isCompletedExceptionally()) {
                Throwable error = ended.get(rank).exceptionNow();
                if (failure == null) {
                    failure = new AssertionError("rank " + rank + " failed: " + error, error);
                } else {
                    failure.addSuppressed(error);
                }
            }
        }
        if (failure != null) {
            throw failure;
        }
        return ended.stream().map(CompletableFuture::resultNow).toList();
    }

    /** Returns what each rank threw, or null where it returned. */
    public static List<Throwable> errors(int ranks, Task<?> task) {
        return runToEnd(ranks, task).stream()
                .map(ended -> ended.isCompletedExceptionally() ? ended.exceptionNow() : null)
                .toList();
    }

    private static <T> List<CompletableFuture<T>> runToEnd(int ranks, Task<T> task) {
        List<CompletableFuture<T>> futures = new ArrayList<>();
        for (int i = 0; i < ranks; i++) {
            int rank = i;
            CompletableFuture<T> future = new CompletableFuture<>();
            futures.add(future);
            Thread.ofPlatform().daemon().name("rank-" + rank).start(() -> {
                try {
                    future.complete(task.run(rank));
                } catch (Throwable e) {
                    future.completeExceptionally(e);
                }
            });
        }
        try {
            CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new))
                    .exceptionally(_ -> null)
                    .get(TIMEOUT_SECONDS, TimeUnit.SECONDS);
        } catch (ExecutionException | InterruptedException | TimeoutException e) {
            throw new AssertionError("the ranks hung: " + futures, e);
        }
        return futures;
    }
}
