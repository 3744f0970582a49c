package io.jccl.spark;

import io.jccl.KeyValueStore;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import org.apache.spark.BarrierTaskContext;
import org.jspecify.annotations.Nullable;

/**
 * A store in which each put is one of Spark's all-gathers, so all tasks must put equally often. Spark waits a year in
 * an all-gather and ignores interrupts. Here another thread does that, while JCCL polls with its own deadline. The
 * task's thread owns it.
 */
final class BarrierStore implements KeyValueStore {
    private static final char SEPARATOR = '=';

    private final BarrierTaskContext task;
    private final Map<String, String> values = new ConcurrentHashMap<>();
    private CompletableFuture<Void> round = CompletableFuture.completedFuture(null);

    BarrierStore(BarrierTaskContext task) {
        this.task = task;
    }

    @Override
    public void put(String key, String value) {
        round = round.thenRunAsync(
                () -> {
                    for (String entry : task.allGather(key + SEPARATOR + value)) {
                        int end = entry.indexOf(SEPARATOR);
                        values.put(entry.substring(0, end), entry.substring(end + 1));
                    }
                },
                Thread.ofPlatform().daemon().name("jccl-spark-join")::start);
    }

    @Override
    public @Nullable String get(String key) throws InterruptedException, ExecutionException {
        if (round.isCompletedExceptionally()) {
            round.get();
        }
        return values.get(key);
    }

    /** Ends an all-gather that still waits, and returns whether there was one. The task must then fail. */
    boolean abandon() {
        boolean waiting = !round.isDone();
        if (waiting) {
            // Spark leaves an all-gather only for a task that has been killed.
            task.markInterrupted("JCCL has stopped waiting for the other tasks.");
        }
        return waiting;
    }
}
