package io.jccl.internal.control.net;

import io.jccl.internal.control.message.ControlMessage;
import io.jccl.internal.control.message.ControlMessage.Envelope;
import io.jccl.internal.control.message.ControlMessage.Watch;
import io.jccl.internal.control.message.Failure;
import io.jccl.internal.control.message.PeerInfo;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * The connections by which two ranks watch each other. After a {@link Watch} each way they carry nothing but a last
 * message, and that is why they show what a connection in use cannot:
 *
 * <ul>
 *   <li>The kernel ends the watches of a dead process with a FIN, since no byte lies unread in them. A firewall sends
 *       a reset. So a FIN with no last message before it shows a death, once a new connection has failed too: a proxy
 *       also closes idle connections in that way.
 *   <li>The kernel's keepalive probes only a connection with nothing in flight. So a watch breaks when its peer's host
 *       vanishes, and never while a JVM is merely paused.
 * </ul>
 *
 * <p>The network's thread owns it.
 */
public final class Watches {
    /** What the watches need and find out. Peers go by their cards' ids. */
    public interface Events {
        /** Returns what this rank opens a watch with, and confirms one with. */
        Watch greeting();

        /** Returns the last message for a peer that may not watch this rank. */
        Optional<ControlMessage> refusal(Watch request);

        void received(long peer, ControlMessage lastMessage);

        void died(long peer);

        /** A watch broke, and could not be made again. The peer may be alive. */
        void lost(long peer, String cause);
    }

    private final Dialler dialler;
    private final Events events;
    private final Map<Long, Peer> peers = new HashMap<>();
    private final Map<ControlConnection, Peer> owners = new HashMap<>();
    private final Set<Long> everWatched = new HashSet<>();
    private final CompletableFuture<Boolean> allClosed = new CompletableFuture<>();
    private List<ControlMessage> finalMessages = List.of();

    public Watches(Dialler dialler, Events events) {
        this.dialler = dialler;
        this.events = events;
    }

    /**
     * Sees to a watch with a peer. The future says whether it stands, or whether the first attempt has failed.
     *
     * @param dials whether this rank makes the connection; if not, the peer must
     */
    public CompletableFuture<Boolean> watch(PeerInfo info, boolean dials) {
        Peer peer = peer(info);
        if (dials) {
            peer.dialIfNeeded();
        }
        return peer.wasEstablished ? CompletableFuture.completedFuture(true) : peer.firstAttempt;
    }

    /** Returns whether a watch will tell what becomes of a peer. */
    public boolean covers(long id) {
        Peer peer = peers.get(id);
        return peer != null && peer.wasEstablished;
    }

    public boolean hasEverCovered(long id) {
        return everWatched.contains(id);
    }

    /** Ends the watches with a peer. If it is alive and not leaving, it must get a last message. */
    public void end(long id, List<ControlMessage> finalMessages) {
        Peer peer = peers.remove(id);
        if (peer != null) {
            for (ControlConnection connection : peer.connections) {
                owners.remove(connection);
                finalMessages.forEach(connection::send);
                connection.close();
            }
            peer.firstAttempt.complete(false);
            completeIfAllClosed();
        }
    }

    /** Sends last messages on all watches, and completes when the peers have hung up. */
    public CompletableFuture<Boolean> leave(List<ControlMessage> messages) {
        finalMessages = messages;
        List.copyOf(owners.keySet()).forEach(connection -> messages.forEach(connection::send));
        completeIfAllClosed();
        return allClosed;
    }

    /** Takes a message from a connection that the port accepted. Returns false if that is no watch. */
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
        if (refusal.isEmpty()) {
            Peer peer = peer(request.peer());
            peer.greet(connection);
            peer.confirm(connection);
        } else {
            refusal.forEach(connection::send);
            connection.close();
        }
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
        /** Only on these has the peer undertaken to send a last message. */
        private final Set<ControlConnection> confirmed = new HashSet<>();

        private final CompletableFuture<Boolean> firstAttempt = new CompletableFuture<>();
        private boolean wasEstablished;
        private boolean dialling;
        private boolean endedWithFin;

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
            connection.send(events.greeting());
        }

        void confirm(ControlConnection connection) {
            confirmed.add(connection);
            dialler.reached(info.id());
            everWatched.add(info.id());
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
            endedWithFin = false;
            if (isWanted() && connections.isEmpty()) {
                greet(connection);
            } else {
                connection.close();
            }
        }

        @Override
        public void received(ControlConnection connection, ControlMessage message) {
            if (!(message instanceof Watch answer)) {
                events.received(info.id(), message);
                // A failure is only sent ahead of a goodbye.
                if (!(message instanceof Envelope envelope && envelope.body() instanceof Failure)) {
                    end(info.id(), List.of());
                }
            } else if (answer.peer().id() == info.id()) {
                confirm(connection);
            } else {
                unreachable("its port, which another rank has taken");
            }
        }

        @Override
        public void closed(ControlConnection connection) {
            if (owners.remove(connection) != null) {
                connections.remove(connection);
                endedWithFin |= confirmed.remove(connection) && connection.endedWithFin();
                dialIfNeeded();
                completeIfAllClosed();
            }
        }

        @Override
        public void failed(boolean refused) {
            firstAttempt.complete(false);
            if (endedWithFin) {
                end(info.id(), List.of());
                events.died(info.id());
            }
        }

        @Override
        public void unreachable(String cause) {
            end(info.id(), List.of());
            if (wasEstablished) {
                events.lost(info.id(), cause);
            }
        }

        /** A FIN is looked into at once, since the watch that remains may have been reset at the other end. */
        private boolean needsDial() {
            return connections.isEmpty() || endedWithFin;
        }

        private boolean isWanted() {
            return finalMessages.isEmpty() && equals(peers.get(info.id()));
        }
    }
}
