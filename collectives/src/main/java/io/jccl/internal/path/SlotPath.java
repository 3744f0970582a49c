package io.jccl.internal.path;

import io.jccl.internal.call.Call;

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
        boolean inRankOrder = context.reproducible() && call.dependsOnOrder();
        long bytes = call.totalBytes(context.fabric().size());
        return bind(call, call.choice().selector().choose(call.descriptor().collective(), bytes, inRankOrder), false);
    }

    @Override
    public final void run(long signature) {
        AddressExchange exchange = context.exchange();
        if (wideAverage.isNeeded(call(), algorithm())) {
            exchange.finishAllGather();
            wideAverage.run(call(), runner(), signature);
            return;
        }
        // The peers' addresses come first on each link. A rank that only sends can read them afterwards, and so need
        // not wait for the others to enter the call.
        if (runner().receives()) {
            exchange.finishAllGather();
        }
        runSchedule(signature);
        exchange.finishAllGather();
    }

    protected void runSchedule(long signature) {
        context.progress().await(runner().start(call(), signature, context.hostMover()));
    }
}
