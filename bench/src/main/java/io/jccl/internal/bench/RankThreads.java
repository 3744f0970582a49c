package io.jccl.internal.bench;

import io.jccl.Communicator;
import io.jccl.CommunicatorBuilder;
import io.jccl.RankFailedException;
import io.jccl.internal.config.RankAndSize;
import io.jccl.internal.config.Variables;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Runs a benchmark on the ranks of this process, each on its own thread, and works out the exit status. */
public final class RankThreads {
    private RankThreads() {}

    /**
     * Returns a supplier that connects each rank of this process. The environment counts processes, and each has {@code
     * threads} ranks. A supplier blocks until all ranks have joined, so it needs a thread of its own.
     */
    public static List<Supplier<Communicator>> ranksOfThisProcess(
            Map<String, String> environment, int threads, Supplier<CommunicatorBuilder> builders) {
        RankAndSize process = RankAndSize.find(Variables.of(environment)).orElse(new RankAndSize(0, 1));
        if (process.size() == 1) {
            return builders.get().connectLocally(threads).stream()
                    .<Supplier<Communicator>>map(comm -> () -> comm)
                    .toList();
        }
        if (process.size() > Integer.MAX_VALUE / threads) {
            throw new IllegalArgumentException(process.size() + " processes of " + threads + " ranks are too many.");
        }
        if (threads == 1) {
            return List.of(builders.get()::connect);
        }
        return IntStream.range(0, threads)
                .<Supplier<Communicator>>mapToObj(thread ->
                        builders.get().rank(process.rank() * threads + thread).size(process.size() * threads)::connect)
                .toList();
    }

    /** Closes each communicator at the end. If a rank fails, that fails the others, so none is left waiting. */
    public static int run(Benchmark benchmark, List<Supplier<Communicator>> ranks, PrintStream err)
            throws InterruptedException {
        Queue<Throwable> failures = new ConcurrentLinkedQueue<>();
        AtomicBoolean wrong = new AtomicBoolean();
        List<Thread> threads = new ArrayList<>();
        for (Supplier<Communicator> rank : ranks) {
            threads.add(Thread.ofPlatform()
                    .name("jccl-bench-", threads.size())
                    .uncaughtExceptionHandler((_, failure) -> failures.add(unwrap(failure)))
                    .start(() -> {
                        try (Communicator comm = rank.get()) {
                            wrong.compareAndSet(false, !benchmark.run(comm));
                        }
                    }));
        }
        for (Thread thread : threads) {
            thread.join();
        }
        if (failures.isEmpty()) {
            return wrong.get() ? ExitStatus.WRONG_OR_SLOW : ExitStatus.SUCCESS;
        }
        Throwable cause = failures.stream()
                .filter(failure -> !(failure instanceof RankFailedException))
                .findFirst()
                .orElseGet(failures::element);
        return report(cause, err);
    }

    /** Prints a failure, with a stack trace only if it is a bug, and returns its exit status. */
    public static int report(Throwable failure, PrintStream err) {
        int status = ExitStatus.of(failure);
        if (status == ExitStatus.INTERNAL_ERROR && !(failure instanceof UncheckedIOException)) {
            failure.printStackTrace(err);
        } else {
            err.println("jccl bench: " + failure.getMessage());
        }
        return status;
    }

    private static Throwable unwrap(Throwable failure) {
        return failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
    }
}
