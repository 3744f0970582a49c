package io.jccl.internal.algorithm;

import static io.jccl.schedule.Place.Local.INPUT;
import static io.jccl.schedule.Place.Local.OUTPUT;

import io.jccl.schedule.Algorithm;
import io.jccl.schedule.Collective;
import io.jccl.schedule.Lane;
import io.jccl.schedule.Place.Window;
import io.jccl.schedule.Role;
import io.jccl.schedule.Schedule;
import io.jccl.schedule.ScheduleBuilder;
import java.util.List;

/**
 * The ring for GPUs that can reach only their neighbours' buffers. Each rank pulls from the one before it, which has
 * left the chunk in its output. There is nowhere else to leave one, so reduce and reduce-scatter have no such ring.
 *
 * @param order the ranks as they follow each other; empty for rank order
 */
record WindowRing(List<Integer> order) implements Algorithm {
    @Override
    public String name() {
        return "ring";
    }

    @Override
    public boolean supports(Collective collective) {
        return collective == Collective.ALL_REDUCE
                || collective == Collective.ALL_GATHER
                || collective == Collective.BROADCAST;
    }

    @Override
    public Schedule schedule(Role role) {
        CollectiveSets.requireSupport(this, role.collective());
        if (role.size() == 1) {
            return Direct.ONE_SHOT.schedule(role);
        }
        ScheduleBuilder schedule =
                new ScheduleBuilder(role.size() / role.collective().blocks(role.size()));
        RingPosition position =
                new RingPosition(order.isEmpty() ? Lists.range(0, role.size()) : order, role.rank(), schedule.lane());
        switch (role.collective()) {
            case ALL_REDUCE -> position.allReduce();
            case ALL_GATHER -> position.allGather();
            default -> position.broadcast(role.root());
        }
        return schedule.build();
    }

    @Override
    public String toString() {
        return "ring (windows)";
    }

    /** One rank's place in the ring. Rank r owns chunk r. */
    private record RingPosition(List<Integer> ring, int rank, Lane lane) {
        /** A reduce-scatter on one lap of the ring, and an all-gather on a second. */
        void allReduce() {
            lane.step(List.of(behind(2)), List.of(new Window(previous(), INPUT), INPUT), List.of(OUTPUT));
            for (int hop = 3; hop <= ring.size(); hop++) {
                syncWithNeighbours();
                Window partial = new Window(previous(), OUTPUT, hop - 1);
                lane.step(List.of(behind(hop)), List.of(partial, INPUT), List.of(OUTPUT));
            }
            allGatherSteps(1);
        }

        /**
         * Here and in a broadcast, a rank copies its own input last, when no peer reads it, as it may be the output.
         */
        void allGather() {
            pull(previous(), new Window(previous(), INPUT));
            allGatherSteps(2);
            lane.copy(rank);
        }

        /** The chunks follow each other along the chain that starts at the root. */
        void broadcast(int root) {
            if (rank == root) {
                lane.await(List.of(next()));
                Lists.range(0, ring.size()).forEach(lane::copy);
                return;
            }
            for (int chunk = 0; chunk < ring.size(); chunk++) {
                lane.await(unless(previous() == root, previous()));
                pull(chunk, new Window(previous(), previous() == root ? INPUT : OUTPUT));
                lane.signal(unless(next() == root, next()));
            }
            lane.signal(List.of(previous()));
            lane.await(unless(next() == root, next()));
        }

        /** At the end it signals the previous rank, and waits until the next rank has read all that it needs. */
        private void allGatherSteps(int firstHop) {
            for (int hop = firstHop; hop < ring.size(); hop++) {
                syncWithNeighbours();
                pull(behind(hop), new Window(previous(), OUTPUT));
            }
            lane.signal(List.of(previous()));
            lane.await(List.of(next()));
        }

        private void syncWithNeighbours() {
            lane.signal(List.of(next()));
            lane.await(List.of(previous()));
        }

        private void pull(int chunk, Window from) {
            lane.step(List.of(chunk), List.of(from), List.of(OUTPUT));
        }

        private int previous() {
            return behind(1);
        }

        private int next() {
            return behind(-1);
        }

        private int behind(int hops) {
            return ring.get(Math.floorMod(ring.indexOf(rank) - hops, ring.size()));
        }

        private static List<Integer> unless(boolean needless, int peer) {
            return needless ? List.of() : List.of(peer);
        }
    }
}
