package io.jccl.internal.cli.launch;

import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** The threads that copy the ranks' output to a sink. One thread starts them; any may wait for them. */
final class OutputThreads {
    private final OutputSink sink;
    private final Duration silenceAtEnd;
    private final Consumer<LaunchEvent> events;
    private final List<Thread> threads = new CopyOnWriteArrayList<>();

    OutputThreads(OutputSink sink, Duration silenceAtEnd, Consumer<LaunchEvent> events) {
        this.sink = sink;
        this.silenceAtEnd = silenceAtEnd;
        this.events = events;
    }

    void start(Runnable task) {
        threads.add(Thread.ofPlatform().daemon().name("jccl-relay").start(task));
    }

    void start(InputStream stream, Relay relay) {
        start(() -> {
            try (stream) {
                relay.copy(stream);
            } catch (IOException e) {
                events.accept(new LaunchEvent.ClosedConsole());
            }
        });
    }

    /**
     * Waits for the remaining output, however slowly the sink takes it. But it stops waiting for a silent stream, which
     * a background process of a rank may hold open.
     */
    void drain() throws InterruptedException {
        long writesBefore = -1;
        for (Thread thread : threads) {
            while (!thread.join(silenceAtEnd)) {
                long writes = sink.finishedWrites();
                if (writes == writesBefore) {
                    return;
                }
                writesBefore = writes;
            }
        }
    }

    /** Waits for the last output, but no longer than the limit. */
    void await(Duration limit) throws InterruptedException {
        long deadline = System.nanoTime() + limit.toNanos();
        for (Thread thread : threads) {
            thread.join(Duration.ofNanos(deadline - System.nanoTime()));
        }
    }
}
