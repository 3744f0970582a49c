package io.jccl.internal.ib;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Counts payload. The thread that runs the calls writes it; another may read figures a little stale. */
final class IbCounters {
    private final List<IbPort> ports;
    private final long[] sentBytesByPort;
    private long zeroCopySentBytes;
    private long zeroCopyReceivedBytes;

    IbCounters(List<IbPort> ports) {
        this.ports = ports;
        sentBytesByPort = new long[ports.size()];
    }

    void sent(IbPort port, int bytes) {
        sentBytesByPort[port.index()] += bytes;
    }

    void sentFromBuffer(int bytes) {
        zeroCopySentBytes += bytes;
    }

    void receivedIntoBuffer(int bytes) {
        zeroCopyReceivedBytes += bytes;
    }

    Map<String, Long> snapshot() {
        Map<String, Long> figures = new LinkedHashMap<>();
        for (IbPort port : ports) {
            figures.put("ib." + port.info().name() + ".sentBytes", sentBytesByPort[port.index()]);
        }
        figures.put("ib.zeroCopy.sentBytes", zeroCopySentBytes);
        figures.put("ib.zeroCopy.receivedBytes", zeroCopyReceivedBytes);
        return figures;
    }
}
