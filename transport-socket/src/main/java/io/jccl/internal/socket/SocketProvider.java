package io.jccl.internal.socket;

import io.jccl.spi.Job;
import io.jccl.spi.Transport;
import io.jccl.spi.TransportProvider;

/** The {@code socket} transport, which reaches every rank and is the last resort. */
public final class SocketProvider implements TransportProvider {
    @Override
    public String name() {
        return "socket";
    }

    @Override
    public int order() {
        return 300;
    }

    @Override
    public Transport open(Job job, int maxSlotBytes) {
        return new SocketTransport(job, maxSlotBytes);
    }
}
