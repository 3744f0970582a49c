package io.jccl.internal.control.net;

import io.jccl.internal.control.message.ControlMessage;
import io.jccl.internal.control.message.ControlMessage.Decline;
import io.jccl.internal.control.message.ControlMessage.Envelope;
import io.jccl.internal.control.message.ControlMessage.Watch;
import io.jccl.internal.control.message.Failure;
import io.jccl.internal.control.message.PeerInfo;
import io.jccl.internal.util.OpenFiles;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * The idle TCP connections by which ranks detect each other's failure. After a {@link Watch} in each direction, a watch
 * carries nothing but a final message. So it shows two things that a connection in use cannot:
 *
 * <ul>
 *   <li>The kernel closes the watches of a dead process with a FIN, since they hold no unread byte, whereas a firewall
 *       sends a reset. So a FIN without a final message proves a death, once a new connection has failed too. A proxy
 *       that stops also sends a FIN, so this holds only if both ends see the same pair of socket addresses.
 *   <li>The kernel's keepalive probes only a connection with nothing in flight. So a watch breaks when the peer's host
 *       vanishes, and never while its JVM is merely paused.
 * </ul>
 *
 * <p>The network thread owns it.
 */
public final class Watches {
    private static final String INDIRECT = "the connections pass through a proxy or NAT, which can close them too";
    private static final String UNREACHED = "the connections by which ranks watch each other could not all be made";
    private static final String UNAFFORDABLE = "too few file descriptors were free to watch all ranks (ulimit -n)";

    /** What the watches ask and report. Peers are named by {@link PeerInfo#id}. */
    public interface Events {
        long epoch();

        /** Returns the final message for a peer that may not watch this rank. */
        Optional<ControlMessage> refusal(Watch request);

        void received(long peer, ControlMessage finalMessage);

        void died(long peer);

        /** A watch broke, and could not be made again. The peer may be alive. */
        void lost(long peer, String cause);
    }

    private final PeerInfo self;
    private final Dialler dialler;
    private final Events events;
    private final Map<Long, Peer> peers = new HashMap<>();
    private final Map<ControlConnection, Peer> owners = new HashMap<>();
    private final Set<Long> everWatched = new HashSet<>();
    private final Map<Long, String> unprovable = new HashMap<>();
    private final CompletableFuture<Boolean> allClosed = new CompletableFuture<>();
    private List<ControlMessage> finalMessages = List.of();

    public Watches(PeerInfo self, Dialler dialler, Events events) {
        this.self = self;
        this.dialler = dialler;
        this.events = events;
    }

    /**
     * Watches a peer. The future completes with true when the watch is established, or with false when the first
     * attempt has failed.
     *
     * @param dials whether this rank makes the connection; if not, the peer must
     */
    public CompletableFuture<Boolean> watch(PeerInfo info, boolean dials) {
        Peer peer = peer(info);
        peer.optional = false;
        if (dials) {
            peer.dialIfNeeded();
        }
        return peer.wasEstablished ? CompletableFuture.completedFuture(true) : peer.firstAttempt;
    }

    /** Watches a peer, unless this process or the peer's is short of descriptors. */
    public void watchIfAffordable(PeerInfo info) {
        if (!peers.containsKey(info.id()) && canAfford(info)) {
            Peer peer = peer(info);
            peer.optional = true;
            peer.dialIfNeeded();
        }
    }

    /** Returns whether a watch will report the peer's failure. */
    public boolean covers(long id) {
        Peer peer = peers.get(id);
        return peer != null && peer.wasEstablished;
    }

    public boolean hasEverCovered(long id) {
        return everWatched.contains(id);
    }

    /** Returns why no watch can prove a peer's death, if there is a reason that the user could remove. */
    public Optional<String> whyUnprovable(long id) {
        return Optional.ofNullable(unprovable.get(id));
    }

    /** Closes the watches with a peer. A peer that is alive and not leaving must be given a final message. */
    public void end(long id, List<ControlMessage> messages) {
        Peer peer = peers.remove(id);
        if (peer != null) {
            for (ControlConnection connection : peer.connections) {
                owners.remove(connection);
                messages.forEach(connection::send);
                connection.close();
            }
            peer.firstAttempt.complete(false);
            completeIfAllClosed();
        }
    }

    /** Sends final messages on all watches. The future completes when the peers have closed them. */
    public CompletableFuture<Boolean> leave(List<ControlMessage> messages) {
        finalMessages = messages;
        List.copyOf(owners.keySet()).forEach(connection -> messages.forEach(connection::send));
        completeIfAllClosed();
        return allClosed;
    }

    /** Handles a message from an accepted connection. Returns false if that connection is no watch. */
    boolean handle(ControlConnection connection, ControlMessage message) {
        Peer owner = owners.get(connection);
        if (owner != null) {
            owner.received(connection, message);
        } else if (message instanceof Watch request) {
            accept(connection, request);
        }
        return owner != null || message instanceof Watch;
    }

    void closed(ControlConnection connection) {
        Peer owner = owners.get(connection);
        if (owner != null) {
            owner.closed(connection);
        }
    }

    private void accept(ControlConnection connection, Watch request) {
        List<ControlMessage> refusal = events.refusal(request).map(List::of).orElse(finalMessages);
        if (refusal.isEmpty() && request.optional() && !canAfford(request.peer())) {
            refusal = List.of(new Decline());
        }
        if (refusal.isEmpty()) {
            Peer peer = peer(request.peer());
            peer.greet(connection);
            peer.confirm(connection, request);
        } else {
            refusal.forEach(connection::send);
            connection.close();
        }
    }

    /** Optional watches leave half of the process's descriptors to its links and to the user's program. */
    private boolean canAfford(PeerInfo info) {
        if (OpenFiles.hasAtMost(Math.clamp(OpenFiles.limit() / 2, 0, Integer.MAX_VALUE))) {
            unprovable.put(info.id(), UNAFFORDABLE);
            return false;
        }
        return true;
    }

    private Peer peer(PeerInfo info) {
        return peers.computeIfAbsent(info.id(), _ -> new Peer(info));
    }

    private void completeIfAllClosed() {
        if (!finalMessages.isEmpty() && owners.isEmpty()) {
            allClosed.complete(true);
        }
    }

    private final class Peer implements Dialler.Caller {
        private final PeerInfo info;
        /** Both ends replace a broken watch, so there may be two. */
        private final Set<ControlConnection> connections = new HashSet<>();
        /** Those whose FIN proves a death: they are direct, and the peer has agreed to send a final message on them. */
        private final Set<ControlConnection> conclusive = new HashSet<>();

        private final CompletableFuture<Boolean> firstAttempt = new CompletableFuture<>();
        private boolean optional;
        private boolean wasEstablished;
        private boolean dialling;
        private boolean endedWithFin;
        private boolean redialledAfterFin;

        Peer(PeerInfo info) {
            this.info = info;
        }

        void dialIfNeeded() {
            if (needsDial() && !dialling) {
                dialling = true;
                dialler.dial(info, this);
            }
        }

        void greet(ControlConnection connection) {
            connections.add(connection);
            owners.put(connection, this);
            connection.send(new Watch(events.epoch(), self, optional, connection.local(), connection.remote()));
        }

        void confirm(ControlConnection connection, Watch theirs) {
            // Ports alone would let plain NAT through, but a proxy's own source port can match by chance.
            if (theirs.local().equals(connection.remote()) && theirs.remote().equals(connection.local())) {
                conclusive.add(connection);
                unprovable.remove(info.id());
            } else {
                unprovable.put(info.id(), INDIRECT);
            }
            dialler.reached(info.id());
            everWatched.add(info.id());
            optional = false;
            wasEstablished = true;
            endedWithFin = false;
            firstAttempt.complete(true);
        }

        @Override
        public boolean isWaiting() {
            dialling &= needsDial() && isWanted();
            return dialling;
        }

        @Override
        public void opened(ControlConnection connection) {
            dialling = false;
            redialledAfterFin = endedWithFin;
            endedWithFin = false;
            if (isWanted() && connections.isEmpty()) {
                greet(connection);
            } else {
                connection.close();
            }
        }

        @Override
        public void received(ControlConnection connection, ControlMessage message) {
            switch (message) {
                case Watch answer when answer.peer().id() == info.id() -> confirm(connection, answer);
                case Watch _ when redialledAfterFin -> died();
                case Watch _ -> unreachable("its port, which another rank has taken");
                case Decline _ -> {
                    unprovable.put(info.id(), UNAFFORDABLE);
                    end(info.id(), List.of());
                }
                // A peer sends a failure here only just before its final message.
                case Envelope envelope when envelope.body() instanceof Failure -> events.received(info.id(), message);
                default -> {
                    events.received(info.id(), message);
                    end(info.id(), List.of());
                }
            }
        }

        @Override
        public void closed(ControlConnection connection) {
            if (owners.remove(connection) != null) {
                connections.remove(connection);
                endedWithFin |= conclusive.remove(connection) && connection.endedWithFin();
                dialIfNeeded();
                completeIfAllClosed();
            }
        }

        @Override
        public void failed(boolean refused) {
            firstAttempt.complete(false);
            if (endedWithFin) {
                died();
            }
        }

        @Override
        public void unreachable(String cause) {
            end(info.id(), List.of());
            if (wasEstablished) {
                events.lost(info.id(), cause);
            } else {
                unprovable.put(info.id(), UNREACHED);
            }
        }

        private void died() {
            end(info.id(), List.of());
            events.died(info.id());
        }

        /** A FIN is checked at once, even if a second watch remains, which may have been reset at the other end. */
        private boolean needsDial() {
            return connections.isEmpty() || endedWithFin;
        }

        private boolean isWanted() {
            return finalMessages.isEmpty() && equals(peers.get(info.id()));
        }
    }
}
