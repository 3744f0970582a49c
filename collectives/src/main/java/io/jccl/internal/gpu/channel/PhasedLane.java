package io.jccl.internal.gpu.channel;

import io.jccl.internal.device.GpuStream;
import io.jccl.internal.model.Tiling;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.agrona.collections.LongArrayList;

/**
 * Enqueues passes on a mesh whose kernels do not poll: for each tile of each stage, its waits and then a kernel. One
 * thread owns it.
 */
final class PhasedLane {
    private static final int BYTES_OF_A_BLOCK = 8 * 1024;

    private record LinkEnd(int peer, boolean sending) {}

    private record Phase(Pass stage, long tileStart, long bytes, List<LinkEnd> ends) {}

    private final Mesh mesh;
    private final Queue<Phase> phases = new ArrayDeque<>();

    PhasedLane(Mesh mesh, List<Pass> passes) {
        this.mesh = mesh;
        for (Pass pass : passes) {
            long end = Math.max(1, pass.longestBytes());
            for (long start = 0; start < end; start += mesh.shape().slotBytes()) {
                for (List<Move> stage : pass.stages()) {
                    add(pass.only(stage), start);
                }
            }
        }
    }

    boolean isDone() {
        return phases.isEmpty();
    }

    /** Returns the members that have yet to enqueue what the next phase will wait for. */
    List<Integer> absentMembers() {
        return phases.element().ends().stream()
                .filter(end -> !mesh.flags().hasPeerEnqueued(end.peer(), end.sending()))
                .map(LinkEnd::peer)
                .toList();
    }

    void enqueueNext(GpuStream stream) {
        Phase phase = phases.remove();
        long[] slotBits = enqueueWaits(phase.ends(), stream);
        LongArrayList words = new LongArrayList();
        words.addLong(mesh.address());
        words.addLong(phase.tileStart());
        words.addLong(slotBits[0]);
        words.addLong(slotBits[1]);
        phase.stage().appendTo(words);
        mesh.launch(
                stream,
                phase.stage().phaseKernel(),
                Math.clamp(phase.bytes() / BYTES_OF_A_BLOCK, 1, mesh.shape().gpuBlocks()),
                words);
        for (LinkEnd end : phase.ends()) {
            mesh.flags().countEnqueued(end.peer(), end.sending());
        }
    }

    /** Makes a stream wait for the links' next slots. Returns which those are, as the struct Phase has them. */
    private long[] enqueueWaits(List<LinkEnd> ends, GpuStream stream) {
        long[] slotBits = new long[2];
        List<GpuStream.Flag> waiting = new ArrayList<>();
        List<GpuStream.Flag> awaited = new ArrayList<>();
        for (LinkEnd end : ends) {
            int slot = mesh.flags().nextSlot(end.peer(), end.sending());
            waiting.add(mesh.flags().waitingFlag(end.peer(), end.sending(), slot));
            awaited.add(mesh.flags().awaitedFlag(end.peer(), end.sending(), slot));
            slotBits[end.sending() ? 1 : 0] |= (long) slot << end.peer();
        }
        if (!ends.isEmpty()) {
            stream.writeThenAwait(waiting, awaited);
        }
        return slotBits;
    }

    private void add(Pass stage, long tileStart) {
        List<LinkEnd> ends = new ArrayList<>();
        long bytes = 0;
        for (Move move : stage.stages().getFirst()) {
            bytes += Tiling.piece(move.bytes(), tileStart, mesh.shape().slotBytes());
            for (int peer = 0; peer < mesh.size() && move.hasTile(tileStart); peer++) {
                if (peer != mesh.self() && move.uses(peer, true)) {
                    ends.add(new LinkEnd(peer, true));
                }
                if (peer != mesh.self() && move.uses(peer, false)) {
                    ends.add(new LinkEnd(peer, false));
                }
            }
        }
        if (bytes > 0 || !ends.isEmpty()) {
            phases.add(new Phase(stage, tileStart, bytes, ends));
        }
    }
}
