package io.jccl.internal.bench.spec;

import io.jccl.CommBuffer;
import io.jccl.Operations;
import io.jccl.ReduceOp;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;

/** One rank's call for a case: its buffers, how to make it, and what it must deliver. */
public record BenchCall(Case spec, int rank, CommBuffer input, CommBuffer output) {
    /** The source of a piece that all ranks contribute to. */
    public static final int ALL_RANKS = -1;

    /** A range of the output, which must equal the input of {@code source} from element {@code sourceFirst} on. */
    public record Piece(long first, long count, int source, long sourceFirst) {}

    /** Each area has the case's whole count of elements. The call is in place if the two areas are the same. */
    public static BenchCall of(Case spec, int rank, CommBuffer inputArea, CommBuffer outputArea) {
        long start = spec.startOfShare(rank);
        long count = spec.countOfShare(rank);
        CommBuffer input = switch (spec.workload()) {
            case ALL_GATHER, ALL_GATHERV, GATHER, GATHERV -> inputArea.slice(start, count);
            default -> inputArea;
        };
        CommBuffer output = switch (spec.workload()) {
            case REDUCE_SCATTER, REDUCE_SCATTERV, SCATTER, SCATTERV -> outputArea.slice(start, count);
            default -> outputArea;
        };
        return new BenchCall(spec, rank, input, output);
    }

    /** Returns whether the call reads this rank's input. */
    public boolean readsInput() {
        return switch (spec.workload()) {
            case BROADCAST, SCATTER, SCATTERV -> rank == spec.root();
            default -> true;
        };
    }

    /** Returns the call, with all its arguments worked out beforehand. */
    public Consumer<Operations> action() {
        ReduceOp op = spec.reduction().opOf(rank);
        int root = spec.root();
        long[] counts = forEachRank(spec::countOfShare);
        return switch (spec.workload()) {
            case ALL_REDUCE -> calls -> calls.allReduce(input, output, op);
            case BROADCAST -> calls -> calls.broadcast(input, output, root);
            case REDUCE -> calls -> calls.reduce(input, output, op, root);
            case ALL_GATHER -> calls -> calls.allGather(input, output);
            case ALL_GATHERV -> calls -> calls.allGather(input, output, counts);
            case REDUCE_SCATTER -> calls -> calls.reduceScatter(input, output, op);
            case REDUCE_SCATTERV -> calls -> calls.reduceScatter(input, output, counts, op);
            case GATHER -> calls -> calls.gather(input, output, root);
            case GATHERV -> calls -> calls.gather(input, output, counts, root);
            case SCATTER -> calls -> calls.scatter(input, output, root);
            case SCATTERV -> calls -> calls.scatter(input, output, counts, root);
            case ALLTOALL -> calls -> calls.allToAll(input, output);
            case ALLTOALLV -> unequalExchange();
            case SENDRECV -> shiftAlongRing();
            case BARRIER -> Operations::barrier;
        };
    }

    /** Returns the pieces that make up this rank's output, or none if it has no output. */
    public List<Piece> pieces() {
        boolean isRoot = rank == spec.root();
        long count = output.count();
        return switch (spec.workload()) {
            case ALL_REDUCE -> List.of(new Piece(0, count, ALL_RANKS, 0));
            case BROADCAST -> List.of(new Piece(0, count, spec.root(), 0));
            case REDUCE -> isRoot ? List.of(new Piece(0, count, ALL_RANKS, 0)) : List.of();
            case ALL_GATHER, ALL_GATHERV -> gatheredPieces();
            case GATHER, GATHERV -> isRoot ? gatheredPieces() : List.of();
            case REDUCE_SCATTER, REDUCE_SCATTERV -> List.of(new Piece(0, count, ALL_RANKS, spec.startOfShare(rank)));
            case SCATTER, SCATTERV -> List.of(new Piece(0, count, spec.root(), spec.startOfShare(rank)));
            case ALLTOALL, ALLTOALLV -> exchangedPieces();
            case SENDRECV -> List.of(new Piece(0, count, neighbour(-1), 0));
            case BARRIER -> List.of();
        };
    }

    private Consumer<Operations> unequalExchange() {
        long[] sendCounts = forEachRank(peer -> exchangedCount(rank, peer));
        long[] receiveCounts = forEachRank(peer -> exchangedCount(peer, rank));
        return calls -> calls.allToAll(input, sendCounts, output, receiveCounts);
    }

    private Consumer<Operations> shiftAlongRing() {
        int next = neighbour(1);
        int previous = neighbour(-1);
        return calls -> {
            calls.send(input, next);
            calls.receive(output, previous);
        };
    }

    private List<Piece> gatheredPieces() {
        return IntStream.range(0, spec.ranks())
                .mapToObj(peer -> new Piece(spec.startOfShare(peer), spec.countOfShare(peer), peer, 0))
                .toList();
    }

    private List<Piece> exchangedPieces() {
        long[] receiveCounts = forEachRank(peer -> exchangedCount(peer, rank));
        return IntStream.range(0, spec.ranks())
                .mapToObj(peer -> new Piece(
                        sumBefore(peer, receiveCounts),
                        receiveCounts[peer],
                        peer,
                        sumBefore(rank, forEachRank(receiver -> exchangedCount(peer, receiver)))))
                .toList();
    }

    /** Each sender rotates the shares by its rank, so that every rank sends and receives the whole count. */
    private long exchangedCount(int sender, int receiver) {
        return spec.countOfShare(Math.floorMod(receiver - sender, spec.ranks()));
    }

    private int neighbour(int distance) {
        return Math.floorMod(rank + distance, spec.ranks());
    }

    private long[] forEachRank(IntToLongFunction count) {
        return IntStream.range(0, spec.ranks()).mapToLong(count).toArray();
    }

    private static long sumBefore(int end, long[] counts) {
        return Arrays.stream(counts, 0, end).sum();
    }
}
