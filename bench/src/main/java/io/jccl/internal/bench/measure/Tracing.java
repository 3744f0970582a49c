package io.jccl.internal.bench.measure;

import com.google.gson.Gson;
import io.jccl.CommBuffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.internal.bench.report.Timeline;
import io.jccl.internal.model.Inspectable;
import io.jccl.internal.model.Span;
import io.jccl.internal.util.Log;
import io.jccl.schedule.Topology;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Traces calls on all ranks, and collects their steps on rank 0 in its clock's time. The rank's thread owns it. */
public final class Tracing {
    private static final int PINGS = 32;

    /** These calls come first, so that the traced call is not the first to run the tracer's code. */
    private static final int WARMUP_CALLS = 2;

    private final Communicator comm;
    private final Inspectable inspectable;
    private final int maxSpans;
    private final double microsAheadOfRankZero;
    private final Map<String, List<Span>> spansByContender = new LinkedHashMap<>();

    /** Every rank must make one. */
    public Tracing(Communicator comm, int calls) {
        this.comm = comm;
        inspectable = (Inspectable) comm;
        maxSpans = Span.MOST_IN_A_TRACE / calls / comm.size();
        microsAheadOfRankZero = compareClocks();
    }

    /** Writes the timeline of the traced calls. It does nothing on the ranks other than 0. */
    public void write(Path file) {
        if (comm.rank() == 0) {
            Timeline.write(file, spansByContender);
        }
    }

    /** Traces one call. If the contender is empty, the trace takes the name of the algorithm that ran. */
    public void trace(String contender, Runnable call) {
        List<Span> own = List.of();
        for (int run = 0; run <= WARMUP_CALLS; run++) {
            comm.barrier();
            own = inspectable.trace(call, maxSpans);
        }
        String name = contender.isEmpty() ? comm.lastAlgorithm() : contender;
        if (own.size() == maxSpans) {
            Log.warn("The trace holds only the first %d steps of rank %d.".formatted(maxSpans, comm.rank()));
        }
        Gson gson = new Gson();
        byte[] text = gson.toJson(own.stream()
                        .map(span -> span.movedBy(-microsAheadOfRankZero))
                        .toList())
                .getBytes(StandardCharsets.UTF_8);
        long[] lengths = new ResultExchange(comm).gather(text.length);
        if (comm.rank() != 0) {
            comm.send(CommBuffer.of(text, DataType.UINT8), 0);
            return;
        }
        List<Span> all = new ArrayList<>(own);
        for (int rank = 1; rank < comm.size(); rank++) {
            byte[] theirs = new byte[(int) lengths[rank]];
            comm.receive(CommBuffer.of(theirs, DataType.UINT8), rank);
            all.addAll(List.of(gson.fromJson(new String(theirs, StandardCharsets.UTF_8), Span[].class)));
        }
        spansByContender.put(name, all);
    }

    /** Returns how far this host's clock is ahead of rank 0's, to within half of the quickest round trip. */
    private double compareClocks() {
        Topology topology = inspectable.layout().topology();
        long[] time = new long[1];
        double ahead = 0;
        long quickest = Long.MAX_VALUE;
        for (int host = 1; host < topology.hosts(); host++) {
            int first = topology.ranksOn(host).getFirst();
            for (int ping = 0; ping < PINGS && comm.rank() == 0; ping++) {
                comm.receive(CommBuffer.of(time), first);
                time[0] = System.nanoTime();
                comm.send(CommBuffer.of(time), first);
            }
            for (int ping = 0; ping < PINGS && comm.rank() == first; ping++) {
                long start = System.nanoTime();
                comm.send(CommBuffer.of(time), 0);
                comm.receive(CommBuffer.of(time), 0);
                long trip = System.nanoTime() - start;
                ahead = trip < quickest ? (double) (start - time[0]) + trip / 2.0 : ahead;
                quickest = Math.min(quickest, trip);
            }
        }
        int firstOfOwnHost = topology.ranksOn(topology.hostOf(comm.rank())).getFirst();
        return new ResultExchange(comm).gather(Math.round(ahead))[firstOfOwnHost] / 1e3;
    }
}
