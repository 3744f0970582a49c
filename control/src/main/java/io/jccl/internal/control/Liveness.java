package io.jccl.internal.control;

import io.jccl.internal.control.message.PeerInfo;
import io.jccl.internal.control.net.Watches;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.SocketChannel;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * Whom a rank watches, and whom it knows to have ended. A rank has ended if it said goodbye, if a {@linkplain Watches
 * watch} saw it die, or if it was never watched and its port on this host is free. A reset or a refusal proves nothing.
 * The network's thread owns it.
 */
final class Liveness {
    /** Beside the hub, a rank watches this many on each side. They are spread out, lest they all share its host. */
    private static final int WATCHES_EACH_WAY = 8;

    private final PeerInfo self;
    private final Watches watches;
    private final Set<Long> ended = new HashSet<>();

    Liveness(PeerInfo self, Watches watches) {
        this.self = self;
        this.watches = watches;
    }

    /** Returns whether two ranks of a job watch each other, if they are in different processes. */
    static boolean arePartners(int one, int other, int size) {
        int distance = Math.min(Math.abs(one - other), size - Math.abs(one - other));
        return one == ControlPlane.ROOT
                || other == ControlPlane.ROOT
                || IntStream.rangeClosed(1, WATCHES_EACH_WAY)
                        .anyMatch(step -> distance == Math.round(step * size / (2.0 * WATCHES_EACH_WAY + 1)));
    }

    /** Watches this rank's partners in a roster. The future completes when each watch stands or has failed once. */
    CompletableFuture<?> watchPartners(Roster roster) {
        ended.removeIf(id -> roster.rankOf(id) == Roster.NOT_A_MEMBER);
        int rank = roster.rankOf(self.id());
        return CompletableFuture.allOf(IntStream.range(0, roster.size())
                .filter(peer -> arePartners(rank, peer, roster.size()))
                .mapToObj(peer -> watch(roster.peer(peer), peer < rank))
                .toArray(CompletableFuture<?>[]::new));
    }

    /** Returns whether the peer's end will be known, once that is settled. Ranks of one process die together. */
    CompletableFuture<Boolean> watch(PeerInfo peer, boolean dials) {
        if (hasEnded(peer.id()) || (isOnThisHost(peer) && peer.pid() == self.pid())) {
            return CompletableFuture.completedFuture(!hasEnded(peer.id()));
        }
        return watches.watch(peer, dials);
    }

    void ended(long id) {
        ended.add(id);
        watches.end(id, List.of());
    }

    boolean hasEnded(long id) {
        return ended.contains(id);
    }

    /**
     * Returns whether this host's kernel shows that a peer has ended, whatever a firewall says. A peer that was watched
     * does not count: it may have gone on without this rank first, and said so on a watch that broke.
     */
    boolean hasFreedItsPort(PeerInfo peer, InetSocketAddress address) {
        if (!isOnThisHost(peer) || watches.hasEverCovered(peer.id())) {
            return false;
        }
        try (SocketChannel probe = SocketChannel.open()) {
            probe.setOption(StandardSocketOptions.SO_REUSEADDR, true).bind(address);
            return true;
        } catch (IOException inUse) {
            return false;
        }
    }

    private boolean isOnThisHost(PeerInfo peer) {
        return peer.host().equals(self.host())
                && peer.address().getAddress().equals(self.address().getAddress());
    }
}
