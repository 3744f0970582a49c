package io.jccl.internal.path;

import io.jccl.internal.call.Call;
import io.jccl.internal.fabric.Counters;
import io.jccl.internal.run.Mover;
import io.jccl.internal.run.Operand;
import io.jccl.internal.util.ProcessMemory;
import io.jccl.schedule.Place.Local;

/** Copies from the windows of other processes by cross-memory attach, and within this rank as usual. */
final class PullMover implements Mover {
    private final ProcessMemory memory = new ProcessMemory();
    private final HostMover host;
    private final Counters counters;
    private boolean failed;

    PullMover(HostMover host, Counters counters) {
        this.host = host;
        this.counters = counters;
    }

    /** Returns whether any read has failed. The schedule goes on all the same, so that the peers get its signals. */
    boolean hasFailed() {
        return failed;
    }

    @Override
    public void move(Call call, Operand[] sources, Operand[] sinks, long bytes) {
        Operand source = sources[0];
        Operand sink = sinks[0];
        if (source.is(Local.INPUT)) {
            host.move(call, sources, sinks, bytes);
        } else if (memory.read(
                source.region().pid(), source.position(), sink.region().segment(), sink.position(), bytes)) {
            counters.countSingleCopy(bytes);
        } else {
            failed = true;
        }
    }
}
