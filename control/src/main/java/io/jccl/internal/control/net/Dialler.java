package io.jccl.internal.control.net;

import io.jccl.internal.control.message.PeerInfo;
import io.jccl.internal.net.Addresses;
import io.jccl.internal.net.NetworkThread;
import io.jccl.internal.util.Stalls;
import io.jccl.spi.Credentials;
import java.io.EOFException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;

/**
 * Connects one rank to its peers, and retries through a short network fault. The kernel accepts a connection for a
 * paused JVM, so the handshake has no time limit. The network thread owns it.
 */
public final class Dialler {
    /** Leaves time for the kernel to repeat a lost SYN once. */
    private static final Duration CONNECT_TIMEOUT = Duration.ofMillis(1500);

    private static final Duration RETRY_INTERVAL = Duration.ofMillis(200);
    private static final int MAX_REFUSALS = 15;
    private static final long LONGEST_FAILING_NANOS =
            Stalls.scaled(Duration.ofSeconds(30)).toNanos();
    /** An attempt that took longer means that this rank was paused, which is not the peer's fault. */
    private static final long LONGEST_ATTEMPT_NANOS = Duration.ofSeconds(2).toNanos();

    /** The party that wants a connection. On success it becomes the connection's listener. */
    interface Caller extends ControlConnection.Listener {
        boolean isWaiting();

        /** An attempt failed, or has to wait for a descriptor. A refusal may come from a firewall. */
        void failed(boolean refused);

        void unreachable(String cause);
    }

    private final NetworkThread network;
    private final Credentials credentials;
    private final long self;
    private final InetAddress ownAddress;
    private final Set<Long> unreachable = new HashSet<>();

    public Dialler(NetworkThread network, Credentials credentials, long self, InetAddress ownAddress) {
        this.network = network;
        this.credentials = credentials;
        this.self = self;
        this.ownAddress = ownAddress;
    }

    /** Returns a peer's address as this rank must dial it. Any thread may call this. */
    public InetSocketAddress scoped(PeerInfo peer) {
        return Addresses.scoped(peer.address(), ownAddress);
    }

    /** Returns whether all attempts to dial a peer have failed, and no connection with it has been made since. */
    public boolean isUnreachable(long peer) {
        return unreachable.contains(peer);
    }

    void reached(long peer) {
        unreachable.remove(peer);
    }

    void dial(PeerInfo to, Caller caller) {
        new Attempts(to, caller).next();
    }

    private final class Attempts {
        private final PeerInfo to;
        private final Caller caller;
        private int refusals;
        private long failingNanos;
        private long lastNanos = System.nanoTime();

        Attempts(PeerInfo to, Caller caller) {
            this.to = to;
            this.caller = caller;
        }

        void next() {
            if (caller.isWaiting()) {
                var _ = network.connect(null, scoped(to), CONNECT_TIMEOUT, credentials, self)
                        .whenComplete((connection, error) -> {
                            if (error == null) {
                                reached(to.id());
                                ControlConnection.start(connection, caller);
                            } else {
                                failed(error);
                            }
                        });
                network.execute(() -> {
                    if (caller.isWaiting() && network.isShortOfDescriptors()) {
                        caller.failed(false);
                    }
                });
            }
        }

        private void failed(Throwable error) {
            long now = System.nanoTime();
            boolean refused = error instanceof ProtocolException || error instanceof ConnectException;
            // A proxy accepts the connection and then closes it, when its own connection is refused.
            refusals += refused || error instanceof EOFException ? 1 : 0;
            failingNanos += Math.min(now - lastNanos, LONGEST_ATTEMPT_NANOS);
            lastNanos = now;
            if (caller.isWaiting()) {
                caller.failed(refused);
            }
            if (caller.isWaiting() && (refusals >= MAX_REFUSALS || failingNanos >= LONGEST_FAILING_NANOS)) {
                unreachable.add(to.id());
                caller.unreachable(Addresses.format(to.address()) + " (" + error.getMessage() + ")");
            }
            network.schedule(RETRY_INTERVAL, this::next);
        }
    }
}
