package io.jccl.internal.ib;

import io.jccl.internal.ib.verbs.Adapter;
import io.jccl.internal.ib.verbs.AsyncEvent;
import io.jccl.internal.ib.verbs.VerbsException;
import io.jccl.internal.util.Log;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Reads the asynchronous events of a rank's adapters until it is interrupted, and warns of each kind once. Only these
 * events report a failed adapter or completion queue, and the kernel keeps each until it is read.
 */
final class EventReader implements Runnable {
    /** It sleeps in Java and not in C, so that one virtual thread serves all adapters and can be interrupted. */
    private static final Duration INTERVAL = Duration.ofMillis(200);

    private final int rank;
    private final List<IbPort> ports;
    private final Set<String> warned = new HashSet<>();

    EventReader(int rank, List<IbPort> ports) {
        this.rank = rank;
        this.ports = ports;
    }

    @Override
    public void run() {
        List<Adapter> adapters = ports.stream().map(IbPort::adapter).distinct().toList();
        try {
            while (!adapters.isEmpty()) {
                Thread.sleep(INTERVAL);
                adapters.forEach(this::read);
            }
        } catch (InterruptedException closing) {
            Thread.currentThread().interrupt();
        }
    }

    private void read(Adapter adapter) {
        try {
            for (AsyncEvent event : adapter.takeEvents()) {
                if (event.port() == AsyncEvent.NO_PORT) {
                    warnOnce(adapter.name() + ": " + event.description());
                } else if (isUsed(adapter, event.port())) {
                    warnOnce(adapter.name() + ":" + event.port() + ": " + event.description());
                }
            }
        } catch (VerbsException e) {
            warnOnce(adapter.name() + ": " + e.getMessage());
        }
    }

    private boolean isUsed(Adapter adapter, int number) {
        return ports.stream().anyMatch(port -> port.adapter().equals(adapter) && port.number() == number);
    }

    private void warnOnce(String text) {
        if (warned.add(text)) {
            Log.warn("JCCL rank " + rank + " has a report from " + text + ".");
        }
    }
}
