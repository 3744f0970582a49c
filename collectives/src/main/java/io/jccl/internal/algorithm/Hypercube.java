package io.jccl.internal.algorithm;

import static io.jccl.schedule.Place.Local.OUTPUT;

import io.jccl.schedule.Lane;
import io.jccl.schedule.Place;
import io.jccl.schedule.Place.Local;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;

/**
 * Recursive halving and doubling within a team. The first members, as many as a power of two allows, are the
 * <em>corners</em> of a hypercube, and each round pairs the corners whose numbers differ in one bit. Each remaining
 * member is an <em>extra</em>: it sends its data to one corner before the rounds, and gets the result afterwards.
 *
 * <p>Each member owns some chunks. Between the rounds at distances d/2 and d, a corner holds the chunks of all members
 * whose numbers equal its own modulo d.
 */
final class Hypercube {
    private final Lane lane;
    private final Team team;
    private final IntFunction<List<Integer>> owned;
    private final int self;
    private final int corners;

    Hypercube(Lane lane, Team team, IntFunction<List<Integer>> owned) {
        this.lane = lane;
        this.team = team;
        this.owned = owned;
        this.self = team.self();
        this.corners = corners(team.size());
    }

    /** Returns a cube whose corners own a chunk each, numbered from {@code firstChunk}, and whose extras own none. */
    static Hypercube ofSlices(Lane lane, Team team, int firstChunk) {
        int corners = corners(team.size());
        return new Hypercube(lane, team, member -> member < corners ? List.of(firstChunk + member) : List.of());
    }

    static int corners(int members) {
        return Integer.highestOneBit(members);
    }

    /** Leaves each member's own chunks, reduced, in {@code sink}, which also holds the partial results. */
    void reduceScatter(Local source, Local sink) {
        if (isExtra()) {
            lane.send(chunks(0, 1), source, corner());
            lane.recv(corner(), owned.apply(self), sink);
            return;
        }
        Local held = source;
        if (hasExtra()) {
            lane.step(chunks(0, 1), List.of(held, lane.link(extra())), List.of(sink));
            held = sink;
        }
        for (int distance = 1; distance < corners; distance *= 2) {
            Place partner = lane.link(partner(distance));
            lane.step(chunks(self ^ distance, 2 * distance), List.of(held), List.of(partner));
            lane.step(chunks(self, 2 * distance), List.of(held, partner), List.of(sink));
            held = sink;
        }
        lane.copy(owned.apply(self), held, sink);
        if (hasExtra()) {
            lane.send(owned.apply(self + corners), sink, extra());
        }
    }

    /** Spreads each member's own chunks, which are in its output, to every output. */
    void allGather() {
        if (isExtra()) {
            lane.send(owned.apply(self), OUTPUT, corner());
        } else if (hasExtra()) {
            lane.recv(extra(), owned.apply(self + corners), OUTPUT);
        }
        spread(false);
    }

    /** Spreads member 0's output to every output: scatters it down a binomial tree, and then doubles. */
    void broadcast() {
        for (int distance = 1; distance < corners; distance *= 2) {
            if (self < distance) {
                lane.send(chunks(self + distance, 2 * distance), OUTPUT, partner(distance));
            } else if (self < 2 * distance) {
                lane.recv(partner(distance), chunks(self, 2 * distance), OUTPUT);
            }
        }
        spread(true);
    }

    /** Reduces into member 0's {@code sink}: halves, and then gathers up a binomial tree. Extras must own nothing. */
    void reduce(Local source, Local sink) {
        reduceScatter(source, sink);
        for (int distance = corners / 2; distance > 0; distance /= 2) {
            if (self < distance) {
                lane.recv(partner(distance), chunks(self + distance, 2 * distance), sink);
            } else if (self < 2 * distance) {
                lane.send(chunks(self, 2 * distance), sink, partner(distance));
            }
        }
    }

    /** Reduces chunks into every output in half the rounds of halving and doubling, by exchanging them all in each. */
    void allReduceWhole(List<Integer> chunks, Local source) {
        if (isExtra()) {
            lane.send(chunks, source, corner());
            lane.recv(corner(), chunks, OUTPUT);
            return;
        }
        Local held = source;
        if (hasExtra()) {
            lane.step(chunks, List.of(held, lane.link(extra())), List.of(OUTPUT));
            held = OUTPUT;
        }
        for (int distance = 1; distance < corners; distance *= 2) {
            Place partner = lane.link(partner(distance));
            lane.step(chunks, List.of(held), List.of(partner));
            // Both partners put the lower one's operand first, so that they get the same bits.
            boolean isLower = (self & distance) == 0;
            lane.step(chunks, isLower ? List.of(held, partner) : List.of(partner, held), List.of(OUTPUT));
            held = OUTPUT;
        }
        lane.copy(chunks, held, OUTPUT);
        if (hasExtra()) {
            lane.send(chunks, OUTPUT, extra());
        }
    }

    /** Runs recursive doubling. After a scatter, it skips the chunks that the lower corners still hold. */
    private void spread(boolean afterScatter) {
        for (int distance = corners / 2; distance > 0 && !isExtra(); distance /= 2) {
            if (!afterScatter || (self ^ distance) >= distance) {
                lane.send(chunks(self, 2 * distance), OUTPUT, partner(distance));
            }
            if (!afterScatter || self >= distance) {
                lane.recv(partner(distance), chunks(self ^ distance, 2 * distance), OUTPUT);
            }
        }
        if (isExtra()) {
            lane.recv(corner(), chunks(0, 1), OUTPUT);
        } else if (hasExtra()) {
            lane.send(chunks(0, 1), OUTPUT, extra());
        }
    }

    /** Returns the chunks of all members whose numbers equal {@code member} modulo {@code stride}. */
    private List<Integer> chunks(int member, int stride) {
        List<Integer> chunks = new ArrayList<>();
        for (int owner = member % stride; owner < team.size(); owner += stride) {
            chunks.addAll(owned.apply(owner));
        }
        return chunks;
    }

    private boolean isExtra() {
        return self >= corners;
    }

    private boolean hasExtra() {
        return self + corners < team.size();
    }

    private int extra() {
        return team.rankOf(self + corners);
    }

    private int corner() {
        return team.rankOf(self - corners);
    }

    private int partner(int distance) {
        return team.rankOf(self ^ distance);
    }
}
