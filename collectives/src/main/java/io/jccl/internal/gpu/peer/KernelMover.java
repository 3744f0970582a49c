package io.jccl.internal.gpu.peer;

import io.jccl.internal.call.Call;
import io.jccl.internal.device.GpuReduction;
import io.jccl.internal.device.GpuStream;
import io.jccl.internal.run.Mover;
import io.jccl.internal.run.Operand;

/**
 * Moves pieces with kernels, for one call whose buffers are all on the GPUs of one host. It never waits for a GPU. The
 * ranks' threads run ahead of their streams, and each signal of the schedule becomes a value on the signal page.
 */
final class KernelMover implements Mover {
    private final GpuStream stream;
    private final SignalPage signals;
    private final int ranks;
    private boolean unsignalled;

    KernelMover(GpuStream stream, SignalPage signals, int ranks) {
        this.stream = stream;
        this.signals = signals;
        this.ranks = ranks;
    }

    @Override
    public void move(Call call, Operand[] sources, Operand[] sinks, long bytes) {
        signals.enqueueWaits(stream);
        GpuReduction reduction = new GpuReduction(
                Operand.positions(sources, 0), call.descriptor().type(), call.op(), sources[0].contributions, ranks);
        stream.reduce(reduction, Operand.positions(sinks, 0), bytes, signals.abortFlagAddress());
        unsignalled = true;
    }

    /** A signal also stands for the signals that this rank has waited for. */
    @Override
    public void beforeSignal() {
        unsignalled |= signals.enqueueWaits(stream);
        complete();
        signals.announce();
    }

    @Override
    public void afterSignalFrom(int peer) {
        signals.needAnnounced(peer);
    }

    @Override
    public void complete() {
        if (unsignalled) {
            unsignalled = false;
            signals.signal(stream);
        }
    }
}
