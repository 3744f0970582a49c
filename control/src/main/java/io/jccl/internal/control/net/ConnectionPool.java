package io.jccl.internal.control.net;

import io.jccl.internal.control.message.ControlMessage;
import io.jccl.internal.control.message.ControlMessage.Envelope;
import io.jccl.internal.control.message.ControlMessage.Leave;
import io.jccl.internal.control.message.PeerInfo;
import io.jccl.internal.net.ListeningPort;
import io.jccl.spi.Credentials;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * One rank's control connections, each made when there is first a message to send. A connection that closes proves
 * nothing about its peer, which is what {@link Watches} are for. The network thread owns it.
 */
public final class ConnectionPool {
    /** What the pool reports. Peers are named by {@link PeerInfo#id}. */
    public interface Events {
        void received(long peer, ControlMessage message);

        /** A connection that was in use has closed, and what was last sent on it either way may be lost. */
        void disconnected(long peer);

        /** The peer's host, or a firewall, says that nobody of this job listens at its address. */
        void refused(PeerInfo peer);
    }

    private final ListeningPort port;
    private final Dialler dialler;
    private final Watches watches;
    private final Events events;
    /** An accepted connection is added with its first message, since the dialler may close it unused. */
    private final Map<ControlConnection, Long> peers = new HashMap<>();

    private final Map<Long, ControlConnection> routes = new HashMap<>();
    private final Map<Long, Outgoing> dialling = new HashMap<>();
    private final CompletableFuture<Boolean> allClosed = new CompletableFuture<>();
    private List<ControlMessage> finalMessages = List.of();

    public ConnectionPool(ListeningPort port, Dialler dialler, Watches watches, Events events) {
        this.port = port;
        this.dialler = dialler;
        this.watches = watches;
        this.events = events;
    }

    /** Starts to accept connections. Any thread may call this. */
    public void open(Credentials credentials) {
        port.accept(credentials, connection -> ControlConnection.start(connection, new Incoming()));
    }

    /** Sends a message, connecting first if need be. It is dropped if the peer turns out to be unreachable. */
    public void send(PeerInfo to, ControlMessage message) {
        if (!isConnected(to.id()) && !dialling.containsKey(to.id()) && finalMessages.isEmpty()) {
            Outgoing outgoing = new Outgoing(to);
            dialling.put(to.id(), outgoing);
            dialler.dial(to, outgoing);
        }
        reply(to.id(), message);
    }

    /** Sends a message to a peer that is connected already, or is being dialled. */
    public void reply(long peer, ControlMessage message) {
        ControlConnection route = routes.get(peer);
        Outgoing outgoing = dialling.get(peer);
        if (route != null) {
            route.send(message);
        } else if (outgoing != null) {
            outgoing.queued.add(message);
        }
    }

    /** Sends a message to every peer that is connected already, or is being dialled. */
    public void sendToConnected(ControlMessage message) {
        routes.values().forEach(connection -> connection.send(message));
        dialling.values().forEach(outgoing -> outgoing.queued.add(message));
    }

    public boolean isConnected(long peer) {
        return routes.containsKey(peer);
    }

    /** Closes all connections with a peer, without reporting that as an event. */
    public void disconnect(long peer) {
        for (ControlConnection connection : List.copyOf(peers.keySet())) {
            if (peers.remove(connection, peer)) {
                connection.close();
            }
        }
        routes.remove(peer);
        dialling.remove(peer);
        completeIfAllClosed();
    }

    /**
     * Sends final messages on all connections. The future completes when the peers have closed them, since closing
     * first could reset a connection and lose the messages.
     */
    public CompletableFuture<Boolean> leave(List<ControlMessage> messages) {
        finalMessages = messages;
        port.close();
        List.copyOf(peers.keySet()).forEach(connection -> messages.forEach(connection::send));
        completeIfAllClosed();
        return allClosed;
    }

    private void add(ControlConnection connection, long peer) {
        routes.putIfAbsent(peer, connection);
        if (peers.putIfAbsent(connection, peer) == null) {
            dialler.reached(peer);
            Outgoing outgoing = dialling.remove(peer);
            if (outgoing != null) {
                outgoing.queued.forEach(connection::send);
            }
            finalMessages.forEach(connection::send);
        }
    }

    private void deliver(long peer, ControlMessage message) {
        if (!(message instanceof Envelope envelope) || envelope.body() instanceof Leave) {
            disconnect(peer);
        }
        events.received(peer, message);
    }

    private void drop(ControlConnection connection) {
        Long peer = peers.remove(connection);
        if (peer != null) {
            routes.remove(peer, connection);
            peers.forEach((other, itsPeer) -> {
                if (itsPeer.equals(peer)) {
                    routes.putIfAbsent(peer, other);
                }
            });
            events.disconnected(peer);
            completeIfAllClosed();
        }
    }

    private void completeIfAllClosed() {
        if (!finalMessages.isEmpty() && peers.isEmpty()) {
            allClosed.complete(true);
        }
    }

    private final class Incoming implements ControlConnection.Listener {
        @Override
        public void received(ControlConnection connection, ControlMessage message) {
            if (!watches.handle(connection, message) && connection.isOpen()) {
                add(connection, connection.clientId());
                deliver(connection.clientId(), message);
            }
        }

        @Override
        public void closed(ControlConnection connection) {
            watches.closed(connection);
            drop(connection);
        }
    }

    private final class Outgoing implements Dialler.Caller {
        private final PeerInfo to;
        private final Set<ControlMessage> queued = new LinkedHashSet<>();

        Outgoing(PeerInfo to) {
            this.to = to;
        }

        @Override
        public boolean isWaiting() {
            return equals(dialling.get(to.id()));
        }

        @Override
        public void opened(ControlConnection connection) {
            if (isWaiting()) {
                add(connection, to.id());
            } else {
                // The peer's own connection came first, or the peer is gone.
                connection.close();
            }
        }

        @Override
        public void received(ControlConnection connection, ControlMessage message) {
            deliver(to.id(), message);
        }

        @Override
        public void closed(ControlConnection connection) {
            drop(connection);
        }

        @Override
        public void failed(boolean refused) {
            if (refused) {
                events.refused(to);
            }
        }

        @Override
        public void unreachable(String cause) {
            dialling.remove(to.id());
        }
    }
}
