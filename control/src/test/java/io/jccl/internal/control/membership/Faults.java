package io.jccl.internal.control.membership;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** What goes wrong in one {@link Simulation}. All of it follows from the seed. Times are in tenths of a tick. */
final class Faults {
    static final int TICK = 10;
    static final int NEVER = Integer.MAX_VALUE / 2;

    /** A rank runs nothing in this time. One that never wakes is a silent host: there is no proof that it died. */
    private record Pause(int rank, int from, int until) {}

    /** Nothing gets from the ranks in one bit mask to those in the other. */
    private record Cut(int senders, int receivers, int from, int until) {
        boolean blocks(int sender, int receiver, int now) {
            return (senders >> sender & 1) == 1 && (receivers >> receiver & 1) == 1 && from <= now && now < until;
        }
    }

    final int size;
    final int timeoutTicks;
    /** No fault begins after this time, and those that end have ended. */
    final int calm;

    private final SplittableRandom random;
    private final List<Pause> pauses = new ArrayList<>();
    private final List<Cut> cuts = new ArrayList<>();
    private final double loss;
    private final double lateness;
    private final double mortality;
    /** Whether a firewall that answers with resets makes the cuts. */
    private final boolean rejecting;

    Faults(SplittableRandom random) {
        this.random = random;
        size = random.nextInt(2, 8);
        timeoutTicks = random.nextInt(10, 20);
        calm = random.nextInt(1, 4 * timeoutTicks * TICK);
        loss = oneOf(0, 0, 0.05, 0.3, 0.7);
        lateness = oneOf(0, 0.05, 0.3, 0.8);
        mortality = oneOf(0, 0.1, 0.4, 0.8);
        rejecting = chance(0.5);
        for (int left = random.nextInt(size); left > 0; left--) {
            int from = chance(0.3) ? 0 : beforeCalm(0);
            pauses.add(new Pause(random.nextInt(size), from, chance(0.2) ? NEVER : beforeCalm(from)));
        }
        for (int left = random.nextInt(4); left > 0; left--) {
            int side = random.nextInt(1, (1 << size) - 1);
            int from = chance(0.5) ? 0 : beforeCalm(0);
            int until = chance(0.15) ? NEVER : beforeCalm(from);
            cuts.add(new Cut(side, ~side, from, until));
            if (chance(0.7)) {
                cuts.add(new Cut(~side, side, from, until));
            }
        }
    }

    boolean chance(double probability) {
        return random.nextDouble() < probability;
    }

    int start() {
        return chance(0.2) ? beforeCalm(0) : random.nextInt(TICK);
    }

    int crash() {
        return chance(mortality / 2) ? beforeCalm(0) : NEVER;
    }

    /** Returns whether a rank dies as it sends. The later in a ballot, the likelier: that is where it does harm. */
    boolean crashesSending(int now, double weight) {
        return now < calm && chance(mortality * weight);
    }

    /** Returns when a rank that goes on now has finished the job and exits. */
    int exit(int now) {
        return now < calm && chance(0.2) ? beforeCalm(now) : NEVER;
    }

    boolean rejects(int from, int to, int now) {
        return rejecting && cuts.stream().anyMatch(one -> one.blocks(from, to, now));
    }

    /** Returns when each copy of a message arrives. */
    int[] arrivals(int from, int to, int now) {
        boolean cut = cuts.stream().anyMatch(one -> one.blocks(from, to, now));
        int copies = cut || (now < calm && chance(loss)) ? 0 : chance(0.05) ? 2 : 1;
        return IntStream.range(0, copies).map(_ -> arrival(now)).toArray();
    }

    /** Returns when a rank has proof that another died now. */
    int proof(int of, int to, int now) {
        return isSevered(of, to) && isSevered(to, of) ? NEVER : arrival(now);
    }

    /** Returns the first time from now on at which a rank is not paused. */
    int awake(int rank, int now) {
        for (Pause pause : pauses) {
            if (pause.rank() == rank && pause.from() <= now && now < pause.until()) {
                return awake(rank, pause.until());
            }
        }
        return now;
    }

    /** Returns whether a rank is never paused, and all messages arrive in time. */
    boolean spares(int rank) {
        return loss == 0 && lateness == 0 && cuts.isEmpty() && pauses.stream().noneMatch(pause -> pause.rank() == rank);
    }

    boolean isSevered(int from, int to) {
        return cuts.stream().anyMatch(cut -> cut.blocks(from, to, calm + 1));
    }

    /** Returns as a bit mask one side of a partition that lasts from beginning to end, or 0. */
    int isolatedSide() {
        return cuts.stream()
                .filter(cut -> cut.from() == 0 && cut.until() == NEVER)
                .filter(cut -> cuts.contains(new Cut(~cut.senders(), cut.senders(), 0, NEVER)))
                .mapToInt(Cut::senders)
                .findFirst()
                .orElse(0);
    }

    private int arrival(int now) {
        if (now < calm && chance(lateness)) {
            return chance(0.3) ? beforeCalm(now) : Math.min(calm, now + random.nextInt(5 * TICK));
        }
        return now + random.nextInt(1, 4);
    }

    private int beforeCalm(int earliest) {
        return random.nextInt(earliest, calm + 1);
    }

    private double oneOf(double... values) {
        return values[random.nextInt(values.length)];
    }
}
