package io.jccl.internal.control.membership;

import io.jccl.internal.control.message.ControlMessage;
import io.jccl.internal.control.message.ControlMessage.Welcome;
import io.jccl.internal.control.message.PeerInfo;
import io.jccl.internal.control.message.Vote;
import io.jccl.internal.control.message.Vote.Accepted;
import io.jccl.internal.control.message.Vote.Prepare;
import io.jccl.internal.control.message.Vote.Present;
import io.jccl.internal.control.message.Vote.Promise;
import io.jccl.internal.control.message.Vote.Propose;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One rank's part in deciding the next roster. Messages may be lost, repeated or reordered. One thread drives it.
 *
 * <p>It is single-decree Paxos, led by the lowest rank that is neither dead nor long silent. Paxos needs a majority,
 * which would stop a job of two at its first death. So all ranks that are not <em>provably</em> dead are a quorum too.
 * That is safe because a voter first adopts the ballot's list of the dead, and from then on drops their messages:
 * what only the dead had decided can never reach the living.
 *
 * <p>Followers send only to their leader, so their silence towards each other means nothing. A rank that takes the
 * lead therefore gives every other rank its whole time to answer.
 */
public final class Consensus {
    /** Short, since a rank that loses the lead is not left out for that, and gets it back when it answers. */
    private static final long LEADER_TIMEOUT_TICKS = 3;

    private final List<PeerInfo> members;
    private final int self;
    private final List<PeerInfo> newcomers;
    private final IntToLongFunction timeoutTicks;
    private final BiConsumer<Integer, ControlMessage> network;
    private final SortedSet<Integer> dead = new TreeSet<>();
    /** Time is counted in ticks, so a rank that is itself paused does not find the others silent. */
    private final long[] silentTicks;

    private final Set<Integer> silentLeaders = new HashSet<>();

    private int leader;
    private long ticksUnderLeader;
    private long promised = -1;
    private long highestSeen = -1;
    private long acceptedBallot = -1;
    private List<PeerInfo> accepted = List.of();
    private @Nullable Ballot leading;
    private @Nullable List<PeerInfo> outcome;

    /**
     * Prepares to vote. The first {@link #tick} begins it.
     *
     * @param newcomers those that this rank would admit
     * @param timeoutTicks for how long each rank may be silent before it is left out
     * @param network sends to a rank, which may be this one; it must not call back before it returns
     */
    public Consensus(
            List<PeerInfo> members,
            int self,
            List<PeerInfo> newcomers,
            IntToLongFunction timeoutTicks,
            BiConsumer<Integer, ControlMessage> network) {
        this.members = members;
        this.self = self;
        this.newcomers = newcomers;
        this.timeoutTicks = timeoutTicks;
        this.network = network;
        silentTicks = new long[members.size()];
    }

    /** Returns the next roster once it is decided. It may lack this rank. */
    public Optional<List<PeerInfo>> outcome() {
        return Optional.ofNullable(outcome);
    }

    /** Returns the ranks that are not known to be dead, and have been silent for some ticks. */
    public List<Integer> silentFor(long ticks) {
        return others().filter(rank -> silentTicks[rank] >= ticks).boxed().toList();
    }

    /** Lets time pass, and repeats whatever may have been lost. */
    public void tick() {
        others().forEach(rank -> silentTicks[rank]++);
        ticksUnderLeader++;
        if (unansweredTicks(leader) > LEADER_TIMEOUT_TICKS) {
            silentLeaders.add(leader);
        }
        sendVotes();
    }

    /** Records proof that a rank will never send again, and has not gone on without this one. */
    public void died(int rank) {
        learnDeaths(List.of(rank));
    }

    /** Records that a rank refuses connections. It may be alive behind a firewall, so it only loses the lead. */
    public void refused(int rank) {
        if (silentLeaders.add(rank) && rank == leader) {
            sendVotes();
        }
    }

    public void received(int from, ControlMessage message) {
        if (dead.contains(from) || outcome != null) {
            return;
        }
        silentTicks[from] = 0;
        silentLeaders.remove(from);
        if (message instanceof Welcome(List<PeerInfo> roster)) {
            outcome = roster;
        } else if (message instanceof Vote vote) {
            handle(from, vote);
            advanceBallot();
        }
    }

    private void handle(int from, Vote vote) {
        Ballot ballot = leading;
        switch (vote) {
            case Present present -> {
                highestSeen = Math.max(highestSeen, present.promised());
                if (!learnDeaths(present.dead()) && ballot != null && present.promised() < ballot.number()) {
                    network.accept(from, ballot.question(from));
                }
            }
            case Prepare prepare -> {
                learnDeaths(prepare.dead());
                answer(from, prepare.ballot(), new Promise(prepare.ballot(), acceptedBallot, accepted, newcomers));
            }
            case Propose propose -> {
                if (answer(from, propose.ballot(), new Accepted(propose.ballot()))) {
                    acceptedBallot = propose.ballot();
                    accepted = propose.roster();
                }
            }
            case Promise promise
            when ballot != null && promise.ballot() == ballot.number() -> ballot.promised(from, promise);
            case Accepted(long number) when ballot != null && number == ballot.number() -> ballot.accepted(from);
            default -> {
                // An answer to a ballot that is over.
            }
        }
    }

    /** Agrees, unless this rank has promised a higher ballot. Then it tells the leader so. */
    private boolean answer(int asker, long ballot, Vote agreement) {
        highestSeen = Math.max(highestSeen, ballot);
        promised = Math.max(promised, ballot);
        network.accept(asker, promised == ballot ? agreement : new Present(promised, List.copyOf(dead)));
        return promised == ballot;
    }

    private boolean learnDeaths(Collection<Integer> ranks) {
        boolean isNew = dead.addAll(ranks);
        if (isNew) {
            sendVotes();
        }
        return isNew;
    }

    private void sendVotes() {
        if (outcome != null) {
            return;
        }
        chooseLeader();
        if (leader != self) {
            leading = null;
            network.accept(leader, new Present(promised, List.copyOf(dead)));
            return;
        }
        Ballot ballot = leading;
        if (ballot == null || ballot.number() < highestSeen || ballot.deaths() < dead.size()) {
            highestSeen = (Math.floorDiv(highestSeen, members.size()) + 1) * members.size() + self;
            ballot = new Ballot(highestSeen, members, dead);
            leading = ballot;
        }
        ask(ballot);
        advanceBallot();
    }

    private void chooseLeader() {
        int lowest = others().filter(rank -> rank < self && !silentLeaders.contains(rank))
                .filter(rank -> silentTicks[rank] <= timeoutTicks.applyAsLong(rank))
                .findFirst()
                .orElse(self);
        if (lowest != leader) {
            leader = lowest;
            ticksUnderLeader = 0;
        }
    }

    private void advanceBallot() {
        Ballot ballot = leading;
        if (ballot == null) {
            return;
        }
        if (ballot.tryPropose(this::isAwaited)) {
            ask(ballot);
        }
        ballot.outcome(this::isAwaited).ifPresent(roster -> {
            outcome = roster;
            others().forEach(rank -> network.accept(rank, new Welcome(roster)));
        });
    }

    private void ask(Ballot ballot) {
        network.accept(self, ballot.question(self));
        others().forEach(rank -> network.accept(rank, ballot.question(rank)));
    }

    private boolean isAwaited(int rank) {
        return rank == self || (!dead.contains(rank) && unansweredTicks(rank) <= timeoutTicks.applyAsLong(rank));
    }

    private long unansweredTicks(int rank) {
        return Math.min(silentTicks[rank], ticksUnderLeader);
    }

    private IntStream others() {
        return IntStream.range(0, members.size()).filter(rank -> rank != self && !dead.contains(rank));
    }
}
