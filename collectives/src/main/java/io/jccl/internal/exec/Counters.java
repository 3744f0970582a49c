package io.jccl.internal.exec;

import io.jccl.schedule.Collective;
import io.jccl.spi.Transport;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;

/** What a rank has done so far. The threads that run the calls write it; another may read figures a little stale. */
final class Counters {
    /** The payload that has passed through the slots of a link, or of several. */
    static final class Traffic {
        long sentBytes;
        long receivedBytes;
        long sentSlots;
        long receivedSlots;
    }

    private final long[] calls = new long[Collective.values().length];
    private final long[] bytes = new long[Collective.values().length];
    private final Traffic[][] traffic;

    Counters(int ranks) {
        traffic = new Traffic[ranks][Transport.CHANNELS];
        for (Traffic[] channels : traffic) {
            Arrays.setAll(channels, _ -> new Traffic());
        }
    }

    void count(Collective collective, long totalBytes) {
        calls[collective.ordinal()]++;
        bytes[collective.ordinal()] += totalBytes;
    }

    /** Each link has its own, since two threads may count at once. */
    Traffic on(int peer, int channel) {
        return traffic[peer][channel];
    }

    Traffic totalWith(int peer) {
        Traffic total = new Traffic();
        for (Traffic link : traffic[peer]) {
            total.sentBytes += link.sentBytes;
            total.receivedBytes += link.receivedBytes;
        }
        return total;
    }

    /** Returns a new map, which the caller may add to. */
    Map<String, Long> snapshot() {
        Map<String, Long> figures = new LinkedHashMap<>();
        for (Collective collective : Collective.values()) {
            figures.put(Header.methodName(collective) + ".calls", calls[collective.ordinal()]);
            figures.put(Header.methodName(collective) + ".bytes", bytes[collective.ordinal()]);
        }
        for (int peer = 0; peer < traffic.length; peer++) {
            Traffic total = totalWith(peer);
            figures.put("link." + peer + ".sentBytes", total.sentBytes);
            figures.put("link." + peer + ".receivedBytes", total.receivedBytes);
        }
        return figures;
    }
}
