package io.jccl.internal.exec;

import io.jccl.RankFailedException;
import io.jccl.internal.Words;
import io.jccl.internal.control.Inquiry;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Looks into transfers that have stalled: whom they wait for, and whether those ranks are still there. */
final class TransferReview {
    /** A peer that leaves breaks its links, and the control plane may learn of that a little later. */
    private static final int REVIEWS_TO_EXPLAIN_A_BREAKAGE = 15;

    private final Transfers transfers;
    private final Inquiry inquiry;
    private final int rank;
    private final int size;
    private final Set<Integer> asked = new HashSet<>();
    private final Set<Integer> seenGone = new HashSet<>();
    private final Map<Integer, Integer> reviewsSinceBreakage = new HashMap<>();
    private @Nullable RankFailedException failedReceive;
    private boolean closing;

    TransferReview(Transfers transfers, Inquiry inquiry, int rank, int size) {
        this.transfers = transfers;
        this.inquiry = inquiry;
        this.rank = rank;
        this.size = size;
    }

    /** Says that the communicator makes no more calls, so that none relies on what it now waits for. */
    void noteClosing() {
        closing = true;
    }

    /** Throws if a receive has failed alone since the last time. */
    void reportFailedReceive() {
        RankFailedException failure = failedReceive;
        if (failure != null) {
            failedReceive = null;
            throw failure;
        }
    }

    /** Adds the transfers that the program waits for, with their peers. */
    void addBlockers(Blockers blockers) {
        Set<Transfer> awaited = new HashSet<>();
        for (Transfer transfer : transfers.pending().reversed()) {
            if (transfer.required
                    || transfer.batch.isAwaited()
                    || transfer.followers.stream().anyMatch(awaited::contains)) {
                awaited.add(transfer);
            }
        }
        for (Transfer transfer : transfers.pending()) {
            if (awaited.contains(transfer) && !transfer.held) {
                blockers.addTransfer(describe(transfer), peersOf(transfer));
            }
        }
    }

    /** Opens the links on which awaited peers try to send, so that what they send early can be taken in. */
    void openLinksOfSenders(List<Integer> awaited) {
        awaited.stream().filter(inquiry::isSendingHere).forEach(transfers::link);
    }

    /**
     * Ends the transfers that need a peer that has gone. The links must have been drained since the last review, since
     * a peer counts as absent only if polling after its going has brought nothing.
     */
    void endThoseWithAbsentPeers() {
        Set<Integer> needed = new HashSet<>();
        for (Transfer transfer : List.copyOf(transfers.pending())) {
            if (!transfer.held) {
                List<Integer> peers = peersOf(transfer);
                needed.addAll(peers);
                if (peers.isEmpty()) {
                    end(transfer);
                }
            }
        }
        needed.forEach(this::watch);
    }

    /**
     * A receive that stood ready for a message that never came harms nobody, so it fails alone once the program looks
     * at its future. But the job fails if another call would go on with the buffer as if it had been filled.
     */
    private void end(Transfer transfer) {
        int peer = transfer.peer() != Header.ANY_SOURCE ? transfer.peer() : rank == 0 ? 1 : 0;
        boolean reliedOn =
                (transfer.required && !closing) || transfer.followers.stream().anyMatch(Transfer::isSend);
        if (transfer.isSend() || transfer.matched || !transfer.batch.isAsync() || reliedOn) {
            throw inquiry.absent(peer);
        }
        if (!closing && !transfer.batch.isWatched()) {
            return;
        }
        String who = transfer.peer() == Header.ANY_SOURCE ? "All other ranks have" : "Rank " + peer + " has";
        failedReceive = new RankFailedException(
                peer, "%s left the job, so %s on rank %d has no sender.".formatted(who, transfer.header(), rank));
        transfers.withdraw(transfer, failedReceive);
    }

    /** One question opens a control connection, over which the peer's going is then heard. */
    private void watch(int peer) {
        if (inquiry.isGone(peer)) {
            seenGone.add(peer);
            return;
        }
        LinkException breakage = transfers.link(peer).receiver().breakage();
        if (asked.add(peer) || breakage != null) {
            inquiry.ask(peer);
        }
        if (breakage != null && reviewsSinceBreakage.merge(peer, 1, Integer::sum) > REVIEWS_TO_EXPLAIN_A_BREAKAGE) {
            throw breakage;
        }
    }

    /** Returns the ranks that could still serve a transfer. */
    private List<Integer> peersOf(Transfer transfer) {
        IntStream peers = transfer.peer() == Header.ANY_SOURCE
                ? IntStream.range(0, size).filter(peer -> peer != rank)
                : IntStream.of(transfer.peer());
        return peers.filter(peer -> !isAbsent(peer)).boxed().toList();
    }

    private boolean isAbsent(int peer) {
        return seenGone.contains(peer) && !transfers.link(peer).mayStillDeliver();
    }

    /** A wrong tag looks like a missing message, so this tells which tags have come. */
    private String describe(Transfer transfer) {
        List<Integer> tags = transfers.opened().stream()
                .filter(link -> !transfer.isSend() && !transfer.matched)
                .filter(link -> transfer.peer() == Header.ANY_SOURCE || transfer.peer() == link.peer())
                .flatMap(link -> link.receiver().unexpected().stream())
                .map(message -> message.tag)
                .distinct()
                .limit(8)
                .toList();
        return transfer.header() + (tags.isEmpty() ? "" : " while messages with tag " + Words.runs(tags) + " wait");
    }
}
