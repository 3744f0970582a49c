package io.jccl.internal.lab.sim;

import io.jccl.internal.model.Span;
import io.jccl.internal.model.StepFormat;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs a lane as the executor does: tile by tile, and each step once its inputs have arrived and it can send. */
final class SimulatedLane extends EventQueue.Actor {
    /** Copies all that a step needs into one object, because cache misses dominate the time of a large job. */
    private static final class Task {
        final RepeatedSteps repeated;
        final int steps;
        final int sources;
        final long wholeTiles;
        final long wholeTileBytes;
        final SimulatedLink[] inbound;
        final SimulatedLink[] outbound;

        Task(RepeatedSteps repeated, long tileBytes, Wiring wiring, int rank) {
            this.repeated = repeated;
            steps = repeated.steps;
            sources = repeated.step.sources().size();
            wholeTiles = Math.max(1, repeated.wholeTiles(tileBytes));
            wholeTileBytes = repeated.bytes(0, tileBytes);
            inbound = wiring.linksAmong(repeated.step.sources(), rank, false).toArray(SimulatedLink[]::new);
            outbound = wiring.linksAmong(repeated.step.sinks(), rank, true).toArray(SimulatedLink[]::new);
        }
    }

    private final EventQueue events;
    private final SimulatedRank rank;
    private final int number;
    private final Task[] tasks;
    private final long tileBytes;
    private final long tiles;
    private final @Nullable Consumer<Span> trace;
    private long tile;
    private int task;
    private int stepOfTask;
    private long runs;
    private double lastEnd;

    SimulatedLane(
            Wiring wiring, SimulatedRank rank, TimedSchedule schedule, int number, @Nullable Consumer<Span> trace) {
        this.events = wiring.events;
        this.rank = rank;
        this.number = number;
        this.trace = trace;
        List<RepeatedSteps> groups = schedule.lanes().get(number);
        tileBytes = schedule.tileBytes();
        tiles = groups.stream().mapToLong(each -> each.tiles(tileBytes)).max().orElse(0);
        tasks = groups.stream()
                .map(each -> new Task(each, tileBytes, wiring, rank.number))
                .toArray(Task[]::new);
    }

    boolean isDone() {
        return tile == tiles;
    }

    long runs() {
        return runs;
    }

    @Override
    void wake(double now) {
        while (!isDone()) {
            Task next = tasks[task];
            long bytes = tile < next.wholeTiles ? next.wholeTileBytes : next.repeated.bytes(tile, tileBytes);
            boolean skipped = bytes == 0 && tile > 0;
            if (!skipped && !tryRun(next, bytes, now)) {
                return;
            }
            if (skipped || ++stepOfTask == next.steps) {
                stepOfTask = 0;
                task = task + 1 == tasks.length ? 0 : task + 1;
                tile += task == 0 ? 1 : 0;
            }
        }
    }

    /**
     * If the step must wait, the event queue or the link that blocks it wakes the lane later. A step that takes no time
     * cannot delay other lanes, so it runs ahead of the clock.
     */
    private boolean tryRun(Task next, long bytes, double now) {
        double ready = rank.isInstant() ? lastEnd : rank.freeAt();
        for (int i = 0; i < next.inbound.length && Double.isFinite(ready); i++) {
            ready = Math.max(ready, next.inbound[i].arrival(this));
        }
        for (int i = 0; i < next.outbound.length && Double.isFinite(ready); i++) {
            ready = Math.max(ready, next.outbound[i].room(this));
        }
        if (Double.isInfinite(ready)) {
            return false;
        } else if (ready > now && !rank.isInstant()) {
            events.add(ready, this);
            return false;
        }
        double end = rank.work(ready, next.sources, bytes);
        lastEnd = end;
        for (SimulatedLink link : next.inbound) {
            link.release(end);
        }
        for (SimulatedLink link : next.outbound) {
            link.send(now, end, bytes);
        }
        runs++;
        if (trace != null) {
            trace.accept(new Span(rank.number, number, StepFormat.of(next.repeated.step), tile, bytes, ready, end));
        }
        return true;
    }
}
