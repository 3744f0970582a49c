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
 * Connects a communicator on a thread of its own. A Python thread looks after it in short steps, between which it heeds
 * signals and runs the all-gathers through PyTorch's store. That thread keeps the deadline for them.
 */
final class Joining {
    /** {@code _comm.py} numbers them alike. */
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

    private Joining(CommunicatorBuilder builder) {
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
     * The text is the job's secret, or empty for the user's own. The extras are the rank, the size, the timeout in
     * milliseconds, and 1 if the tuning file is for this layout.
     */
    static Joining start(Request request) {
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
        Joining joining = new Joining(builder);
        joining.thread.start();
        return joining;
    }

    /** The text is all ranks' strings, a line each, if the last step asked for them. The reply is this rank's next. */
    Step advance(Request request) {
        if (!request.text().isEmpty()) {
            incoming.add(request.text());
        }
        String mine;
        try {
            mine = outgoing.poll(STEP_MILLIS, TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            throw new IllegalStateException("Nothing interrupts Python's threads here.", e);
        }
        if (mine == null) {
            return Step.UNDER_WAY;
        }
        request.reply(mine);
        return mine.isEmpty() ? Step.JOINED : Step.NEEDS_ALL_GATHER;
    }

    /** Returns the result, or throws what connecting has thrown. */
    Communicator communicator() {
        return Futures.outcomeOf(joined);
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
