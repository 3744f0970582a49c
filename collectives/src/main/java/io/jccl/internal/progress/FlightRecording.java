package io.jccl.internal.progress;

import io.jccl.internal.call.CallDescriptor;
import io.jccl.internal.fabric.Counters;
import io.jccl.internal.util.Formats;
import io.jccl.schedule.Algorithm;
import java.util.List;
import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import jdk.jfr.Threshold;
import org.jspecify.annotations.Nullable;

/** One rank's events for the JDK Flight Recorder. Their classes are loaded only once a recording has started. */
public final class FlightRecording {
    private static final boolean AVAILABLE =
            ModuleLayer.boot().findModule("jdk.jfr").isPresent();

    private final int rank;
    private @Nullable CallEvent running;

    public FlightRecording(int rank) {
        this.rank = rank;
    }

    public void beginCall() {
        if (isOn()) {
            running = new CallEvent();
            running.begin();
        }
    }

    public void endCall(CallDescriptor descriptor, long bytes, Algorithm algorithm) {
        CallEvent event = running;
        if (event != null) {
            running = null;
            event.end();
            if (event.shouldCommit()) {
                event.rank = rank;
                event.call = descriptor.toString();
                event.bytes = bytes;
                event.algorithm = algorithm.name();
                event.commit();
            }
        }
    }

    void stall(List<Integer> awaited) {
        if (isOn()) {
            StallEvent event = new StallEvent();
            event.rank = rank;
            event.awaited = Formats.ranks(awaited);
            event.commit();
        }
    }

    public void link(int peer, String transport, Counters.Traffic traffic) {
        if (isOn() && traffic.sentBytes + traffic.receivedBytes > 0) {
            LinkEvent event = new LinkEvent();
            event.rank = rank;
            event.peer = peer;
            event.transport = transport;
            event.sentBytes = traffic.sentBytes;
            event.receivedBytes = traffic.receivedBytes;
            event.commit();
        }
    }

    private static boolean isOn() {
        return AVAILABLE && FlightRecorder.isInitialized();
    }

    @Name("io.jccl.Collective")
    @Label("Collective")
    @Category("JCCL")
    @StackTrace(false)
    @Threshold("100 us")
    static final class CallEvent extends Event {
        int rank;
        String call = "";
        String algorithm = "";

        @DataAmount
        long bytes;
    }

    @Name("io.jccl.Stall")
    @Label("Stall")
    @Description("A call has made no progress for 100 ms")
    @Category("JCCL")
    static final class StallEvent extends Event {
        int rank;
        String awaited = "";
    }

    @Name("io.jccl.Link")
    @Label("Link")
    @Description("All that passed between two ranks, when their communicator closes")
    @Category("JCCL")
    @StackTrace(false)
    static final class LinkEvent extends Event {
        int rank;
        int peer;
        String transport = "";

        @DataAmount
        long sentBytes;

        @DataAmount
        long receivedBytes;
    }
}
