package io.jccl.internal.path;

import io.jccl.ReduceOp;
import io.jccl.internal.algorithm.AlgorithmFilter;
import io.jccl.internal.call.AlgorithmChoice;
import io.jccl.internal.call.Call;
import io.jccl.internal.call.Signatures;
import io.jccl.internal.fabric.Fabric;
import io.jccl.internal.progress.ProgressEngine;
import io.jccl.internal.run.RunnerCache;
import io.jccl.internal.run.ScheduleRunner;
import io.jccl.internal.run.Workspace;
import io.jccl.schedule.Algorithm;
import io.jccl.schedule.Collective;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The small all-gathers by which ranks agree on how to run a call. Their signatures derive from that call's, so ranks
 * that are in different calls find out here.
 */
public final class AddressExchange {
    private final Fabric fabric;
    private final RunnerCache runners;
    private final HostMover mover;
    private final ProgressEngine progress;
    private final BufferTable table;
    private final Call call;
    private long signature;
    private @Nullable ScheduleRunner unfinished;

    public AddressExchange(
            Fabric fabric, Workspace workspace, RunnerCache runners, HostMover mover, ProgressEngine progress) {
        this.fabric = fabric;
        this.runners = runners;
        this.mover = mover;
        this.progress = progress;
        table = new BufferTable(workspace, fabric.size(), fabric.mayOpenGpuWindows());
        AlgorithmFilter filter =
                fabric.topology().hosts() == 1 ? AlgorithmFilter.parse("direct") : AlgorithmFilter.AUTO;
        call = new Call(AlgorithmChoice.of(filter, fabric.topology(), fabric.linkCosts()));
    }

    public BufferTable table() {
        return table;
    }

    /** Says which call the following all-gathers belong to. */
    public void begin(long callSignature) {
        signature = callSignature;
    }

    /** Fills the table with all ranks' rows. It is also a barrier, on which schedules with windows rely. */
    public void allGather() {
        progress.await(start(table.memory()));
    }

    /** Only sends this rank's row, over shared memory. No slot may be read until {@link #finishAllGather}. */
    public void startAllGather() {
        ScheduleRunner runner = start(table.memory());
        progress.await(runner.pauseWhenSent(true));
        unfinished = runner.pauseWhenSent(false);
    }

    /** Receives the other ranks' rows, if {@link #startAllGather} has left that to do. */
    void finishAllGather() {
        ScheduleRunner runner = unfinished;
        if (runner != null) {
            unfinished = null;
            progress.await(runner);
        }
    }

    /** All-gathers arrays that have the same length on all ranks. */
    public List<byte[]> allGather(byte[] mine) {
        byte[] all = new byte[mine.length * fabric.size()];
        System.arraycopy(mine, 0, all, mine.length * fabric.rank(), mine.length);
        progress.await(start(MemorySegment.ofArray(all)));
        return IntStream.range(0, fabric.size())
                .mapToObj(rank -> Arrays.copyOfRange(all, rank * mine.length, (rank + 1) * mine.length))
                .toList();
    }

    private ScheduleRunner start(MemorySegment rows) {
        long rowBytes = rows.byteSize() / fabric.size();
        call.input().point(rows, fabric.rank() * rowBytes, rowBytes);
        call.output().point(rows, 0, rows.byteSize());
        call.setEvenBlocks(rowBytes);
        call.setMode(ReduceOp.SUM, call.choice(), true);
        Algorithm algorithm = call.choice().selector().choose(Collective.ALL_GATHER, rows.byteSize(), false);
        signature = Signatures.mix(signature, 1);
        return runners.collective(algorithm, Collective.ALL_GATHER, 0, false).start(call, signature, mover);
    }
}
