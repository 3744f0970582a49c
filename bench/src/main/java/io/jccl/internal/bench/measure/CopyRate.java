package io.jccl.internal.bench.measure;

import io.jccl.CommBuffer;
import io.jccl.Communicator;
import io.jccl.internal.bench.report.Row;
import io.jccl.internal.bench.report.Summary.DeviceRates;
import io.jccl.internal.bench.spec.Case;
import io.jccl.internal.bench.spec.LoopSpec;
import io.jccl.internal.bench.spec.Workload;
import java.util.Arrays;

/** Measures how fast a GPU copies its own memory, which is the limit for ranks that share that GPU. */
public final class CopyRate {
    /** These make the JIT compiler compile the copy, as it has compiled the collective. */
    private static final int SHORT_COPIES = 2000;

    private CopyRate() {}

    /** Rank 0 copies as many bytes as the row's size, while the others wait. Every rank must call it. */
    public static DeviceRates measure(Row row, Communicator comm, BenchBuffers buffers, LoopSpec loop) {
        Case spec = row.spec();
        CommBuffer from = buffers.inputs(spec, 0, 1);
        CommBuffer to = buffers.outputs(spec, 0, 1);
        copying(from.slice(0, 1), to.slice(0, 1), comm, loop).run(SHORT_COPIES);
        TimedLoop timed = copying(from, to, comm, loop);
        timed.run(Math.max(1, loop.warmups()));
        long ownNanos = Arrays.stream(timed.run(loop.iterations())).sum();
        double nanosPerCopy = (double) new ResultExchange(comm).gather(ownNanos)[0] / loop.iterations();
        double copyRate = 2 * spec.bytes() / nanosPerCopy;
        double allReduceRate = row.outOfPlace().gigabytesPerSecond(2 * spec.bytes() * spec.ranks());
        return spec.workload() == Workload.ALL_REDUCE && buffers.ranks().sharesOneGpu()
                ? new DeviceRates(spec.bytes(), copyRate, allReduceRate, 100 * allReduceRate / copyRate)
                : new DeviceRates(spec.bytes(), copyRate, null, null);
    }

    private static TimedLoop copying(CommBuffer from, CommBuffer to, Communicator comm, LoopSpec loop) {
        return new TimedLoop(comm, loop, new Runnable[] {comm.rank() == 0 ? () -> comm.copy(from, to) : () -> {}});
    }
}
