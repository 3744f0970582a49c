package io.jccl.internal.bench.report;

import io.jccl.internal.bench.spec.SweepSpec;

/** Takes a sweep's results as they come: the beginning, the rows, and then either the end or a failure. */
public interface SweepReport {
    void begin(SweepSpec sweep, RankList ranks);

    void add(Row row);

    void end(Summary summary);

    void fail(String reason);
}
