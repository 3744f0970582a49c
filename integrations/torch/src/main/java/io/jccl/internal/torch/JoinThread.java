package io.jccl.internal.torch;

import io.jccl.Communicator;
import io.jccl.CommunicatorBuilder;
import io.jccl.internal.config.Variable;
import io.jccl.internal.config.Variables;
import io.jccl.internal.setup.Settings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/**
 * Connects a communicator on a thread of its own. A Python thread polls it in short steps, between which it runs
 * signal handlers and makes the all-gathers through PyTorch's store. That thread enforces their deadline.
 */
final class JoinThread {
    /** {@code _comm.py} has the same ordinals. */
    enum Step {
        UNDER_WAY,
        NEEDS_ALL_GATHER,
        JOINED
    }

    private static final long STEP_MILLIS = 50;

    /** This rank's strings for the all-gathers, and an empty one when the thread is done. */
    private final BlockingQueue<String> outgoing = new LinkedBlockingQueue<>();

    private final BlockingQueue<String> incoming = new LinkedBlockingQueue<>();
    private final CompletableFuture<Communicator> joined = new CompletableFuture<>();
    private final Thread thread;

    private JoinThread(CommunicatorBuilder builder) {
        thread = Thread.ofPlatform().daemon().name("jccl-join").unstarted(() -> connect(builder));
    }

    /** Returns {@code JCCL_TIMEOUT}, or else the group's. */
    static long timeoutMillis(long groupsMillis) {
        String text = givenTimeout();
        return text.isBlank()
                ? groupsMillis
                : Settings.readLeniently(Variables.of(Map.of()).with(Variable.TIMEOUT, text))
                        .timeout()
                        .toMillis();
    }

    /**
     * The request's text is the job's secret, or is empty if the user's own secret applies. The extras are the rank,
     * the size, the timeout in milliseconds, and 1 if the tuning file is for this layout.
     */
    static JoinThread start(Request request) {
        long[] extras = request.extras();
        CommunicatorBuilder builder =
                Communicator.builder().rank((int) extras[0]).size((int) extras[1]);
        if (givenTimeout().isBlank()) {
            builder.timeout(Duration.ofMillis(extras[2]));
        }
        if (extras[3] == 0) {
            builder.tuningFile(Path.of(""));
        }
        if (!request.text().isEmpty()) {
            builder.secret(request.text());
        }
        JoinThread join = new JoinThread(builder);
        join.thread.start();
        return join;
    }

    /**
     * Waits briefly for this rank's next string, and writes it as the reply. If the last step asked for an all-gather,
     * the request's text holds its result, with one line for each rank.
     */
    Step advance(Request request) throws InterruptedException {
        if (!request.text().isEmpty()) {
            incoming.add(request.text());
        }
        String mine = outgoing.poll(STEP_MILLIS, TimeUnit.MILLISECONDS);
        if (mine == null) {
            return Step.UNDER_WAY;
        }
        request.reply(mine);
        return mine.isEmpty() ? Step.JOINED : Step.NEEDS_ALL_GATHER;
    }

    /** Returns the result, or throws a CompletionException if connecting has failed. */
    Communicator communicator() {
        return joined.join();
    }

    void cancel() {
        thread.interrupt();
        var _ = joined.thenAccept(Communicator::close);
    }

    private void connect(CommunicatorBuilder builder) {
        try {
            joined.complete(builder.connect(this::allGather));
        } catch (RuntimeException | Error e) {
            joined.completeExceptionally(e);
        }
        outgoing.add("");
    }

    private List<String> allGather(String mine) throws InterruptedException {
        outgoing.add(mine);
        return incoming.take().lines().toList();
    }

    private static String givenTimeout() {
        return System.getenv().getOrDefault(Variable.TIMEOUT.fullName(), "");
    }
}
