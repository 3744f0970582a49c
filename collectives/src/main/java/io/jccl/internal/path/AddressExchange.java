package io.jccl.internal.path;

import io.jccl.ReduceOp;
import io.jccl.internal.algorithm.AlgorithmFilter;
import io.jccl.internal.call.AlgorithmChoice;
import io.jccl.internal.call.Call;
import io.jccl.internal.call.Signatures;
import io.jccl.internal.fabric.Fabric;
import io.jccl.internal.run.RunnerCache;
import io.jccl.internal.run.ScheduleRunner;
import io.jccl.schedule.Algorithm;
import io.jccl.schedule.Collective;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The small all-gathers by which ranks agree on how to run a call. They are signed as parts of that call. */
public final class AddressExchange {
    private final Fabric fabric;
    private final RunnerCache plans;
    private final HostMover mover;
    private final Consumer<ScheduleRunner> finisher;
    private final Call call;
    private long signature;
    private @Nullable ScheduleRunner unfinished;

    public AddressExchange(Fabric fabric, RunnerCache plans, HostMover mover, Consumer<ScheduleRunner> finisher) {
        this.fabric = fabric;
        this.plans = plans;
        this.mover = mover;
        this.finisher = finisher;
        AlgorithmFilter filter =
                fabric.topology().hosts() == 1 ? AlgorithmFilter.parse("direct") : AlgorithmFilter.AUTO;
        call = new Call(AlgorithmChoice.of(filter, fabric.topology(), fabric.linkCosts()));
    }

    /** Says which call the next exchanges are for. */
    public void begin(long callSignature) {
        signature = callSignature;
    }

    /** Runs in place, on a table with an equal share for each rank. */
    public void allGather(MemorySegment table) {
        finisher.accept(start(table));
    }

    /**
     * Does the sending half of an all-gather through shared memory. No slot may be taken until {@link
     * #finishAllGather}.
     */
    public void startAllGather(MemorySegment table) {
        ScheduleRunner plan = start(table);
        finisher.accept(plan.pauseWhenSent(true));
        unfinished = plan.pauseWhenSent(false);
    }

    /** Does the receiving half, if one is due. */
    public void finishAllGather() {
        ScheduleRunner plan = unfinished;
        if (plan != null) {
            unfinished = null;
            finisher.accept(plan);
        }
    }

    /** Takes an array of the same length on all ranks. */
    public List<byte[]> allGather(byte[] mine) {
        byte[] table = new byte[mine.length * fabric.size()];
        System.arraycopy(mine, 0, table, mine.length * fabric.rank(), mine.length);
        allGather(MemorySegment.ofArray(table));
        return IntStream.range(0, fabric.size())
                .mapToObj(rank -> Arrays.copyOfRange(table, rank * mine.length, (rank + 1) * mine.length))
                .toList();
    }

    private ScheduleRunner start(MemorySegment table) {
        long bytesEach = table.byteSize() / fabric.size();
        call.input().point(table, fabric.rank() * bytesEach, bytesEach);
        call.output().point(table, 0, table.byteSize());
        call.setEvenBlocks(bytesEach);
        call.setMode(ReduceOp.SUM, call.choice(), true);
        Algorithm algorithm = call.choice().selector().choose(Collective.ALL_GATHER, table.byteSize(), false);
        signature = Signatures.mix(signature, 1);
        return plans.collective(algorithm, Collective.ALL_GATHER, 0, false).start(call, signature, mover);
    }
}
