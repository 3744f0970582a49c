package io.jccl.internal.run;

import io.jccl.internal.call.Call;
import io.jccl.internal.model.Span;
import io.jccl.internal.model.StepFormat;
import io.jccl.schedule.Step;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs steps on behalf of their lanes, and records their times. The thread that runs the calls owns it. */
public final class Tracer {
    private record StepRecord(int lane, Step step, long tile, long bytes, long startNanos, long endNanos) {}

    private final List<StepRecord> records = new ArrayList<>();
    private final int limit;

    public Tracer(int limit) {
        this.limit = limit;
    }

    public List<Span> spans(int rank) {
        return records.stream()
                .map(record -> new Span(
                        rank,
                        record.lane,
                        StepFormat.of(record.step),
                        record.tile,
                        record.bytes,
                        record.startNanos / 1e3,
                        record.endNanos / 1e3))
                .toList();
    }

    @Nullable
    LinkOperand tryRun(int lane, LoweredStep step, Call call, Mover mover, long tileStart, long tileBytes) {
        long start = System.nanoTime();
        LinkOperand blocker = step.tryRun(call, mover, tileStart, tileBytes);
        long bytes = step.bytes(tileStart, tileBytes);
        if (blocker == null && !LoweredStep.isSkipped(bytes, tileStart) && records.size() < limit) {
            records.add(new StepRecord(lane, step.step(), tileStart / tileBytes, bytes, start, System.nanoTime()));
        }
        return blocker;
    }
}
