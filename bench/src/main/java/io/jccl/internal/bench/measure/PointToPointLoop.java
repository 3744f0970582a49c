package io.jccl.internal.bench.measure;

import io.jccl.CommBuffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.internal.bench.check.Checker;
import io.jccl.internal.bench.spec.BenchCall;
import io.jccl.internal.bench.spec.Case;
import io.jccl.internal.bench.spec.PointToPointSpec;
import io.jccl.internal.bench.spec.PointToPointSpec.Pattern;
import io.jccl.internal.bench.spec.Reduction;
import io.jccl.internal.bench.spec.Workload;
import java.util.Arrays;

/** One rank's part in an exchange of messages of one size. Both ranks must make the same calls. Its thread owns it. */
public final class PointToPointLoop {
    private final Communicator comm;
    private final PointToPointSpec exchange;
    private final Case spec;
    private final int peer;
    private final CommBuffer outgoing;
    private final CommBuffer incoming;
    private final CommBuffer nothing;
    /** The receives of one group may not overlap. The first of these is {@link #incoming}. */
    private final CommBuffer[] inboxes;

    public PointToPointLoop(Communicator comm, PointToPointSpec exchange, BenchBuffers buffers, long bytes) {
        this.comm = comm;
        this.exchange = exchange;
        peer = 1 - comm.rank();
        spec = new Case(Workload.SENDRECV, DataType.UINT8, Reduction.SUM, 0, 2, bytes);
        outgoing = buffers.inputs(spec, 0, 1);
        incoming = buffers.outputs(spec, 0, 1);
        nothing = incoming.slice(0, 0);
        inboxes = new CommBuffer[(int) Math.min(exchange.window(), buffers.places(spec))];
        Arrays.setAll(inboxes, place -> buffers.outputs(spec, place, 1));
    }

    /** Returns the microseconds that each iteration took. */
    public double[] time(int iterations) {
        double[] micros = new double[iterations];
        comm.barrier();
        long start = System.nanoTime();
        for (int i = 0; i < iterations; i++) {
            iterate();
            long end = System.nanoTime();
            micros[i] = (end - start) / 1e3;
            start = end;
        }
        return micros;
    }

    /** Runs one more iteration, on contents that differ by rank and size, and returns both ranks' count. */
    public long countWrongBytes() {
        Checker checker = new Checker(comm, spec);
        BenchCall call = BenchCall.of(spec, comm.rank(), outgoing, incoming);
        checker.prepare(call, spec.bytes());
        iterate();
        boolean receives = exchange.pattern() != Pattern.BW || comm.rank() == 1;
        long wrong = receives ? checker.countWrong(call, false, spec.bytes()) : 0;
        return Arrays.stream(new ResultExchange(comm).gather(wrong)).sum();
    }

    private void iterate() {
        switch (exchange.pattern()) {
            case LATENCY -> thereAndBack(1, outgoing, incoming);
            case BW -> thereAndBack(exchange.window(), nothing, nothing);
            case BIBW -> {
                for (int done = 0; done < exchange.window(); done += inboxes.length) {
                    bothWays(Math.min(inboxes.length, exchange.window() - done));
                }
                thereAndBack(0, nothing, nothing);
            }
        }
    }

    private void bothWays(int messages) {
        comm.group(calls -> {
            for (int i = 0; i < messages; i++) {
                calls.send(outgoing, peer);
                calls.receive(inboxes[i], peer);
            }
        });
    }

    /** Rank 0 sends messages, and rank 1 answers when it has them all. */
    private void thereAndBack(int messages, CommBuffer answer, CommBuffer roomForAnswer) {
        if (comm.rank() == 0) {
            for (int i = 0; i < messages; i++) {
                comm.send(outgoing, peer);
            }
            comm.receive(roomForAnswer, peer);
        } else {
            for (int i = 0; i < messages; i++) {
                comm.receive(incoming, peer);
            }
            comm.send(answer, peer);
        }
    }
}
