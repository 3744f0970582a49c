package io.jccl.internal.cli.doctor;

import io.jccl.CommBuffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import java.lang.foreign.Arena;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Measures each pair of hosts, one direction after the other. In a round each host has at most one partner, so that a
 * host's link carries only the transfer that is being timed. The rank's thread owns it.
 */
final class PairwiseMeasurement {
    private static final long PIECE_BYTES = 4 << 20;
    private static final long FIRST_BYTES = 64 << 10;
    /** A shorter transfer would mostly measure buffering, so it only serves to size the next one. */
    private static final Duration LONG_ENOUGH = Duration.ofMillis(80);

    private static final int MOST_TRANSFERS = 8;
    /** Other load can only slow a transfer, so the best rate is accepted once a second reaches this share of it. */
    private static final double AGREEMENT = 0.9;

    private static final int ROUND_TRIPS = 30;
    private static final long END = -1;

    private final Communicator comm;
    private final CommBuffer piece = CommBuffer.of(Arena.ofAuto().allocate(PIECE_BYTES), DataType.INT8);
    /** Says how many bytes follow. The receiver sends it back as the acknowledgement. */
    private final long[] header = new long[1];

    private PairwiseMeasurement(Communicator comm) {
        this.comm = comm;
    }

    /** All ranks call this. Returns the transfers that this rank sent, if it represents its host. */
    static List<LinkMeasurement> measureAllPairs(Communicator comm, List<Integer> rankOfHost) {
        PairwiseMeasurement measurement = new PairwiseMeasurement(comm);
        int host = rankOfHost.indexOf(comm.rank());
        List<LinkMeasurement> sent = new ArrayList<>();
        for (int round = 0; round < rankOfHost.size(); round++) {
            comm.barrier();
            int partner = Math.floorMod(round - host, rankOfHost.size());
            if (host >= 0 && partner != host) {
                int peer = rankOfHost.get(partner);
                if (partner < host) {
                    measurement.serve(peer);
                }
                sent.add(measurement.measure(host, partner, peer));
                if (partner > host) {
                    measurement.serve(peer);
                }
            }
        }
        return sent;
    }

    private LinkMeasurement measure(int host, int partner, int peer) {
        long roundTripNanos = Long.MAX_VALUE;
        for (int trip = 0; trip < ROUND_TRIPS; trip++) {
            roundTripNanos = Math.min(roundTripNanos, timeNanos(0, peer));
        }
        List<Double> fastestFirst = new ArrayList<>();
        long bytes = FIRST_BYTES;
        while (!hasConverged(fastestFirst)) {
            long nanos = timeNanos(bytes, peer);
            if (nanos >= LONG_ENOUGH.toNanos()) {
                fastestFirst.add(8000.0 * bytes / nanos);
                fastestFirst.sort(Comparator.reverseOrder());
            } else {
                bytes = (long) (bytes * Math.min(8, 1.3 * LONG_ENOUGH.toNanos() / nanos));
            }
        }
        sendHeader(END, peer);
        return new LinkMeasurement(host, partner, comm.transportTo(peer), fastestFirst.getFirst(), roundTripNanos);
    }

    private static boolean hasConverged(List<Double> fastestFirst) {
        return fastestFirst.size() == MOST_TRANSFERS
                || (fastestFirst.size() > 1 && fastestFirst.get(1) >= AGREEMENT * fastestFirst.getFirst());
    }

    private long timeNanos(long bytes, int peer) {
        long start = System.nanoTime();
        sendHeader(bytes, peer);
        for (long left = bytes; left > 0; left -= PIECE_BYTES) {
            comm.send(piece.slice(0, Math.min(left, PIECE_BYTES)), peer);
        }
        receiveHeader(peer);
        return System.nanoTime() - start;
    }

    private void serve(int peer) {
        for (long bytes = receiveHeader(peer); bytes != END; bytes = receiveHeader(peer)) {
            for (long left = bytes; left > 0; left -= PIECE_BYTES) {
                comm.receive(piece.slice(0, Math.min(left, PIECE_BYTES)), peer);
            }
            sendHeader(bytes, peer);
        }
    }

    private void sendHeader(long bytes, int peer) {
        header[0] = bytes;
        comm.send(CommBuffer.of(header), peer);
    }

    private long receiveHeader(int peer) {
        comm.receive(CommBuffer.of(header), peer);
        return header[0];
    }
}
