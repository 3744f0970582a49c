package io.jccl.internal.ib;

import io.jccl.internal.ib.verbs.Fault;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A link's connected queue pairs. The link's thread owns it, but for {@link #markPeerClosed}. */
final class IbConnection implements AutoCloseable {
    /** The end of the TCP connection may overtake the adapters' last packets, so it counts only after this time. */
    private static final long GRACE_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    private final QpEndpoint[] qps;
    private final Deque<Runnable> releases;
    private long peerClosedNanos;
    private volatile boolean peerClosed;

    /** Takes the actions that free its resources, in the order in which to run them. */
    IbConnection(List<QpEndpoint> qps, Deque<Runnable> releases) {
        this.qps = qps.toArray(QpEndpoint[]::new);
        this.releases = releases;
    }

    int width() {
        return qps.length;
    }

    QpEndpoint qp(int index) {
        return qps[index];
    }

    /** Returns the queue pair that carries eager slots, credits and clear-to-sends. */
    QpEndpoint primary() {
        return qps[0];
    }

    void markPeerClosed() {
        peerClosedNanos = System.nanoTime();
        peerClosed = true;
    }

    boolean hasPeerClosed() {
        return peerClosed;
    }

    /** Returns why nothing more will arrive, if that is so. */
    @Nullable
    Fault fault() {
        if (peerClosed && System.nanoTime() - peerClosedNanos > GRACE_NANOS) {
            return new Fault("the peer has closed the link", true);
        }
        Fault worst = null;
        for (QpEndpoint qp : qps) {
            Fault fault = qp.pair.fault();
            if (fault != null && (worst == null || !fault.mayBeOrderly())) {
                worst = new Fault("from " + qp.rail + ", " + fault.description(), fault.mayBeOrderly());
            }
        }
        return worst;
    }

    @Override
    public void close() {
        while (!releases.isEmpty()) {
            releases.pop().run();
        }
    }
}
