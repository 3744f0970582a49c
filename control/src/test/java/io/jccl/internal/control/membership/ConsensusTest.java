package io.jccl.internal.control.membership;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.internal.control.membership.Simulation.Rank;
import io.jccl.internal.control.message.ControlMessage;
import io.jccl.internal.control.message.ControlMessage.Welcome;
import io.jccl.internal.control.message.PeerInfo;
import io.jccl.internal.control.message.Vote;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The vote on the next roster, under seeded faults. For a longer search, pass {@code -Djccl.seeds=500000}. */
class ConsensusTest {
    private static final int SEEDS = Integer.getInteger("jccl.seeds", 5000);

    @Test
    void survivorsAgreeWhateverGoesWrong() {
        int shrunk = 0;
        for (int seed = 0; seed < SEEDS; seed++) {
            Simulation run = new Simulation(seed, ConsensusTest::checkDecision);
            try {
                run.run();
                checkPartition(run);
                checkNobodyFollows(run);
                checkProgress(run);
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("Seed " + seed + ": " + e.getMessage(), e);
            }
            if (run.ranks.stream().anyMatch(rank -> rank.decided != null && !rank.decided.containsAll(run.members))) {
                shrunk++;
            }
        }
        assertThat(shrunk).as("runs that leave a rank out").isBetween(SEEDS / 5, SEEDS * 4 / 5);
    }

    @Test
    void survivorsAgreeInAnyOrderOfEvents() {
        int compared = 0;
        for (int seed = 0; seed < SEEDS; seed++) {
            try {
                compared += new Scramble(seed).run() ? 1 : 0;
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("Seed " + seed + ": " + e.getMessage(), e);
            }
        }
        assertThat(compared).as("runs in which two ranks decide").isGreaterThan(SEEDS / 5);
    }

    @Test
    void aVoterIsDeafToThoseThatItsBallotCallsDead() {
        List<PeerInfo> members =
                IntStream.range(0, 3).mapToObj(Simulation::peerInfo).toList();
        Consensus voter = new Consensus(members, 2, List.of(), _ -> 10, (_, _) -> {});
        voter.received(1, new Vote.Prepare(1, List.of(0)));
        voter.received(0, new Welcome(members));
        assertThat(voter.outcome()).isEmpty();
        voter.received(1, new Welcome(members.subList(1, 3)));
        assertThat(voter.outcome()).contains(members.subList(1, 3));
    }

    @Test
    void acceptancesOfAnEarlierBallotDoNotCount() {
        List<PeerInfo> members = List.of(Simulation.peerInfo(0), Simulation.peerInfo(1));
        Consensus leader = new Consensus(members, 0, List.of(), _ -> 10, (_, _) -> {});
        Consumer<Vote> bothSay = vote -> List.of(0, 1).forEach(rank -> leader.received(rank, vote));
        leader.tick();
        bothSay.accept(new Vote.Promise(0, -1, List.of(), List.of()));
        leader.received(1, new Vote.Present(1, List.of()));
        leader.tick();
        bothSay.accept(new Vote.Promise(2, 0, members, List.of()));
        bothSay.accept(new Vote.Accepted(0));
        assertThat(leader.outcome()).isEmpty();
        bothSay.accept(new Vote.Accepted(2));
        assertThat(leader.outcome()).contains(members);
    }

    @Test
    void aLeaderThatRefusesConnectionsLosesTheLeadAtOnceButIsNotDead() {
        List<PeerInfo> members = List.of(Simulation.peerInfo(0), Simulation.peerInfo(1));
        List<ControlMessage> sent = new ArrayList<>();
        Consensus follower = new Consensus(members, 1, List.of(), _ -> 10, (_, message) -> sent.add(message));
        follower.tick();
        follower.refused(0);
        assertThat(sent).last().isEqualTo(new Vote.Prepare(1, List.of()));
    }

    @Test
    void aSilentLeaderCostsOneTimeoutAndNotTwo() {
        assertThat(ticksToLeaveOut(1, 100)).isBetween(100, 110);
    }

    @Test
    void aHostFullOfSilentLeadersCostsTwoTimeoutsAtMost() {
        assertThat(ticksToLeaveOut(8, 10)).isBetween(10, 25);
    }

    /** The lowest ranks, one short of a majority, never speak. All else goes well. */
    private static int ticksToLeaveOut(int silent, int allowedTicks) {
        List<PeerInfo> members = IntStream.rangeClosed(0, 2 * silent)
                .mapToObj(Simulation::peerInfo)
                .toList();
        Queue<Runnable> mail = new ArrayDeque<>();
        Map<Integer, Consensus> ranks = new TreeMap<>();
        for (int rank = silent; rank < members.size(); rank++) {
            int self = rank;
            ranks.put(self, new Consensus(members, self, List.of(), _ -> allowedTicks, (to, message) -> {
                if (to >= silent) {
                    mail.add(() -> ranks.get(to).received(self, message));
                }
            }));
        }
        int ticks = 0;
        for (; ticks < 1000 && ranks.get(silent).outcome().isEmpty(); ticks++) {
            ranks.values().forEach(Consensus::tick);
            while (!mail.isEmpty()) {
                mail.remove().run();
            }
        }
        assertThat(ranks.values())
                .allSatisfy(rank -> assertThat(rank.outcome()).contains(members.subList(silent, members.size())));
        return ticks;
    }

    private static void checkDecision(Rank decider) {
        Simulation run = decider.simulation();
        List<PeerInfo> roster = decider.decided;
        for (Rank rank : run.ranks) {
            if (decider.alive && rank.alive && rank.decided != null) {
                assertThat(rank.decided).as("the living agree").isEqualTo(roster);
            }
            if (rank.alive && !roster.contains(run.members.get(rank.number))) {
                assertThat(rank.isPunctual())
                        .withFailMessage("rank %d was left out, though it answers at once", rank.number)
                        .isFalse();
                assertThat(run.ranks)
                        .withFailMessage("rank %d was left out, but nobody had waited for it long enough", rank.number)
                        .anyMatch(other -> other.outwaited[rank.number]);
            }
        }
        assertThat(roster)
                .as("survivors keep their order, with newcomers last")
                .doesNotHaveDuplicates()
                .isSortedAccordingTo(Comparator.comparingLong(peerInfo -> Math.min(peerInfo.id(), run.members.size())));
        assertThat(newcomers(run, roster.stream()))
                .as("the survivors' newcomers are admitted")
                .isEqualTo(newcomers(
                        run,
                        run.ranks.stream()
                                .filter(rank -> roster.contains(run.members.get(rank.number)))
                                .flatMap(rank -> rank.newcomers.stream())));
    }

    private static Set<PeerInfo> newcomers(Simulation run, Stream<PeerInfo> peerInfos) {
        return peerInfos.filter(peerInfo -> !run.members.contains(peerInfo)).collect(Collectors.toSet());
    }

    private static void checkPartition(Simulation run) {
        int side = run.faults.isolatedSide();
        assertThat(run.ranks.stream()
                        .filter(rank -> rank.decided != null)
                        .map(rank -> side >> rank.number & 1)
                        .distinct())
                .as("sides of a partition that decide")
                .hasSizeLessThan(2);
    }

    /** Once all ranks of a roster have entered it, none that it left out goes on, even when those have all exited. */
    private static void checkNobodyFollows(Simulation run) {
        List<Rank> wentOn = run.ranks.stream().filter(rank -> rank.wentOn).toList();
        for (Rank first : wentOn) {
            if (run.ranks.stream()
                    .filter(rank -> first.decided.contains(run.members.get(rank.number)))
                    .allMatch(rank -> rank.wentOn && rank.decided.equals(first.decided))) {
                assertThat(wentOn)
                        .as("ranks that go on")
                        .allMatch(rank -> first.decided.contains(run.members.get(rank.number)));
            }
        }
    }

    /** A rank has to decide if it reaches a majority, or all who live, and if its links work both ways or neither. */
    private static void checkProgress(Simulation run) {
        Faults faults = run.faults;
        List<Rank> running = run.ranks.stream().filter(Rank::runsToTheEnd).toList();
        for (Rank rank : running) {
            if (running.stream()
                    .anyMatch(other -> faults.isSevered(rank.number, other.number)
                            != faults.isSevered(other.number, rank.number))) {
                return;
            }
        }
        for (Rank rank : running) {
            List<Rank> reached = running.stream()
                    .filter(other -> !faults.isSevered(rank.number, other.number))
                    .toList();
            boolean restAreProvedDead = run.ranks.stream()
                    .allMatch(other ->
                            reached.contains(other) || (!other.alive && !faults.isSevered(other.number, rank.number)));
            if (restAreProvedDead || 2 * reached.size() > faults.size) {
                assertThat(rank.decided)
                        .as("rank %d's roster at the deadline", rank.number)
                        .isNotNull();
            }
        }
    }
}
