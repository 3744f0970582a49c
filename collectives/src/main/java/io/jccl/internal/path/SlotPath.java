package io.jccl.internal.path;

import io.jccl.internal.call.Call;
import io.jccl.internal.run.ScheduleRunner;
import io.jccl.schedule.Algorithm;

/**
 * The data path that copies host buffers through the slots of links. It serves every call on every transport, and is
 * used whenever no zero-copy path applies.
 */
public class SlotPath extends AbstractDataPath {
    private final WideAverage wideAverage;

    public SlotPath(RankContext context, WideAverage wideAverage) {
        super(context);
        this.wideAverage = wideAverage;
    }

    @Override
    public PreparedCall prepare(Call call) {
        return bind(call, choose(call), false);
    }

    public final Algorithm choose(Call call) {
        boolean inRankOrder = context.reproducible() && call.dependsOnOrder();
        long bytes = call.totalBytes(context.fabric().size());
        return call.choice().selector().choose(call.descriptor().collective(), bytes, inRankOrder);
    }

    /** Returns whether a call runs as a sum of wider values. */
    public final boolean widens(Call call, Algorithm algorithm) {
        return wideAverage.isNeeded(call, algorithm);
    }

    @Override
    public final void run(long signature) {
        if (widens(call(), algorithm())) {
            context.exchange().finishAllGather();
            wideAverage.run(call(), runner(), signature);
        } else {
            runSchedule(signature);
            context.exchange().finishAllGather();
        }
    }

    /**
     * The peers' addresses come first on each link, so they must be read before any data. A rank sends first, and one
     * that only sends need not wait for the others to enter the call.
     */
    protected void runSchedule(long signature) {
        ScheduleRunner runner = runner().start(call(), signature, context.hostMover());
        if (runner.receives() && context.exchange().isUnfinished()) {
            runner.trySend();
            context.exchange().finishAllGather();
        }
        context.progress().await(runner);
    }
}
