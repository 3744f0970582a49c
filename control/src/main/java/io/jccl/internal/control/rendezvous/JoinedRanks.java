package io.jccl.internal.control.rendezvous;

import io.jccl.SetupException;
import io.jccl.internal.control.message.ControlMessage.Join;
import io.jccl.internal.control.message.PeerInfo;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** The ranks that have joined so far. The thread that collects them owns it. */
final class JoinedRanks {
    private final SortedMap<Integer, Join> joined = new TreeMap<>();

    /** Adds a rank, or throws if it contradicts an earlier one. */
    void add(Join join) {
        if (join.rank() < 0 || join.rank() >= join.size()) {
            throw new SetupException("A job of %d ranks has no rank %d.".formatted(join.size(), join.rank()));
        }
        Join other = joined.isEmpty() ? join : joined.firstEntry().getValue();
        if (other.size() != join.size()) {
            throw new SetupException(
                    "JCCL_WORLD_SIZE differs between ranks: rank %d %s says %d, but rank %d %s says %d."
                            .formatted(
                                    other.rank(),
                                    other.peer().location(),
                                    other.size(),
                                    join.rank(),
                                    join.peer().location(),
                                    join.size()));
        }
        Join duplicate = joined.putIfAbsent(join.rank(), join);
        if (duplicate != null) {
            throw new SetupException("Rank %d is claimed twice, by %s and by %s. Give each its own JCCL_RANK."
                    .formatted(
                            join.rank(),
                            duplicate.peer().location(),
                            join.peer().location()));
        }
    }

    boolean isComplete() {
        return !joined.isEmpty() && joined.size() == size();
    }

    List<Integer> missing() {
        return IntStream.range(0, size())
                .filter(rank -> !joined.containsKey(rank))
                .boxed()
                .toList();
    }

    List<PeerInfo> members() {
        return joined.values().stream().map(Join::peer).toList();
    }

    private int size() {
        return joined.isEmpty() ? 0 : joined.firstEntry().getValue().size();
    }
}
