package io.jccl.internal.gpu.peer;

import io.jccl.internal.call.Call;
import io.jccl.internal.device.GpuReduction;
import io.jccl.internal.device.GpuStream;
import io.jccl.internal.run.Mover;
import io.jccl.internal.run.Operand;

/**
 * Moves pieces with kernels, for one call whose buffers and windows all lie on the GPUs of one host. It never waits for
 * a GPU: the ranks' threads run through the schedule ahead of their streams, and each signal becomes a mark on the
 * board.
 */
final class KernelMover implements Mover {
    private final GpuStream stream;
    private final SignalPage board;
    private final int ranks;
    private boolean unmarked;

    KernelMover(GpuStream stream, SignalPage board, int ranks) {
        this.stream = stream;
        this.board = board;
        this.ranks = ranks;
    }

    @Override
    public void move(Call call, Operand[] sources, Operand[] sinks, long bytes) {
        board.enqueueWaits(stream);
        GpuReduction fold = new GpuReduction(
                Operand.positions(sources, 0), call.header().type(), call.op(), sources[0].contributions, ranks);
        stream.fold(fold, Operand.positions(sinks, 0), bytes, board.vetoAddress());
        unmarked = true;
    }

    /** A signal also vouches for those that this rank has awaited. */
    @Override
    public void beforeSignal() {
        unmarked |= board.enqueueWaits(stream);
        settle();
        board.announce();
    }

    @Override
    public void afterSignalFrom(int peer) {
        board.needAnnounced(peer);
    }

    @Override
    public void settle() {
        if (unmarked) {
            unmarked = false;
            board.mark(stream);
        }
    }
}
