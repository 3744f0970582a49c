package io.jccl.internal.control.membership;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.internal.control.message.ControlMessage;
import io.jccl.internal.control.message.ControlMessage.Welcome;
import io.jccl.internal.control.message.PeerInfo;
import io.jccl.internal.control.message.Vote.Accepted;
import io.jccl.internal.control.message.Vote.Propose;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * One vote with no clock, among ranks with very short timeouts. Ballots overtake each other far more often than in a
 * {@link Simulation}. Nothing has to be decided, but the living must agree.
 */
final class Scramble {
    private static final int ROUNDS = 40;

    /** It waits until both ends are in touch. */
    private record Delivery(int from, int to, Runnable action) {}

    private final SplittableRandom random;
    private final List<Consensus> ranks = new ArrayList<>();
    private final List<Delivery> underWay = new ArrayList<>();
    private final List<Delivery> heldBack = new ArrayList<>();
    private final int size;
    private final boolean[] dead;
    private final boolean[] inTouch;
    private final double mortality;
    private final double delay;

    Scramble(long seed) {
        random = new SplittableRandom(seed);
        size = random.nextBoolean() ? 5 : random.nextInt(3, 6);
        dead = new boolean[size];
        inTouch = new boolean[size];
        mortality = random.nextBoolean() ? 0 : random.nextDouble(0.5, 1);
        delay = random.nextDouble(0.5);
        List<PeerInfo> members =
                IntStream.range(0, size).mapToObj(Simulation::peerInfo).toList();
        for (int rank = 0; rank < size; rank++) {
            int self = rank;
            ranks.add(new Consensus(members, self, List.of(), _ -> 0, (to, message) -> send(self, to, message)));
        }
    }

    /** Returns whether two ranks have decided, so that there was something to compare. */
    boolean run() {
        for (int round = 0; round < ROUNDS; round++) {
            if (round == 0 || chance(0.4)) {
                IntStream.range(0, size).forEach(rank -> inTouch[rank] = chance(0.65));
            }
            int rank = random.nextInt(size);
            int refusing = random.nextInt(size);
            if (!dead[rank] && refusing != rank && !inTouch[refusing]) {
                ranks.get(rank).refused(refusing);
            }
            for (int ticks = random.nextInt(1, 3); ticks > 0 && !dead[rank]; ticks--) {
                ranks.get(rank).tick();
            }
            for (int left = random.nextInt(heldBack.size() / 4 + 2); left > 0 && !heldBack.isEmpty(); left--) {
                underWay.add(takeAny(heldBack));
            }
            while (!underWay.isEmpty()) {
                deliver(takeAny(underWay));
            }
        }
        return ranks.stream().filter(rank -> rank.outcome().isPresent()).count() > 1;
    }

    private void deliver(Delivery delivery) {
        int to = delivery.to();
        if (dead[to] || ranks.get(to).outcome().isPresent()) {
            return;
        }
        if (delivery.from() != to && (!inTouch[delivery.from()] || !inTouch[to] || chance(delay))) {
            heldBack.add(delivery);
            return;
        }
        delivery.action().run();
        if (ranks.get(to).outcome().isPresent()) {
            checkAgreement();
            mayDie(to);
        }
    }

    private void checkAgreement() {
        assertThat(IntStream.range(0, size)
                        .filter(rank -> !dead[rank])
                        .boxed()
                        .flatMap(rank -> ranks.get(rank).outcome().stream())
                        .distinct())
                .as("the living agree")
                .hasSizeLessThan(2);
    }

    private void send(int from, int to, ControlMessage message) {
        // Most news of a decision is lost, so that the others have to arrive at it by themselves.
        if (!dead[from] && !chance(message instanceof Welcome ? 0.7 : message instanceof Propose ? 0.3 : 0.05)) {
            boolean late = message instanceof Welcome || (message instanceof Accepted && from != to && chance(delay));
            (late ? heldBack : underWay)
                    .add(new Delivery(from, to, () -> ranks.get(to).received(from, message)));
            if (message instanceof Accepted && from != to) {
                mayDie(from);
            }
        }
    }

    private void mayDie(int rank) {
        if (!dead[rank] && chance(mortality)) {
            dead[rank] = true;
            IntStream.range(0, size)
                    .filter(_ -> chance(0.7))
                    .forEach(other -> heldBack.add(
                            new Delivery(other, other, () -> ranks.get(other).died(rank))));
        }
    }

    private Delivery takeAny(List<Delivery> deliveries) {
        return deliveries.remove(random.nextInt(deliveries.size()));
    }

    private boolean chance(double probability) {
        return random.nextDouble() < probability;
    }
}
