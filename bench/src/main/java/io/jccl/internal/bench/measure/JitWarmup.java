package io.jccl.internal.bench.measure;

import com.sun.management.OperatingSystemMXBean;
import io.jccl.Communicator;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/**
 * Repeats a benchmark's own measurements until the JIT compiler is nearly idle on every rank. The whole measurement
 * must be repeated, because the JVM discards compiled code when it first takes a new branch.
 */
public final class JitWarmup {
    private static final Duration WINDOW = Duration.ofMillis(400);
    /** Linux counts a process's CPU time in ticks, so in a shorter window one tick could look like compiling. */
    private static final Duration SHORTEST_WINDOW = Duration.ofMillis(200);

    private static final double QUIET_SHARE_OF_WINDOW = 0.1;
    private static final Duration SLEEP = Duration.ofMillis(50);
    private static final int MAX_ATTEMPTS = 5;

    private static final long BUSY = 0;
    private static final long QUIET = 1;
    private static final long OUT_OF_TIME = 2;

    private JitWarmup() {}

    /** Runs the steps in turn. Every rank must call it, and all stop after the same step. */
    public static void run(Communicator comm, Duration limit, List<Runnable> steps) {
        if (limit.isZero()) {
            return;
        }
        ResultExchange exchange = new ResultExchange(comm);
        long start = System.nanoTime();
        long windowStart = start;
        long backgroundBefore = backgroundNanos();
        long state = BUSY;
        while (true) {
            for (Runnable step : steps) {
                step.run();
                if (isOver(exchange.gather(System.nanoTime() - start > limit.toNanos() ? OUT_OF_TIME : state))) {
                    return;
                }
            }
            long windowNanos = System.nanoTime() - windowStart;
            if (windowNanos >= WINDOW.toNanos()) {
                state = stateOf(backgroundNanos() - backgroundBefore, windowNanos);
                awaitCompiler();
                backgroundBefore = backgroundNanos();
                windowStart = System.nanoTime();
            }
        }
    }

    /** Repeats a measurement, within the limit, if a compiler was busy during it. Every rank must call it. */
    public static <T> T measureWhenQuiet(Communicator comm, Duration limit, Supplier<T> measurement) {
        ResultExchange exchange = new ResultExchange(comm);
        long start = System.nanoTime();
        for (int attempt = 1; ; attempt++) {
            long attemptStart = System.nanoTime();
            long backgroundBefore = backgroundNanos();
            T result = measurement.get();
            long end = System.nanoTime();
            long state = stateOf(
                    backgroundNanos() - backgroundBefore, Math.max(end - attemptStart, SHORTEST_WINDOW.toNanos()));
            if (isOver(exchange.gather(end - start > limit.toNanos() ? OUT_OF_TIME : state))
                    || attempt == MAX_ATTEMPTS) {
                return result;
            }
            awaitCompiler();
        }
    }

    /** Sleeps briefly, and longer while the compiler works. On few cores, a polling rank would halve its speed. */
    public static void awaitCompiler() {
        for (long sleeps = WINDOW.dividedBy(SLEEP); sleeps > 0; sleeps--) {
            long before = backgroundNanos();
            LockSupport.parkNanos(SLEEP.toNanos());
            if (backgroundNanos() - before < SLEEP.toNanos() / 4) {
                return;
            }
        }
    }

    private static long stateOf(long backgroundNanos, long windowNanos) {
        return backgroundNanos < QUIET_SHARE_OF_WINDOW * windowNanos ? QUIET : BUSY;
    }

    private static boolean isOver(long[] states) {
        return Arrays.stream(states).anyMatch(each -> each == OUT_OF_TIME)
                || Arrays.stream(states).allMatch(each -> each == QUIET);
    }

    /**
     * Returns the CPU time of the JVM's internal threads. The compiler's own counter is no substitute, because it rises
     * only when a method is finished, which can take a second.
     */
    private static long backgroundNanos() {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        long ofJavaThreads = Arrays.stream(threads.getAllThreadIds())
                .map(thread -> Math.max(0, threads.getThreadCpuTime(thread)))
                .sum();
        return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getProcessCpuTime() - ofJavaThreads;
    }
}
