package io.jccl.internal.control;

import io.jccl.internal.util.Deadline;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Finds the ranks that are frozen or cut off. A rank that is only busy answers from its network's thread. */
public final class PingRound {
    private static final Duration TIME_TO_ANSWER = Duration.ofSeconds(1);
    private static final Duration POLL_INTERVAL = Duration.ofMillis(2);

    private PingRound() {}

    /** Asks all peers, and returns those that have not answered in a second, or by the time that the job fails. */
    public static List<Integer> silentRanks(ControlPlane control) {
        List<Integer> silent = new ArrayList<>(StatusQuery.ofAll(control).peers());
        Deadline deadline = new Deadline(TIME_TO_ANSWER);
        while (!silent.isEmpty() && control.failure() == null && !deadline.isPast()) {
            Deadline.awaitUninterruptibly(new CompletableFuture<>(), POLL_INTERVAL);
            silent.removeIf(peer -> control.statuses().containsKey(peer) || control.isGone(peer));
        }
        return silent;
    }
}
