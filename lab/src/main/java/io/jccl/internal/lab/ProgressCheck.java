package io.jccl.internal.lab;

import io.jccl.schedule.Place;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Runs the lanes with the real number of slots in each link, to show that they cannot deadlock.
 *
 * <p>The result holds for any number of tiles. A step waits only for steps of its own tile or of earlier ones, so a
 * cycle of waits lies within one tile. A later tile may skip a send and its receive, which adds no wait.
 */
final class ProgressCheck {
    /** Enough to overfill a link that carries one slot a tile. */
    private static final int TILES = Place.Link.SLOTS + 1;

    private final CallGraph call;
    private final int tiles;
    private final int[] tileOfLane;
    private final int[] indexInLane;
    private final @Nullable SlotQueue[] awaitedByLane;
    private final Queue<Integer> runnable = new ArrayDeque<>();
    private final List<StepEvent> firstTileOrder = new ArrayList<>();

    private ProgressCheck(CallGraph call) {
        this.call = call;
        this.tiles = call.hasWindows ? 1 : TILES;
        this.tileOfLane = new int[call.lanes.size()];
        this.indexInLane = new int[call.lanes.size()];
        this.awaitedByLane = new SlotQueue[call.lanes.size()];
    }

    /** Returns the events in the order in which they ran on the first tile. */
    static List<StepEvent> run(CallGraph call) {
        ProgressCheck progress = new ProgressCheck(call);
        for (int lane = 0; lane < call.lanes.size(); lane++) {
            progress.runnable.add(lane);
        }
        while (!progress.runnable.isEmpty()) {
            progress.advance(progress.runnable.remove());
        }
        for (int lane = 0; lane < call.lanes.size(); lane++) {
            if (progress.awaitedByLane[lane] != null) {
                throw progress.deadlock(lane);
            }
        }
        return progress.firstTileOrder;
    }

    private void advance(int lane) {
        List<StepEvent> events = call.lanes.get(lane);
        while (tileOfLane[lane] < tiles) {
            StepEvent event = events.get(indexInLane[lane]);
            if (tileOfLane[lane] == 0 || !event.isSignal()) {
                awaitedByLane[lane] = blockingLink(event);
                if (awaitedByLane[lane] != null) {
                    return;
                }
                execute(event);
            }
            if (++indexInLane[lane] == events.size()) {
                indexInLane[lane] = 0;
                tileOfLane[lane]++;
            }
        }
    }

    private static @Nullable SlotQueue blockingLink(StepEvent event) {
        for (SlotQueue link : event.incoming) {
            if (link.filled == 0) {
                return link;
            }
        }
        for (SlotQueue link : event.outgoing) {
            if (link.filled == Place.Link.SLOTS) {
                return link;
            }
        }
        return null;
    }

    private void execute(StepEvent event) {
        for (SlotQueue link : event.incoming) {
            link.filled--;
            wake(link.sendingLane(), link);
        }
        for (SlotQueue link : event.outgoing) {
            link.filled++;
            wake(link.receivingLane(), link);
        }
        if (tileOfLane[event.lane] == 0) {
            firstTileOrder.add(event);
        }
    }

    private void wake(int lane, SlotQueue changed) {
        if (changed.equals(awaitedByLane[lane])) {
            awaitedByLane[lane] = null;
            runnable.add(lane);
        }
    }

    /** Every send has a receive, so a blocked lane waits for another blocked lane, and the chain ends in a cycle. */
    private Counterexample deadlock(int stuckLane) {
        List<Integer> path = new ArrayList<>();
        List<String> waits = new ArrayList<>();
        int lane = stuckLane;
        for (SlotQueue link = awaitedByLane[lane]; link != null && !path.contains(lane); link = awaitedByLane[lane]) {
            path.add(lane);
            StepEvent event = call.lanes.get(lane).get(indexInLane[lane]);
            lane = link.filled == 0 ? link.sendingLane() : link.receivingLane();
            waits.add("%s waits for rank %d to %s"
                    .formatted(
                            event,
                            call.lanes.get(lane).getFirst().rank,
                            link.filled == 0 ? "fill a slot" : "free one of " + Place.Link.SLOTS + " full slots"));
        }
        List<String> cycle = waits.subList(path.indexOf(lane), waits.size());
        return new Counterexample(Flaw.DEADLOCK, "These steps wait for each other:\n  " + String.join("\n  ", cycle));
    }
}
