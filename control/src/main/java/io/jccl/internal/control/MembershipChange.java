package io.jccl.internal.control;

import io.jccl.CommException;
import io.jccl.CommTimeoutException;
import io.jccl.internal.control.membership.Consensus;
import io.jccl.internal.control.message.ControlMessage;
import io.jccl.internal.control.message.PeerInfo;
import io.jccl.internal.net.NetworkThread;
import io.jccl.internal.util.Formats;
import io.jccl.internal.util.OpenFiles;
import io.jccl.internal.util.Stalls;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;

/** Runs a {@link Consensus}: it supplies the ticks, the deadline and the messaging. The network thread owns it. */
final class MembershipChange {
    private static final Duration TICK = Duration.ofMillis(200);
    /** How long to wait for a rank that has already caused a timeout, or that cannot be reached. */
    private static final long SUSPECTS_TICKS = 10;
    /** How long the network gets to heal, once all ranks that are still awaited cannot be reached. */
    private static final long CUT_OFF_TICKS = 25;

    private final NetworkThread network;
    private final ControlPlane plane;
    private final Roster roster;
    private final List<Integer> suspects;
    private final Peers peers;
    private final Consensus consensus;
    private final long lastTick;
    private final Duration timeout;
    private final CompletableFuture<List<PeerInfo>> outcome = new CompletableFuture<>();
    private long ticks;
    private long ticksCutOff;

    /** This rank's input to the vote. The suspects are the ranks that have caused a timeout. */
    record Request(List<PeerInfo> newcomers, List<Integer> suspects, Duration timeout) {}

    MembershipChange(
            NetworkThread network,
            ControlPlane plane,
            Request request,
            Peers peers,
            BiConsumer<PeerInfo, ControlMessage> send) {
        this.network = network;
        this.plane = plane;
        this.peers = peers;
        roster = plane.roster();
        int self = plane.rank();
        suspects = request.suspects();
        timeout = request.timeout();
        long timeoutTicks = Math.max(SUSPECTS_TICKS, request.timeout().dividedBy(TICK));
        // A leader can fall silent just as the wait for another rank ends.
        lastTick = 2 * timeoutTicks + SUSPECTS_TICKS;
        consensus = new Consensus(
                roster.peers(),
                self,
                request.newcomers(),
                rank -> suspects.contains(rank) || isUnreachable(rank) ? SUSPECTS_TICKS : timeoutTicks,
                (rank, message) -> {
                    if (rank == self) {
                        network.execute(() -> received(self, message));
                    } else {
                        send.accept(roster.peer(rank), message);
                    }
                });
    }

    CompletableFuture<List<PeerInfo>> outcome() {
        return outcome;
    }

    void tick() {
        List<Integer> silent = consensus.silentFor(SUSPECTS_TICKS);
        ticksCutOff = !silent.isEmpty() && silent.stream().allMatch(this::isUnreachable) ? ticksCutOff + 1 : 0;
        if (network.isOutOfDescriptors()) {
            outcome.completeExceptionally(new CommException(
                    "Rank " + plane.rank() + " cannot connect to the other survivors. " + OpenFiles.shortage()));
        } else if (ticks++ > lastTick || ticksCutOff > CUT_OFF_TICKS) {
            outcome.completeExceptionally(new CommTimeoutException("The ranks could not agree on who goes on: "
                    + Formats.ranks(silent) + " did not answer, but may be alive. Those"
                    + " that did answer must be more than half of all, or both sides of a partition could go on."
                    + explainUnproved(silent)));
        }
        if (step(consensus::tick)) {
            if (ticks == Stalls.TIME_TO_WARN.dividedBy(TICK) && !silent.isEmpty()) {
                Stalls.warn("Rank " + plane.rank(), "in shrink() or grow() for " + Formats.ranks(silent), timeout);
            }
            network.schedule(TICK, this::tick);
        }
    }

    void received(int from, ControlMessage message) {
        step(() -> consensus.received(from, message));
    }

    void died(int rank) {
        step(() -> consensus.died(rank));
    }

    void refused(int rank) {
        step(() -> consensus.refused(rank));
    }

    private boolean isUnreachable(int rank) {
        return peers.isUnreachable(roster.peer(rank));
    }

    private String explainUnproved(List<Integer> silent) {
        Map<String, List<Integer>> ranksByReason = new TreeMap<>();
        for (int rank : silent) {
            peers.whyUnprovable(roster.peer(rank))
                    .ifPresent(reason -> ranksByReason
                            .computeIfAbsent(reason, _ -> new ArrayList<>())
                            .add(rank));
        }
        return ranksByReason.entrySet().stream()
                .map(entry -> " A death of " + Formats.ranks(entry.getValue()) + " cannot be proved, because "
                        + entry.getKey() + ".")
                .collect(Collectors.joining());
    }

    private boolean step(Runnable event) {
        if (!outcome.isDone()) {
            event.run();
            consensus.outcome().ifPresent(this::complete);
        }
        return !outcome.isDone();
    }

    /** Ranks that were silent and have since left may have finished the job on the other side of a partition. */
    private void complete(List<PeerInfo> next) {
        long survivors = next.stream().filter(roster.peers()::contains).count();
        List<Integer> exited = suspects.stream()
                .filter(rank -> plane.finalStatus(rank) != null)
                .toList();
        if (!exited.isEmpty() && 2 * survivors < roster.size()) {
            outcome.completeExceptionally(new CommTimeoutException(
                    "Fewer than half the ranks are left, and " + Formats.ranks(exited) + " fell silent before exiting."
                            + " The others may have gone on without these, so these must not.",
                    exited));
        } else {
            outcome.complete(next);
        }
    }
}
