package io.jccl.internal.control.membership;

import static io.jccl.internal.control.membership.Faults.NEVER;
import static io.jccl.internal.control.membership.Faults.TICK;

import io.jccl.internal.control.message.ControlMessage;
import io.jccl.internal.control.message.ControlMessage.Welcome;
import io.jccl.internal.control.message.PeerInfo;
import io.jccl.internal.control.message.Vote.Accepted;
import io.jccl.internal.control.message.Vote.Propose;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One vote among real {@link Consensus} objects, driven as {@code ControlNode} and {@code MembershipChange} drive them.
 */
final class Simulation {
    private static final int SUSPECTS_TICKS = 10;
    private static final int NOT_ASKED = -1;

    private record Event(int time, long order, Rank at, Runnable action) {}

    final Faults faults;
    final List<PeerInfo> members;
    final List<Rank> ranks = new ArrayList<>();

    private final PriorityQueue<Event> events =
            new PriorityQueue<>(Comparator.comparingInt(Event::time).thenComparingLong(Event::order));
    private final Consumer<Rank> onDecision;
    private long eventsMade;
    private int now;

    Simulation(long seed, Consumer<Rank> onDecision) {
        this.onDecision = onDecision;
        faults = new Faults(new SplittableRandom(seed));
        members = IntStream.range(0, faults.size).mapToObj(Simulation::peerInfo).toList();
        IntStream.range(0, faults.size).forEach(rank -> ranks.add(new Rank(rank)));
    }

    /** Runs until the faults have stopped, and then for as long as {@code MembershipChange} waits. */
    void run() {
        int end = faults.calm + (2 * faults.timeoutTicks + SUSPECTS_TICKS) * TICK;
        for (Rank rank : ranks) {
            schedule(rank.start, rank, rank::tick);
            schedule(faults.crash(), rank, rank::die);
        }
        for (Event event = events.poll(); event != null && event.time() <= end; event = events.poll()) {
            now = event.time();
            int awake = faults.awake(event.at().number, now);
            if (awake > now) {
                events.add(new Event(awake, event.order(), event.at(), event.action()));
            } else if (event.at().alive) {
                event.action().run();
            }
        }
    }

    private void schedule(int time, Rank at, Runnable action) {
        events.add(new Event(time, eventsMade++, at, action));
    }

    static PeerInfo peerInfo(int id) {
        return new PeerInfo(id, InetSocketAddress.createUnresolved("host", 1), "host", id, id);
    }

    /** A process. A rank that is left out stops, and counts as dead from then on. */
    final class Rank {
        final int number;
        final List<PeerInfo> newcomers;
        /** Whether each peer has let this rank wait for an answer beyond its timeout. */
        final boolean[] outwaited = new boolean[faults.size];

        boolean alive = true;
        List<PeerInfo> decided;
        /** Whether it lived to enter the roster that it decided. */
        boolean wentOn;

        private final int start = faults.start();
        private final int[] allowedTicks = new int[faults.size];
        private final int[] askedAtTick = new int[faults.size];
        private final Consensus consensus;
        private int ticks;

        private Rank(int number) {
            this.number = number;
            // The first is a member by now, and its application came late.
            newcomers = Stream.of(peerInfo(0), peerInfo(100), peerInfo(101))
                    .filter(_ -> faults.chance(0.2))
                    .toList();
            Arrays.setAll(allowedTicks, _ -> faults.chance(0.2) ? SUSPECTS_TICKS : faults.timeoutTicks);
            Arrays.fill(askedAtTick, NOT_ASKED);
            consensus = new Consensus(members, number, newcomers, rank -> allowedTicks[rank], this::send);
        }

        Simulation simulation() {
            return Simulation.this;
        }

        boolean runsToTheEnd() {
            return alive && faults.awake(number, faults.calm) != NEVER;
        }

        boolean isPunctual() {
            return start < TICK && faults.spares(number);
        }

        private void tick() {
            ticks++;
            for (int peer = 0; peer < faults.size; peer++) {
                outwaited[peer] |= askedAtTick[peer] != NOT_ASKED && ticks - askedAtTick[peer] >= allowedTicks[peer];
            }
            step(consensus::tick);
            if (decided == null) {
                schedule(now + TICK, this, this::tick);
            }
        }

        private void send(int to, ControlMessage message) {
            double weight = message instanceof Welcome ? 0.2 : message instanceof Propose ? 0.05 : 0.002;
            if (!alive) {
                return;
            }
            if (to == number) {
                schedule(now + 1, this, () -> step(() -> consensus.received(number, message)));
                return;
            }
            if (askedAtTick[to] == NOT_ASKED) {
                askedAtTick[to] = ticks;
            }
            Rank receiver = ranks.get(to);
            if (faults.rejects(number, to, now) || (!receiver.alive && !faults.isSevered(number, to))) {
                schedule(now + 1, this, () -> refused(to));
            }
            for (int arrival : faults.arrivals(number, to, now)) {
                schedule(arrival, receiver, () -> receiver.receive(number, message));
            }
            if (faults.crashesSending(now, message instanceof Accepted ? 0.3 : weight)) {
                die();
            }
        }

        private void refused(int peer) {
            allowedTicks[peer] = SUSPECTS_TICKS;
            outwaited[peer] |= askedAtTick[peer] != NOT_ASKED && ticks - askedAtTick[peer] >= SUSPECTS_TICKS;
            step(() -> consensus.refused(peer));
        }

        private void receive(int from, ControlMessage message) {
            askedAtTick[from] = NOT_ASKED;
            if (message instanceof Welcome(List<PeerInfo> roster) && !roster.contains(members.get(number))) {
                die();
            } else if (decided != null && !(message instanceof Welcome)) {
                send(from, new Welcome(decided));
            } else if (ticks > 0) {
                step(() -> consensus.received(from, message));
            }
        }

        private void step(Runnable event) {
            if (decided == null) {
                event.run();
                consensus.outcome().ifPresent(roster -> {
                    decided = roster;
                    wentOn = alive && roster.contains(members.get(number));
                    onDecision.accept(this);
                    schedule(faults.exit(now), this, this::die);
                    if (!roster.contains(members.get(number))) {
                        die();
                    }
                });
            }
        }

        private void die() {
            if (alive) {
                alive = false;
                ranks.forEach(other -> other.learnOfDeath(number));
            }
        }

        private void learnOfDeath(int rank) {
            int time = Math.max(start + 1, faults.proof(rank, number, now));
            Rank dead = ranks.get(rank);
            if (dead.wentOn && !dead.decided.contains(members.get(number))) {
                // Its watch said so before it closed.
                schedule(time, this, () -> receive(rank, new Welcome(dead.decided)));
            } else {
                schedule(time, this, () -> step(() -> consensus.died(rank)));
            }
        }
    }
}
