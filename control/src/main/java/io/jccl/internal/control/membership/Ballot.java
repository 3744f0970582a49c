package io.jccl.internal.control.membership;

import io.jccl.internal.control.message.PeerInfo;
import io.jccl.internal.control.message.Vote;
import io.jccl.internal.control.message.Vote.Prepare;
import io.jccl.internal.control.message.Vote.Promise;
import io.jccl.internal.control.message.Vote.Propose;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One attempt of one leader to decide the roster: it collects promises, proposes, and collects acceptances. */
final class Ballot {
    private final long number;
    private final List<PeerInfo> members;
    /** This is fixed for the ballot. Each voter starts to ignore these ranks before it answers. */
    private final List<Integer> dead;

    private final SortedMap<Integer, Promise> promises = new TreeMap<>();
    private final Set<Integer> acceptances = new TreeSet<>();
    private List<PeerInfo> proposal = List.of();

    Ballot(long number, List<PeerInfo> members, Set<Integer> dead) {
        this.number = number;
        this.members = members;
        this.dead = List.copyOf(dead);
    }

    long number() {
        return number;
    }

    int deaths() {
        return dead.size();
    }

    /** Returns the message that a voter must answer next. */
    Vote question(int voter) {
        return proposal.isEmpty() || !promises.containsKey(voter)
                ? new Prepare(number, dead)
                : new Propose(number, proposal);
    }

    void promised(int voter, Promise promise) {
        promises.put(voter, promise);
    }

    void accepted(int voter) {
        acceptances.add(voter);
    }

    /** Chooses the proposal if enough have promised and nobody else is worth waiting for. Returns whether it did. */
    boolean tryPropose(IntPredicate awaited) {
        if (!proposal.isEmpty() || !isQuorum(promises.keySet(), awaited)) {
            return false;
        }
        // A roster that some rank has accepted may already have been decided, so it must be proposed again.
        proposal = promises.values().stream()
                .filter(promise -> !promise.accepted().isEmpty())
                .max(Comparator.comparingLong(Promise::acceptedBallot))
                .map(Promise::accepted)
                .orElseGet(this::votersAndNewcomers);
        return true;
    }

    /** Returns the roster, once it is decided. */
    Optional<List<PeerInfo>> outcome(IntPredicate awaited) {
        return !proposal.isEmpty() && isQuorum(acceptances, awaited) ? Optional.of(proposal) : Optional.empty();
    }

    private List<PeerInfo> votersAndNewcomers() {
        Stream<PeerInfo> newcomers = promises.values().stream()
                .flatMap(promise -> promise.newcomers().stream())
                .filter(peer -> !members.contains(peer));
        return Stream.concat(promises.keySet().stream().map(members::get), newcomers)
                .distinct()
                .toList();
    }

    /** A quorum is everyone who is not dead, or a majority of all. Two sides of a partition cannot both have one. */
    private boolean isQuorum(Set<Integer> answered, IntPredicate awaited) {
        int[] missing = IntStream.range(0, members.size())
                .filter(rank -> !answered.contains(rank) && !dead.contains(rank))
                .toArray();
        return IntStream.of(missing).noneMatch(awaited)
                && (missing.length == 0 || 2 * answered.size() > members.size());
    }
}
